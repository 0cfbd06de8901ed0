//! The commands that make one kind of change.

use anyhow::Result;
use domain::{MemberKind, MemberName, NamespaceName, Operation, Page, TenantName};
use reqwest::Method;
use serde_json::json;

use super::client::send;
use super::context::Terminal;
use super::exit::ExitStatus;
use super::follow::{DEFAULT_TIMEOUT_SECONDS, SubmitOptions};
use super::prompt::confirm;
use super::{plan, views};

#[derive(clap::Args)]
pub struct Delete {
    tenant: TenantName,
    /// Delete only this namespace
    #[arg(short, long)]
    namespace: Option<NamespaceName>,
    /// That namespace's cluster, if the name is ambiguous
    #[arg(long, requires = "namespace")]
    cluster: Option<String>,
    /// Stop managing the tenant, and leave everything in the cluster
    #[arg(long, conflicts_with = "namespace")]
    release: bool,
    #[command(flatten)]
    options: SubmitOptions,
}

impl Delete {
    pub async fn run(&self, terminal: &Terminal) -> Result<ExitStatus> {
        let delete =
            |path: &[&str]| terminal.client.request(Method::DELETE, &[&["tenants", &self.tenant], path].concat());
        let request = match &self.namespace {
            Some(namespace) => delete(&["namespaces", namespace]).query(&[("cluster", &self.cluster)]),
            None => delete(&[]).query(&[("release", self.release)]),
        };
        terminal.change(request, &self.options).await
    }
}

#[derive(clap::Args)]
pub struct Rollback {
    tenant: TenantName,
    /// One of those that `tenantry get revisions TENANT` lists
    revision: u32,
    #[command(flatten)]
    options: SubmitOptions,
}

impl Rollback {
    pub async fn run(&self, terminal: &Terminal) -> Result<ExitStatus> {
        let request = terminal.client.request(Method::POST, &["tenants", &self.tenant, "rollback"]);
        terminal.change(request.json(&json!({"revision": self.revision})), &self.options).await
    }
}

#[derive(clap::Args)]
pub struct Offboard {
    /// The user's name
    name: MemberName,
    /// The name is a group's
    #[arg(long)]
    group: bool,
    /// Show the plans and change nothing
    #[arg(long)]
    dry_run: bool,
    /// Don't ask first
    #[arg(short, long)]
    yes: bool,
}

impl Offboard {
    pub async fn run(&self, terminal: &Terminal) -> Result<ExitStatus> {
        let kind = if self.group { MemberKind::Group } else { MemberKind::User }.to_string();
        let request = || terminal.client.request(Method::DELETE, &["members", &kind, &self.name]);
        let mut operations = send::<Page<Operation>>(request().query(&[("dryRun", true)])).await?.items;
        operations.iter().for_each(|operation| terminal.print_message(plan::view(operation)));
        terminal.print_message(format_args!(
            "{kind} {} is in {}.",
            self.name,
            views::count(operations.len(), "tenant")
        ));
        if operations.is_empty() && !self.group {
            terminal.print_message("If that is a group's name, add --group.");
        }
        if !self.dry_run && !operations.is_empty() {
            if !self.yes {
                confirm("Remove them from all of these?")?;
            }
            operations.clear();
            for operation in send::<Page<Operation>>(request()).await?.items {
                operations.push(terminal.follow(operation, DEFAULT_TIMEOUT_SECONDS).await?);
            }
        }
        terminal.emit_operations(operations, false)
    }
}

#[derive(clap::Args)]
#[command(args_conflicts_with_subcommands = true)]
pub struct Drift {
    /// Only this tenant's
    tenant: Option<TenantName>,
    #[command(subcommand)]
    remedy: Option<Remedy>,
}

#[derive(clap::Subcommand)]
enum Remedy {
    /// Make the cluster match the tenant again
    Repair(RemedyArgs),
    /// Make the tenant match the cluster, as a new revision
    Accept(RemedyArgs),
}

#[derive(clap::Args)]
struct RemedyArgs {
    tenant: TenantName,
    #[command(flatten)]
    options: SubmitOptions,
}

impl Drift {
    pub async fn run(&self, terminal: &Terminal) -> Result<ExitStatus> {
        let (verb, RemedyArgs { tenant, options }) = match (&self.remedy, &self.tenant) {
            (Some(Remedy::Repair(args)), _) => ("repair", args),
            (Some(Remedy::Accept(args)), _) => ("accept", args),
            (None, tenant) => {
                let path = tenant.as_ref().map_or(vec!["drift"], |tenant| vec!["tenants", tenant, "drift"]);
                return terminal
                    .show(&terminal.client.list(&path, &()).await?, views::drift)
                    .map(|()| ExitStatus::Done);
            }
        };
        terminal.change(terminal.client.request(Method::POST, &["tenants", tenant, "drift", verb]), options).await
    }
}
