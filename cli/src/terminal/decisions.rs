//! The commands about operations.

use anyhow::{Result, bail};
use domain::{Approval, Caller, Operation, Page, State};
use reqwest::Method;
use serde_json::json;
use uuid::Uuid;

use super::client::send;
use super::follow::{PATIENCE, SubmitOptions, progress};
use super::{Ending, Terminal, confirm, is_attended, plan, views};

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
    pub async fn run(&self, terminal: &Terminal) -> Result<Ending> {
        let mut operations = self.chosen(terminal).await?;
        for operation in &mut operations {
            if operation.state == State::AwaitingApproval && !operation.plan.complete {
                terminal.tell(progress(operation));
                terminal.await_end(operation, PATIENCE, |_| ()).await?;
            }
            terminal.tell(format_args!(
                "{} asks, in {}:\n{}",
                views::plain(&operation.requested_by),
                operation.id,
                plan::view(operation)
            ));
        }
        if !self.yes && self.digest.is_none() && (is_attended() || operations.iter().any(plan::is_destructive)) {
            confirm(&if operations.len() == 1 {
                "Approve?".into()
            } else {
                format!("Approve all {}?", operations.len())
            })?;
        }
        let (mut approved, mut worst) = (Vec::new(), Ending::Done);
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
                    worst = Ending::Failed;
                }
            }
        }
        let mut followed = Vec::new();
        for operation in approved {
            followed.push(terminal.follow(operation, PATIENCE).await?);
        }
        terminal.emit_operations(followed, self.ids.len() == 1).map(|ending| ending.max(worst))
    }

    async fn chosen(&self, terminal: &Terminal) -> Result<Vec<Operation>> {
        let (client, mut chosen) = (&terminal.client, Vec::new());
        for id in &self.ids {
            chosen.push(client.get(&["operations", &id.to_string()]).await?);
        }
        if self.adoptions {
            let me: Caller = client.get(&["me"]).await?;
            let Page { items, .. } =
                client.list::<Operation>(&["operations"], &[("state", State::AwaitingApproval)]).await?;
            let qualifies =
                |one: &Operation| one.plan.adopts() && !plan::is_destructive(one) && !one.was_asked_by(&me.subject);
            chosen.extend(items.into_iter().rev().filter(qualifies));
        }
        if chosen.is_empty() {
            bail!("no adoption awaits your approval");
        }
        Ok(chosen)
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
    pub async fn run(&self, terminal: &Terminal, verb: &str) -> Result<Ending> {
        let request = terminal.client.request(Method::POST, &["operations", &self.id.to_string(), verb]);
        let operation: Operation = send(request.json(&json!({"comment": self.comment}))).await?;
        terminal.show(&operation, |one| format!("{}: {} {}.", one.tenant, one.kind, one.state)).map(|()| Ending::Done)
    }
}

#[derive(clap::Args)]
pub struct Retry {
    /// The tenant's latest operation
    id: Uuid,
    #[command(flatten)]
    terms: SubmitOptions,
}

impl Retry {
    pub async fn run(&self, terminal: &Terminal) -> Result<Ending> {
        terminal
            .change(terminal.client.request(Method::POST, &["operations", &self.id.to_string(), "retry"]), &self.terms)
            .await
    }
}
