//! `tenantry dev`: the sandbox, with the API and a worker in this process.

mod demo;
mod files;

use std::net::TcpListener;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use app::App;
use cluster::Credentials;
use domain::config::{Config, SYSTEM_NAMESPACE, WORKER_ACCOUNT};
use domain::{ClusterStatus, Role, Timestamp};
use sandbox::{Issuer, Options, Sandbox};
use tokio_util::sync::CancellationToken;

use self::files::Files;
use crate::serve;
use crate::terminal::say;

const DEFAULT_ADDRESS: &str = "127.0.0.1:8080";
const CLUSTER: &str = "local";

#[derive(clap::Args)]
pub struct Dev {
    /// Where the sandbox keeps its data
    #[arg(long, value_name = "D", default_value = ".tenantry", global = true)]
    dir: PathBuf,
    /// The API's address; port 0 picks a free one [default: 127.0.0.1:8080]
    #[arg(long, value_name = "ADDR")]
    listen: Option<String>,
    /// Onboard a tenant, and show two more being refused
    #[arg(long, conflicts_with = "services_only")]
    demo: bool,
    /// Start PostgreSQL and Kubernetes only, for `tenantry api` and `tenantry worker`
    #[arg(long)]
    services_only: bool,
    /// Use this cluster in place of the sandbox's own
    #[arg(long, value_name = "FILE")]
    kubeconfig: Option<PathBuf>,
    #[command(subcommand)]
    command: Option<DevCommand>,
}

#[derive(clap::Subcommand)]
enum DevCommand {
    /// Install OpenTofu and its providers now, and not when they are first needed
    Opentofu,
    /// Print a token that this sandbox accepts
    Token {
        /// requester, approver, auditor, integration or platform-admin
        #[arg(long = "role", value_name = "ROLE", value_parser = role)]
        roles: Vec<Role>,
        /// The user name
        #[arg(long)]
        subject: String,
        /// A group that the user is in
        #[arg(long = "group", value_name = "GROUP")]
        groups: Vec<String>,
    },
}

fn role(name: &str) -> Result<Role, String> {
    serde_json::from_value(name.into()).map_err(|error| error.to_string())
}

impl Dev {
    pub async fn run(self) -> Result<()> {
        if let Some(DevCommand::Token { roles, subject, groups }) = &self.command {
            let roles: Vec<_> = roles.iter().map(Role::to_string).collect();
            say!("{}", Issuer::open(&self.dir)?.token(subject, &roles, groups)?);
            return Ok(());
        }
        if let Some(DevCommand::Opentofu) = self.command {
            std::fs::create_dir_all(&self.dir)?;
            return files::link(&sandbox::opentofu().await?, &self.dir.join("opentofu"));
        }
        let (_telemetry, stop) = (telemetry::start("tenantry", "warn")?, serve::on_signal()?);
        let asked = self.listen.as_deref().map(serve::bind).transpose()?;
        eprintln!("Starting the sandbox in {}", self.dir.display());
        let starting = Sandbox::start(Options { dir: self.dir.clone(), kubeconfig: self.kubeconfig.clone() });
        let Some(sandbox) = stop.run_until_cancelled(starting).await.transpose()? else { return Ok(()) };
        let result = tokio::select! {
            result = self.serve(&sandbox, asked, stop) => result,
            failure = sandbox.failure() => Err(failure),
        };
        sandbox.stop().await;
        result
    }

    async fn serve(&self, sandbox: &Sandbox, asked: Option<TcpListener>, stop: CancellationToken) -> Result<()> {
        let files =
            Files { sandbox, issuer: Issuer::create(sandbox.dir())?, database: sandbox.database("tenantry").await? };
        files.write_credentials().await?;
        let configured = files.config()?.map(|config| config.listen);
        let listener = match asked {
            Some(listener) => listener,
            None => {
                serve::bind(configured.as_deref().unwrap_or(DEFAULT_ADDRESS)).or_else(|_| serve::bind("127.0.0.1:0"))?
            }
        };
        let config = Arc::new(files.ensure_config(listener.local_addr()?)?);
        let address = if self.services_only { config.listen.clone() } else { listener.local_addr()?.to_string() };
        let (url, token) = files.write_env(&address)?;
        tokio::try_join!(async { Ok(app::migrate(config.clone()).await?) }, bootstrap(sandbox, &config))?;

        if self.services_only {
            drop(listener);
            say!("Services are ready\n{}", demo::by_hand(&self.dir));
            stop.cancelled().await;
            return Ok(());
        }
        let (started, app) = (chrono::Utc::now(), App::open(config.clone()).await?);
        let announce = async {
            await_pools(&app, started).await?;
            say!("Tenantry is ready at {url}");
            if self.demo {
                demo::run(&url, &token).await?;
            }
            say!("{}", demo::next_steps(&self.dir, &url));
            Ok(())
        };
        let announce = async { stop.run_until_cancelled(announce).await.unwrap_or(Ok(())) };
        tokio::try_join!(serve::api(app.clone(), listener, stop.clone()), serve::worker(config, stop.clone()), announce)
            .map(drop)
    }
}

/// Bootstraps as the administrator, and writes the worker's own, narrower kubeconfig.
async fn bootstrap(sandbox: &Sandbox, config: &Config) -> Result<()> {
    let (name, _) =
        config.clusters.get_key_value(CLUSTER).context("the configuration must keep the cluster `local`")?;
    crate::clusters::bootstrap(config, name, Credentials::load(Some(&sandbox.kubeconfig()), None).await?).await?;
    sandbox.write_kubeconfig_for(SYSTEM_NAMESPACE, WORKER_ACCOUNT, &sandbox.dir().join("worker.kubeconfig")).await
}

async fn await_pools(app: &App, since: Timestamp) -> Result<()> {
    let is_seen = |cluster: &ClusterStatus| *cluster.name == *CLUSTER && cluster.observed_at >= Some(since);
    while !app.clusters().await?.iter().any(is_seen) {
        tokio::time::sleep(Duration::from_millis(25)).await;
    }
    Ok(())
}
