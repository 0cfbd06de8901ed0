//! Exports tenants as files for other tools.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use domain::{ClusterName, NamespaceName, Tenant, TenantName};
use futures::{StreamExt, TryStreamExt, stream};
use planner::export::{Files, KUSTOMIZATION, kustomization};
use reqwest::Method;
use serde::{Deserialize, Serialize};

use super::client::{CONCURRENT_REQUESTS, send};
use super::context::Terminal;
use super::reading::Selection;
use super::views;

#[derive(clap::Args)]
pub struct Export {
    /// Only these tenants [default: all]
    tenants: Vec<TenantName>,
    /// All tenants, as when none is named
    #[arg(long, conflicts_with = "tenants")]
    all: bool,
    /// Write to this folder, in place of standard output
    #[arg(short, long, value_name = "FOLDER")]
    dir: Option<PathBuf>,
    /// Replace the files there that differ
    #[arg(long, requires = "dir")]
    overwrite: bool,
    #[command(flatten)]
    choice: Choice,
    #[command(flatten)]
    selection: Selection,
}

#[derive(clap::Args, Serialize)]
#[serde(rename_all = "camelCase")]
struct Choice {
    /// The tool that will read it
    #[arg(long, default_value = "yaml")]
    format: Tool,
    /// For argocd: the Git repository that has a folder for each namespace [default: a placeholder]
    #[arg(long, value_name = "URL")]
    repo: Option<String>,
    /// For argocd: Argo CD's namespace [default: argocd]
    #[arg(long, value_name = "NAMESPACE")]
    argocd_namespace: Option<NamespaceName>,
    /// For argocd: the cluster's address in an Argo CD that runs elsewhere
    #[arg(long, value_name = "URL")]
    server: Option<String>,
    /// For argocd: Argo CD syncs by impersonation, so allow all that the tenant's admin may write
    #[arg(long)]
    impersonation: bool,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum, Serialize)]
#[serde(rename_all = "lowercase")]
enum Tool {
    Yaml,
    Kustomize,
    Argocd,
    Opentofu,
}

#[derive(Serialize, Deserialize)]
struct Folder {
    files: Files,
}

impl Export {
    pub async fn run(&self, terminal: &Terminal) -> Result<()> {
        let is_text = self.dir.is_none() && terminal.output.is_none();
        ensure!(!is_text || self.choice.format != Tool::Kustomize, "Kustomize reads a folder; name one with --dir");
        let clusters = self.selected(terminal).await?;
        if clusters.len() > 1 && (is_text || self.choice.server.is_some()) {
            let names = clusters.keys().map(|name| &**name).collect::<Vec<_>>().join(", ");
            let or = if self.choice.server.is_some() { "" } else { ", or give --dir to get a folder for each" };
            bail!("these tenants are in the clusters {names}; choose one with --cluster{or}");
        }
        let mut files = Files::new();
        for (cluster, tenants) in &clusters {
            let folder = if clusters.len() > 1 { format!("{cluster}/") } else { String::new() };
            files.extend(within(&folder, self.fetch(terminal, cluster, tenants).await?));
        }
        let folder = Folder { files };
        let Some(dir) = &self.dir else {
            let joined = |folder: &Folder| folder.files.values().map(String::as_str).collect::<Vec<_>>().join("\n");
            return terminal.show(&folder, |folder| joined(folder).trim_end().into());
        };
        self.write(dir, &folder.files)?;
        terminal.print_message(format_args!(
            "Wrote {} to {}.",
            views::count(folder.files.len(), "file"),
            dir.display()
        ));
        terminal.emit(&folder)
    }

    /// Returns the tenants to export from each cluster.
    async fn selected(&self, terminal: &Terminal) -> Result<BTreeMap<ClusterName, BTreeSet<TenantName>>> {
        let mut clusters = BTreeMap::<_, BTreeSet<_>>::new();
        for Tenant { name, applied_revision, revision, namespaces, .. } in
            self.selection.among(terminal, &self.tenants).await?
        {
            if applied_revision.is_none() && self.tenants.is_empty() {
                eprintln!("{name} is left out: nothing has been delivered for it.");
                continue;
            }
            let mut tenant_clusters: Vec<_> = namespaces.into_iter().map(|namespace| namespace.cluster).collect();
            if applied_revision.is_some_and(|applied| applied != revision) {
                eprintln!("{name} is exported as it was delivered, which is behind its revision {revision}.");
                let tenant: Tenant = terminal.client.get(&["tenants", &name]).await?;
                tenant_clusters = tenant.handover.into_iter().map(|handover| handover.cluster).collect();
            }
            tenant_clusters.retain(|cluster| self.selection.cluster.as_deref().is_none_or(|only| only == &**cluster));
            tenant_clusters
                .into_iter()
                .for_each(|cluster| _ = clusters.entry(cluster).or_default().insert(name.clone()));
        }
        ensure!(!clusters.is_empty(), "there is no tenant to export");
        Ok(clusters)
    }

    async fn fetch(&self, terminal: &Terminal, cluster: &ClusterName, tenants: &BTreeSet<TenantName>) -> Result<Files> {
        let is_nested = self.choice.format == Tool::Kustomize;
        let one = async |tenant: &TenantName| {
            let request = terminal.client.request(Method::GET, &["tenants", tenant, "export"]).query(&self.choice);
            let request = request.query(&[("cluster", &**cluster), ("folder", "true")]);
            let Folder { files } = send(request).await.with_context(|| tenant.clone())?;
            anyhow::Ok(if is_nested { within(&format!("{tenant}/"), files) } else { files })
        };
        let mut files: Files = stream::iter(tenants).map(one).buffered(CONCURRENT_REQUESTS).try_concat().await?;
        if is_nested {
            files.insert(KUSTOMIZATION.into(), kustomization(tenants.iter().map(|name| &**name)));
        }
        Ok(files)
    }

    /// People edit what they export, so nothing is written if that would lose an edit.
    fn write(&self, dir: &Path, files: &Files) -> Result<()> {
        for (name, text) in files {
            let is_inside = Path::new(name).components().all(|part| matches!(part, Component::Normal(_)));
            ensure!(is_inside, "the server named a file outside the folder: {}", views::plain(name));
            let path = dir.join(name);
            if !self.overwrite && path.exists() && !std::fs::read(&path).is_ok_and(|old| old == text.as_bytes()) {
                bail!("{} differs from the export, so nothing was written; pass --overwrite", path.display());
            }
        }
        files.iter().try_for_each(|(name, text)| {
            let path = dir.join(name);
            let written =
                std::fs::create_dir_all(path.parent().unwrap_or(dir)).and_then(|()| std::fs::write(&path, text));
            written.with_context(|| format!("{} can't be written", path.display()))
        })
    }
}

fn within(folder: &str, files: Files) -> Files {
    files.into_iter().map(|(path, text)| (format!("{folder}{path}"), text)).collect()
}
