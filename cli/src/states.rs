//! `tenantry state`: OpenTofu's states, with the worker's configuration and keys.

use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use app::App;
use domain::{AddonName, ClusterName, ClusterNamespace, Kind, NamespaceName};
use opentofu::{Root, StateName};
use tokio_util::sync::CancellationToken;
use uuid::Uuid;
use worker::{Tofu, Worker};

use crate::settings::ConfigFile;
use crate::terminal::say;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Encrypt every state under the first of `opentofu.keyFiles`
    Rekey(ConfigFile),
    /// Print a state in the clear, secrets and all
    Pull {
        #[command(flatten)]
        config: ConfigFile,
        /// The tenant's name or, once it is released, its id
        tenant: String,
        /// An add-on, in place of the tenant's own objects
        #[arg(value_name = "NAMESPACE/NAME", value_parser = addon)]
        addon: Option<(NamespaceName, AddonName)>,
        /// By default the configuration's default
        #[arg(long)]
        cluster: Option<ClusterName>,
    },
}

fn addon(text: &str) -> Result<(NamespaceName, AddonName), String> {
    let (namespace, name) = text.split_once('/').ok_or("give it as NAMESPACE/NAME")?;
    Ok((namespace.parse()?, name.parse()?))
}

impl Command {
    pub async fn run(self) -> Result<()> {
        let (Self::Rekey(config) | Self::Pull { config, .. }) = &self;
        let config = Arc::new(config.load()?);
        let tofu = Worker::open_tofu(config.clone()).await?;
        let Tofu { program, states } = tofu.context("the configuration has no `opentofu`")?;
        let open = |state: &String| {
            let root = Root::bare(StateName(state.clone()));
            program.open(|_| root, CancellationToken::new())
        };
        let Self::Pull { tenant, addon, cluster, .. } = self else {
            let (all, mut failures) = (states.names(StateName::PREFIX).await?, 0);
            for state in &all {
                if let Err(error) = async { open(state).await?.rekey().await }.await {
                    eprintln!("{state}: {error}");
                    failures += 1;
                }
            }
            ensure!(
                failures == 0,
                "{failures} of {} states weren't rewritten; keep the old keys, and run this again",
                all.len()
            );
            say!("All {} states are under the first key.", all.len());
            return Ok(());
        };
        let tenant = match tenant.parse::<Uuid>() {
            Ok(id) => id,
            Err(_) => {
                let found =
                    App::open(config.clone()).await?.tenant_state(&tenant.parse().map_err(anyhow::Error::msg)?).await?;
                found.with_context(|| format!("there is no tenant `{tenant}`"))?.id()
            }
        };
        let cluster = cluster.or(config.default_cluster().cloned()).context("name the cluster with --cluster")?;
        let StateName(state) = match addon {
            Some((namespace, name)) => {
                StateName::of_addon(tenant, &ClusterNamespace { cluster, namespace }.key_of(Kind::Addon, &*name))
            }
            None => StateName::of_objects(tenant, &cluster),
        };
        ensure!(
            states.names(&state).await?.contains(&state),
            "there is no such state; a tenant has one with the opentofu engine, and one for each NAMESPACE/NAME that is a module"
        );
        say!("{:#}", open(&state).await?.pull().await?);
        Ok(())
    }
}
