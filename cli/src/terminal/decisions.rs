//! The commands about operations.

use anyhow::{Result, bail};
use domain::{Approval, Caller, Operation, Page, State};
use reqwest::Method;
use serde_json::json;
use uuid::Uuid;

use super::client::send;
use super::context::Terminal;
use super::exit::ExitStatus;
use super::follow::{DEFAULT_TIMEOUT_SECONDS, SubmitOptions, progress};
use super::prompt::{confirm, is_interactive};
use super::{plan, views};

#[derive(clap::Args)]
pub struct Approve {
    /// The operations
    #[arg(required_unless_present = "adoptions", value_name = "ID")]
    ids: Vec<Uuid>,
    /// All the adoptions that others have asked for and that destroy nothing
    #[arg(long, conflicts_with_all = ["ids", "digest"])]
    adoptions: bool,
    /// Approve only if the plan has this digest
    #[arg(long)]
    digest: Option<String>,
    /// Kept in the audit trail
    #[arg(short = 'm', long)]
    comment: Option<String>,
    /// Don't ask first
    #[arg(short, long)]
    yes: bool,
}

impl Approve {
    pub async fn run(&self, terminal: &Terminal) -> Result<ExitStatus> {
        let mut operations = self.selected(terminal).await?;
        for operation in &mut operations {
            if operation.state == State::AwaitingApproval && !operation.plan.complete {
                terminal.print_message(progress(operation));
                terminal.await_end(operation, DEFAULT_TIMEOUT_SECONDS, |_| ()).await?;
            }
            terminal.print_message(format_args!(
                "{} asks, in {}:\n{}",
                views::plain(&operation.requested_by),
                operation.id,
                plan::view(operation)
            ));
        }
        if !self.yes && self.digest.is_none() && (is_interactive() || operations.iter().any(plan::is_destructive)) {
            confirm(&if operations.len() == 1 {
                "Approve?".into()
            } else {
                format!("Approve all {}?", operations.len())
            })?;
        }
        let (mut approved, mut worst) = (Vec::new(), ExitStatus::Done);
        for Operation { id, plan, .. } in operations {
            let approval =
                Approval { digest: self.digest.clone().unwrap_or(plan.digest), comment: self.comment.clone() };
            match send(
                terminal.client.request(Method::POST, &["operations", &id.to_string(), "approve"]).json(&approval),
            )
            .await
            {
                Ok(operation) => approved.push(operation),
                Err(error) => {
                    eprintln!("{id} isn't approved: {error}");
                    worst = ExitStatus::Failed;
                }
            }
        }
        let mut followed = Vec::new();
        for operation in approved {
            followed.push(terminal.follow(operation, DEFAULT_TIMEOUT_SECONDS).await?);
        }
        terminal.emit_operations(followed, self.ids.len() == 1).map(|exit_status| exit_status.max(worst))
    }

    async fn selected(&self, terminal: &Terminal) -> Result<Vec<Operation>> {
        let (client, mut selected) = (&terminal.client, Vec::new());
        for id in &self.ids {
            selected.push(client.get(&["operations", &id.to_string()]).await?);
        }
        if self.adoptions {
            let me: Caller = client.get(&["me"]).await?;
            let Page { items, .. } =
                client.list::<Operation>(&["operations"], &[("state", State::AwaitingApproval)]).await?;
            let qualifies =
                |one: &Operation| one.plan.adopts() && !plan::is_destructive(one) && !one.was_asked_by(&me.subject);
            selected.extend(items.into_iter().rev().filter(qualifies));
        }
        if selected.is_empty() {
            bail!("no adoption awaits your approval");
        }
        Ok(selected)
    }
}

#[derive(clap::Args)]
pub struct Stop {
    /// The operation
    id: Uuid,
    /// Kept in the audit trail
    #[arg(short = 'm', long)]
    comment: Option<String>,
}

impl Stop {
    pub async fn run(&self, terminal: &Terminal, verb: &str) -> Result<ExitStatus> {
        let request = terminal.client.request(Method::POST, &["operations", &self.id.to_string(), verb]);
        let operation: Operation = send(request.json(&json!({"comment": self.comment}))).await?;
        terminal
            .show(&operation, |one| format!("{}: {} {}.", one.tenant, one.kind, one.state))
            .map(|()| ExitStatus::Done)
    }
}

#[derive(clap::Args)]
pub struct Retry {
    /// The tenant's latest operation
    id: Uuid,
    #[command(flatten)]
    options: SubmitOptions,
}

impl Retry {
    pub async fn run(&self, terminal: &Terminal) -> Result<ExitStatus> {
        terminal
            .change(
                terminal.client.request(Method::POST, &["operations", &self.id.to_string(), "retry"]),
                &self.options,
            )
            .await
    }
}
