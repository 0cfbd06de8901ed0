//! Which programs the sandbox runs: those on `PATH` if they suit, or else conda-forge's.

mod conda;
mod on_path;

use std::ops::RangeInclusive;
use std::path::PathBuf;

use anyhow::Result;

use on_path::Version;

/// Only one major version is accepted, because no other can read its data folder.
const POSTGRES: RangeInclusive<Version> = (18, 0)..=(18, u32::MAX);
/// The queue's migrations need these, and some systems package them apart from the server.
const EXTENSIONS: [&str; 2] = ["hstore", "pgcrypto"];
/// Only one minor version is accepted, because feature gates and beta APIs differ between them.
const KUBERNETES: RangeInclusive<Version> = (1, 34)..=(1, 34);
const KUBECTL: RangeInclusive<Version> = (1, 33)..=(1, 35);
const ETCD: RangeInclusive<Version> = (3, 4)..=(3, 6);

pub struct PostgresPrograms {
    pub postgres: PathBuf,
    pub initdb: PathBuf,
}

pub struct ControlPlanePrograms {
    pub etcd: PathBuf,
    pub api_server: PathBuf,
    pub controllers: PathBuf,
    pub scheduler: PathBuf,
}

pub async fn postgres() -> Result<PostgresPrograms> {
    if let Some(programs) = postgres_on_path().await {
        return Ok(programs);
    }
    let bin = conda::install("postgresql-18", "PostgreSQL 18 (with hstore and pgcrypto)", &["postgresql=18"]).await?;
    Ok(PostgresPrograms { postgres: bin.join("postgres"), initdb: bin.join("initdb") })
}

/// Returns the folder that has `bin/tofu`, and the providers under `plugins`.
pub async fn opentofu() -> Result<PathBuf> {
    let packages = [
        "opentofu=1.11",
        "terraform-provider-kubernetes=3.1.0",
        "terraform-provider-postgresql=1.26.0",
        "terraform-provider-random=3.9.0",
        "terraform-provider-helm=3.1",
    ];
    let mut folder = conda::install("opentofu-1.11", "OpenTofu 1.11 and its providers", &packages).await?;
    folder.pop();
    Ok(folder)
}

pub async fn kubectl() -> Result<PathBuf> {
    match on_path::find("kubectl", &["version", "--client"], KUBECTL).await {
        Some(kubectl) => Ok(kubectl),
        None => Ok(conda::install("kubectl-1.34", "kubectl 1.34", &["kubernetes-client=1.34"]).await?.join("kubectl")),
    }
}

pub async fn control_plane() -> Result<ControlPlanePrograms> {
    if let Some(programs) = control_plane_on_path().await {
        return Ok(programs);
    }
    let what = "etcd and Kubernetes 1.34 (kube-apiserver, kube-controller-manager and kube-scheduler)";
    let bin = conda::install("kubernetes-1.34", what, &["kubernetes-server=1.34", "etcd>=3.4,<3.7"]).await?;
    Ok(ControlPlanePrograms {
        etcd: bin.join("etcd"),
        api_server: bin.join("kube-apiserver"),
        controllers: bin.join("kube-controller-manager"),
        scheduler: bin.join("kube-scheduler"),
    })
}

async fn postgres_on_path() -> Option<PostgresPrograms> {
    // `PATH` may hold only a link: the rest of the installation is beside its target.
    let postgres = on_path::find("postgres", &["--version"], POSTGRES).await?.canonicalize().ok()?;
    let initdb = on_path::find(postgres.with_file_name("initdb"), &["--version"], POSTGRES).await?;
    let share = on_path::output(&postgres.with_file_name("pg_config"), &["--sharedir"]).await?;
    let extensions = PathBuf::from(share.trim()).join("extension");
    let complete = EXTENSIONS.iter().all(|name| extensions.join(name).with_extension("control").exists());
    complete.then_some(PostgresPrograms { postgres, initdb })
}

async fn control_plane_on_path() -> Option<ControlPlanePrograms> {
    Some(ControlPlanePrograms {
        api_server: on_path::find("kube-apiserver", &["--version"], KUBERNETES).await?,
        controllers: on_path::find("kube-controller-manager", &["--version"], KUBERNETES).await?,
        scheduler: on_path::find("kube-scheduler", &["--version"], KUBERNETES).await?,
        etcd: on_path::find("etcd", &["--version"], ETCD).await?,
    })
}
