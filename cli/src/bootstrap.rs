use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use cluster::Credentials;
use domain::{ClusterName, config};

use crate::settings::ConfigFile;
use crate::terminal::{say, yaml_stream};

#[derive(clap::Args)]
pub struct Bootstrap {
    #[command(flatten)]
    config: ConfigFile,
    /// The cluster; needed if the configuration has several
    #[arg(long)]
    cluster: Option<ClusterName>,
    /// A cluster administrator's kubeconfig [default: kubectl's, if it is for this cluster]
    #[arg(long, value_name = "FILE")]
    kubeconfig: Option<PathBuf>,
    /// Print the objects in place of installing them
    #[arg(long)]
    print: bool,
}

impl Bootstrap {
    pub async fn run(self) -> Result<()> {
        let config = self.config.load()?;
        let (name, settings) = match &self.cluster {
            Some(name) => config
                .clusters
                .get_key_value(name)
                .with_context(|| domain::unknown("cluster", name, config.clusters.keys()))?,
            None if config.clusters.len() > 1 => {
                bail!("the configuration has several clusters; name one with --cluster")
            }
            None => config.clusters.first_key_value().context("the configuration has no cluster")?,
        };
        let objects = cluster::bootstrap::objects(settings)?;
        if self.print {
            say!("{}", yaml_stream(&objects)?);
            return Ok(());
        }
        let credentials = self.credentials(settings).await?;
        let server = credentials.server();
        credentials
            .connect()?
            .bootstrap(&objects)
            .await
            .with_context(|| format!("bootstrapping {server}, which takes a cluster administrator"))?;
        say!("The cluster {name} at {server} is bootstrapped.");
        Ok(())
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
