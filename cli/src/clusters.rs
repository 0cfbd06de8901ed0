//! `tenantry cluster`: the commands that talk to a cluster by themselves.

use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use cluster::manifests::{self, Pins};
use cluster::{Credentials, Grade, Remark};
use console::style;
use domain::ClusterName;
use domain::config::{self, Config};

use crate::settings::ConfigFile;
use crate::terminal::{say, yaml_stream};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Install what a cluster's tenants share
    Bootstrap(Bootstrap),
    /// Say whether the clusters are fit for tenants, as the worker's credentials see them
    Check(Chosen),
}

impl Command {
    pub async fn run(self) -> Result<()> {
        match self {
            Self::Bootstrap(bootstrap) => bootstrap.run().await,
            Self::Check(chosen) => check(&chosen).await,
        }
    }
}

#[derive(clap::Args)]
pub struct Chosen {
    #[command(flatten)]
    config: ConfigFile,
    /// Which of the configuration's clusters
    #[arg(long)]
    cluster: Option<ClusterName>,
}

impl Chosen {
    fn among<'a>(&self, config: &'a Config) -> Result<Vec<(&'a ClusterName, &'a config::Cluster)>> {
        let Some(name) = &self.cluster else { return Ok(config.clusters.iter().collect()) };
        Ok(vec![
            config
                .clusters
                .get_key_value(name)
                .with_context(|| domain::unknown("cluster", name, config.clusters.keys()))?,
        ])
    }
}

async fn check(chosen: &Chosen) -> Result<()> {
    let (config, mut is_fit) = (chosen.config.load()?, true);
    for (name, settings) in chosen.among(&config)? {
        let credentials = Credentials::load(settings.kubeconfig.as_deref(), settings.context.as_deref()).await?;
        say!("{} at {}", style(name).bold(), credentials.server());
        for Remark { topic, grade, detail } in credentials.connect().check(&config, name).await {
            let mark = match grade {
                Grade::Good => style("✓").green(),
                Grade::Doubtful => style("?").yellow(),
                Grade::Bad => style("✗").red(),
            };
            say!("  {mark} {topic}: {detail}");
            is_fit &= grade != Grade::Bad;
        }
    }
    ensure!(is_fit, "a cluster isn't fit for tenants");
    Ok(())
}

#[derive(clap::Args)]
pub struct Bootstrap {
    #[command(flatten)]
    chosen: Chosen,
    /// A cluster administrator's kubeconfig [default: kubectl's, if it is for this cluster]
    #[arg(long, value_name = "FILE")]
    kubeconfig: Option<PathBuf>,
    /// Print the objects in place of installing them
    #[arg(long)]
    print: bool,
}

pub async fn bootstrap(config: &Config, name: &ClusterName, administrator: Credentials) -> Result<()> {
    let (server, cluster) = (administrator.server(), administrator.connect());
    let work = async {
        let objects = manifests::objects(config, name, cluster.pins(&config.clusters[name]).await?)?;
        anyhow::Ok(cluster.bootstrap(&objects).await?)
    };
    work.await.with_context(|| format!("bootstrapping {server}, which takes a cluster administrator"))
}

impl Bootstrap {
    async fn run(self) -> Result<()> {
        let config = self.chosen.config.load()?;
        let [(name, settings)] = self.chosen.among(&config)?[..] else {
            bail!("the configuration has several clusters; name one with --cluster");
        };
        if self.print {
            say!("{}", yaml_stream(&manifests::objects(&config, name, self.pins_to_print(settings).await?)?)?);
        } else {
            bootstrap(&config, name, self.credentials(settings).await?).await?;
            say!("The cluster {name} is bootstrapped.");
        }
        Ok(())
    }

    /// Printing works without the cluster too.
    async fn pins_to_print(&self, settings: &config::Cluster) -> Result<Pins> {
        let asked = async { anyhow::Ok(self.credentials(settings).await?.connect().pins(settings).await) };
        match asked.await {
            Ok(Ok(pins)) => Ok(pins),
            Ok(Err(cluster::Error::Refused(why))) if why.contains("`pinning`") => bail!(why),
            _ => {
                eprintln!("The cluster can't be asked what it has, so this assumes Kubernetes 1.36 or later.");
                Pins::choose(settings.pinning, Some("v1"), 0).map_err(anyhow::Error::msg)
            }
        }
    }

    /// The configuration's credentials are the worker's, so kubectl's come first, unless they are for another server.
    async fn credentials(&self, settings: &config::Cluster) -> Result<Credentials> {
        if let Some(file) = &self.kubeconfig {
            return Ok(Credentials::load(Some(file), None).await?);
        }
        let configured = Credentials::load(settings.kubeconfig.as_deref(), settings.context.as_deref()).await;
        Ok(match (Credentials::ambient().await, configured) {
            (Ok(ambient), Ok(configured)) if ambient.server() == configured.server() => ambient,
            (_, Ok(configured)) => configured,
            (ambient, Err(_)) => ambient?,
        })
    }
}
