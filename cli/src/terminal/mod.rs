//! The API from a terminal.

mod apply;
mod changes;
mod client;
mod decisions;
mod export;
mod follow;
mod plan;
mod pools;
mod reading;
mod reports;
mod rollout;
mod views;

use std::io::{BufRead, IsTerminal};
use std::process::ExitCode;

use anyhow::{Result, bail};
use serde::Serialize;

use self::client::Client;

/// Prints a line. A reader that has gone, as `head` does, is no error.
macro_rules! say {
    ($($text:tt)*) => {{
        let _ = std::io::Write::write_fmt(&mut std::io::stdout(), format_args!("{}\n", format_args!($($text)*)));
    }};
}
pub(crate) use say;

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

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Json,
    Yaml,
}

/// How a command ended. Of several endings, the greatest counts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Ending {
    #[default]
    Done,
    FoundChanges,
    AwaitsApproval,
    Failed,
}

impl From<Ending> for ExitCode {
    fn from(ending: Ending) -> Self {
        Self::from(match ending {
            Ending::Done => 0,
            Ending::Failed => 1,
            Ending::FoundChanges => 2,
            Ending::AwaitsApproval => 3,
        })
    }
}

impl Command {
    pub async fn run(self) -> Result<Ending> {
        match self {
            Self::Apply(args) => args.own.run(&args.terminal()?).await,
            Self::Get(args) => args.own.run(&args.terminal()?).await.map(|()| Ending::Done),
            Self::Describe(args) => args.own.run(&args.terminal()?).await.map(|()| Ending::Done),
            Self::Logs(args) => args.own.run(&args.terminal()?).await.map(|()| Ending::Done),
            Self::Pools(args) => args.terminal()?.pools(args.own.cluster.as_ref()).await.map(|()| Ending::Done),
            Self::WhatIf(args) => args.own.run(&args.terminal()?).await.map(|()| Ending::Done),
            Self::Report(args) => args.own.run(&args.terminal()?).await.map(|()| Ending::Done),
            Self::Import(args) => args.own.run(&args.terminal()?).await.map(|()| Ending::Done),
            Self::Export(args) => args.own.run(&args.terminal()?).await.map(|()| Ending::Done),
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

pub struct Terminal {
    client: Client,
    output: Option<Format>,
}

impl Terminal {
    pub fn to(url: &str, token: &str) -> Result<Self> {
        Ok(Self { client: Client::new(url, token)?, output: None })
    }

    /// Text for people. With `-o` it goes to standard error, so that standard output is only data.
    fn tell(&self, text: impl std::fmt::Display) {
        if self.output.is_some() { eprintln!("{text}") } else { say!("{text}") }
    }

    /// Prints data if `-o` asks for it.
    fn emit(&self, data: &impl Serialize) -> Result<()> {
        match self.output {
            Some(Format::Json) => say!("{}", serde_json::to_string_pretty(data)?),
            Some(Format::Yaml) => say!("{}", serde_saphyr::to_string(data)?.trim_end()),
            None => {}
        }
        Ok(())
    }

    /// Prints data if `-o` asks for it, and otherwise its view.
    fn show<T: Serialize>(&self, data: &T, view: impl FnOnce(&T) -> String) -> Result<()> {
        if self.output.is_none() {
            say!("{}", view(data));
        }
        self.emit(data)
    }
}

pub fn yaml_stream(documents: &[impl Serialize]) -> Result<String> {
    let documents = documents.iter().map(serde_saphyr::to_string).collect::<Result<Vec<_>, _>>()?;
    Ok(documents.join("---\n").trim_end().into())
}

fn is_attended() -> bool {
    std::io::stdin().is_terminal()
}

/// Fails unless the answer on standard input is yes.
fn confirm(question: &str) -> Result<()> {
    eprint!("{question} [y/N] ");
    let answer = std::io::stdin().lock().lines().next().transpose()?.unwrap_or_default();
    if !["y", "yes"].contains(&answer.trim().to_lowercase().as_str()) {
        bail!("nothing was done; answer yes, or pass --yes");
    }
    Ok(())
}
