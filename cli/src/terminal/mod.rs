//! The commands that call the REST API.

mod apply;
mod changes;
mod client;
mod context;
mod decisions;
mod exit;
mod export;
mod follow;
mod output;
mod plan;
mod pools;
mod prompt;
mod reading;
mod reports;
mod rollout;
mod views;

use anyhow::{Result, bail};

pub use self::context::Terminal;
use self::exit::ExitStatus;
use self::output::Format;
pub(crate) use self::output::{say, yaml_stream};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Create or update the tenants in YAML, JSON or CSV files, and follow the work
    Apply(With<apply::Apply>),
    /// List tenants, operations and more, or read one
    Get(With<reading::Get>),
    /// Show a tenant or an operation in full
    Describe(With<reading::Describe>),
    /// Show what OpenTofu said in an operation's runs
    Logs(With<reading::Logs>),
    /// Show what each pool holds and has granted
    Pools(With<pools::Pools>),
    /// Show a pool with more or fewer nodes
    WhatIf(With<pools::WhatIf>),
    /// Compare quotas with their peaks, or sum resource-hours
    Report(With<reports::Report>),
    /// Delete a tenant or one of its namespaces, or release the tenant
    Delete(With<changes::Delete>),
    /// Take a tenant back to an earlier revision
    Rollback(With<changes::Rollback>),
    /// Remove a user or a group from every tenant
    Offboard(With<changes::Offboard>),
    /// Show changes that were made by hand, undo them, or accept them
    Drift(With<changes::Drift>),
    /// Draft the requests that would adopt existing namespaces
    Import(With<reading::Import>),
    /// Write tenants as YAML, or for Kustomize, Argo CD or OpenTofu
    Export(With<export::Export>),
    /// Bring tenants up to today's blueprints, profiles and cluster settings
    Rollout(With<rollout::Rollout>),
    /// Approve operations' plans
    Approve(With<decisions::Approve>),
    /// Reject an operation that awaits approval
    Reject(With<decisions::Stop>),
    /// Cancel an operation that waits
    Cancel(With<decisions::Stop>),
    /// Ask again for what a failed, rejected or cancelled operation asked for
    Retry(With<decisions::Retry>),
}

/// A command's own arguments, and those that all share.
#[derive(clap::Args)]
pub struct With<T: clap::Args> {
    #[command(flatten)]
    own: T,
    /// Print the API's answer in this format
    #[arg(short, long, value_name = "FORMAT", global = true)]
    output: Option<Format>,
    /// The API's address. The token is read from TENANTRY_TOKEN
    #[arg(long, env = "TENANTRY_URL", global = true)]
    url: Option<String>,
}

impl Command {
    pub async fn run(self) -> Result<ExitStatus> {
        match self {
            Self::Apply(args) => args.own.run(&args.terminal()?).await,
            Self::Get(args) => args.own.run(&args.terminal()?).await.map(|()| ExitStatus::Done),
            Self::Describe(args) => args.own.run(&args.terminal()?).await.map(|()| ExitStatus::Done),
            Self::Logs(args) => args.own.run(&args.terminal()?).await.map(|()| ExitStatus::Done),
            Self::Pools(args) => args.terminal()?.pools(args.own.cluster.as_ref()).await.map(|()| ExitStatus::Done),
            Self::WhatIf(args) => args.own.run(&args.terminal()?).await.map(|()| ExitStatus::Done),
            Self::Report(args) => args.own.run(&args.terminal()?).await.map(|()| ExitStatus::Done),
            Self::Import(args) => args.own.run(&args.terminal()?).await.map(|()| ExitStatus::Done),
            Self::Export(args) => args.own.run(&args.terminal()?).await.map(|()| ExitStatus::Done),
            Self::Delete(args) => args.own.run(&args.terminal()?).await,
            Self::Rollback(args) => args.own.run(&args.terminal()?).await,
            Self::Offboard(args) => args.own.run(&args.terminal()?).await,
            Self::Drift(args) => args.own.run(&args.terminal()?).await,
            Self::Rollout(args) => args.own.run(&args.terminal()?).await,
            Self::Approve(args) => args.own.run(&args.terminal()?).await,
            Self::Reject(args) => args.own.run(&args.terminal()?, "reject").await,
            Self::Cancel(args) => args.own.run(&args.terminal()?, "cancel").await,
            Self::Retry(args) => args.own.run(&args.terminal()?).await,
        }
    }
}

impl<T: clap::Args> With<T> {
    fn terminal(&self) -> Result<Terminal> {
        let (Some(url), Ok(token)) = (&self.url, std::env::var("TENANTRY_TOKEN")) else {
            bail!("set TENANTRY_URL and TENANTRY_TOKEN; for a sandbox, `source .tenantry/env` does");
        };
        Ok(Terminal { output: self.output, ..Terminal::to(url, &token)? })
    }
}
