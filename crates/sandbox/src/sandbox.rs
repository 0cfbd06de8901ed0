//! A running sandbox.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Error, Result};
use futures::future::select_all;
use kube::Client;

use crate::control_plane::ControlPlane;
use crate::folder::Folder;
use crate::postgres::Postgres;
use crate::{kubeconfig, programs};

const CLUSTER_TIMEOUT: Duration = Duration::from_secs(30);

#[derive(Clone, Debug)]
pub struct Options {
    /// Where the data is kept. It is created if missing.
    pub dir: PathBuf,
    /// Use this file's current cluster, and start only PostgreSQL.
    pub kubeconfig: Option<PathBuf>,
}

/// Its programs depend on no thread or runtime. They end when it is stopped or dropped, or when this process ends
/// in any way. Dropping it blocks until they are gone.
pub struct Sandbox {
    control_plane: Option<ControlPlane>,
    postgres: Postgres,
    kubectl: PathBuf,
    folder: Folder,
}

impl Sandbox {
    /// Returns when everything is ready for use, having installed any missing programs. It continues from the data
    /// in the folder, on the same ports where they are free. Failing or being cancelled stops what it had started.
    pub async fn start(options: Options) -> Result<Sandbox> {
        let folder = Folder::claim(&options.dir).await?;
        let postgres_programs = programs::postgres().await?;
        let kubectl = programs::kubectl().await?;
        let cluster = async {
            match &options.kubeconfig {
                Some(source) => use_cluster(&folder, &kubectl, source).await.map(|()| None),
                None => ControlPlane::start(&folder, &programs::control_plane().await?).await.map(Some),
            }
        };
        let (control_plane, postgres) = tokio::try_join!(cluster, Postgres::start(&folder, &postgres_programs))?;
        Ok(Sandbox { control_plane, postgres, kubectl, folder })
    }

    /// Returns the absolute path of the sandbox's folder.
    pub fn dir(&self) -> &Path {
        self.folder.path()
    }

    /// Returns a cluster administrator's kubeconfig, or a copy of the current context of [`Options::kubeconfig`].
    pub fn kubeconfig(&self) -> PathBuf {
        self.folder.kubeconfig()
    }

    pub fn kubectl(&self) -> &Path {
        &self.kubectl
    }

    /// Returns one of the programs that came with the PostgreSQL server, such as `pg_dump`.
    pub fn postgres_program(&self, name: &str) -> PathBuf {
        self.postgres.bin.join(name)
    }

    /// Stops PostgreSQL with no checkpoint, and returns when it has recovered.
    pub async fn crash_postgres(&self) -> Result<()> {
        self.postgres.crash().await
    }

    /// Kills the API server, and returns when a new one is ready.
    pub async fn crash_api_server(&self) -> Result<()> {
        self.own_cluster()?.crash_api_server(&self.client().await?).await
    }

    /// Starts the controller manager again, with the rate limit that it has by default.
    pub async fn slow_controllers(&self) -> Result<()> {
        self.own_cluster()?.slow_controllers(&self.client().await?).await
    }

    fn own_cluster(&self) -> Result<&ControlPlane> {
        self.control_plane.as_ref().context("the cluster isn't the sandbox's own")
    }

    /// Creates the database if it is missing, and returns a superuser's URL for it.
    pub async fn database(&self, name: &str) -> Result<String> {
        self.postgres.database(name).await
    }

    /// Returns a new client for [`Sandbox::kubeconfig`]. It works for as long as the caller's runtime does.
    pub async fn client(&self) -> Result<Client> {
        kubeconfig::client(&self.kubeconfig()).await
    }

    /// Writes a kubeconfig with a long-lived token for a ServiceAccount that exists.
    /// It names the API server's present port, so write it again after each start.
    pub async fn write_kubeconfig_for(&self, namespace: &str, service_account: &str, file: &Path) -> Result<()> {
        kubeconfig::write_for_service_account(&self.kubeconfig(), namespace, service_account, file).await
    }

    /// Resolves when one of the programs exits, with its name and the end of its log. Safe to cancel.
    pub async fn failure(&self) -> Error {
        let cluster = self.control_plane.iter().flat_map(|plane| plane.processes.iter().rev());
        let processes = cluster.chain([&self.postgres.process]);
        select_all(processes.map(|process| Box::pin(process.failure()))).await.0
    }

    /// Stops the programs in order, and returns when all are gone and the folder is free.
    pub async fn stop(self) {
        let _ = tokio::task::spawn_blocking(|| drop(self)).await;
    }
}

async fn use_cluster(folder: &Folder, kubectl: &Path, source: &Path) -> Result<()> {
    kubeconfig::copy_current_context(kubectl, source, &folder.kubeconfig()).await?;
    let client = kubeconfig::client(&folder.kubeconfig()).await?;
    let unreachable = || format!("can't reach the cluster in {}", source.display());
    let answer = tokio::time::timeout(CLUSTER_TIMEOUT, client.apiserver_version()).await;
    answer.with_context(unreachable)?.with_context(unreachable)?;
    Ok(())
}
