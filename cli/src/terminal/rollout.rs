use std::num::NonZeroUsize;

use anyhow::{Context, Result};
use domain::{Operation, Phase, Tenant, TenantName, etag};
use futures::future::join_all;
use futures::{StreamExt, stream};
use reqwest::Method;

use super::client::{CONCURRENT_REQUESTS, send};
use super::context::Terminal;
use super::exit::ExitStatus;
use super::follow::{SubmitOptions, exit_status};
use super::prompt::{confirm, is_interactive};
use super::reading::Selection;
use super::{plan, views};

#[derive(clap::Args)]
pub struct Rollout {
    /// Only these tenants
    tenants: Vec<TenantName>,
    /// Only the tenants of this blueprint
    #[arg(long)]
    blueprint: Option<String>,
    /// How many tenants to change at a time
    #[arg(long, default_value = "10")]
    batch_size: NonZeroUsize,
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    options: SubmitOptions,
}

impl Rollout {
    pub async fn run(&self, terminal: &Terminal) -> Result<ExitStatus> {
        let tenants = self.selected(terminal).await?;
        let plans = stream::iter(&tenants)
            .map(async |tenant| (tenant, self.send_request(terminal, tenant, true).await))
            .buffered(CONCURRENT_REQUESTS);
        let mut outdated: Vec<_> = plans.collect().await;
        outdated.retain(|(_, planned)| {
            !planned.as_ref().is_ok_and(|planned| planned.plan.changes.is_empty() && planned.revision.is_some())
        });
        for (_, planned) in &outdated {
            terminal.print_message(planned.as_ref().map_or_else(|error| format!("{error:#}"), plan::view));
        }
        terminal.print_message(format_args!(
            "{} of {} would change.",
            outdated.iter().filter(|(_, planned)| planned.is_ok()).count(),
            views::count(tenants.len(), "tenant")
        ));
        if self.options.dry_run || outdated.is_empty() {
            let refused = if outdated.iter().any(|(_, planned)| planned.is_err()) {
                ExitStatus::Failed
            } else {
                ExitStatus::Done
            };
            let planned = outdated.into_iter().filter_map(|(_, planned)| planned.ok()).collect();
            return terminal.emit_operations(planned, false).map(|exit_status| exit_status.max(refused));
        }
        if !self.options.yes
            && (is_interactive()
                || outdated.iter().any(|(_, planned)| planned.as_ref().is_ok_and(plan::is_destructive)))
        {
            confirm("Roll out?")?;
        }
        self.apply(terminal, &outdated.into_iter().map(|(tenant, _)| tenant).collect::<Vec<_>>()).await
    }

    async fn apply(&self, terminal: &Terminal, outdated: &[&Tenant]) -> Result<ExitStatus> {
        let (mut operations, mut worst, mut left) = (Vec::new(), ExitStatus::Done, outdated.len());
        for batch in outdated.chunks(self.batch_size.get()) {
            for submitted in join_all(batch.iter().map(|tenant| self.send_request(terminal, tenant, false))).await {
                match submitted {
                    Ok(operation) => operations.push(terminal.follow(operation, self.options.timeout).await?),
                    Err(error) => {
                        eprintln!("{error:#}");
                        worst = ExitStatus::Failed;
                    }
                }
            }
            left -= batch.len();
            if worst == ExitStatus::Failed
                || operations.iter().any(|operation| exit_status(operation) == ExitStatus::Failed)
            {
                terminal.print_message(format_args!(
                    "Stopped at the first failure, with {} not started.",
                    views::count(left, "tenant")
                ));
                break;
            }
        }
        terminal.emit_operations(operations, false).map(|exit_status| exit_status.max(worst))
    }

    /// A rollout would change the plan of a request that awaits approval, or repeat one that failed, so it leaves such
    /// tenants out.
    async fn selected(&self, terminal: &Terminal) -> Result<Vec<Tenant>> {
        let mut tenants = self.selection.among(terminal, &self.tenants).await?;
        if let Some(name) =
            self.blueprint.as_ref().filter(|_| !tenants.iter().any(|tenant| tenant.spec.blueprint == self.blueprint))
        {
            anyhow::bail!("none of these tenants has the blueprint {name}");
        }
        tenants.retain(|tenant| self.blueprint.is_none() || tenant.spec.blueprint == self.blueprint);
        let is_busy = |tenant: &mut Tenant| {
            tenant.pending_operation.is_some() || (tenant.phase == Phase::Failed && self.tenants.is_empty())
        };
        for tenant in tenants.extract_if(.., is_busy) {
            let why = if tenant.pending_operation.is_some() {
                "an operation is pending"
            } else {
                "it has failed; name it to include it"
            };
            terminal.print_message(format_args!("{} is left out: {why}.", tenant.name));
        }
        Ok(tenants)
    }

    async fn send_request(&self, terminal: &Terminal, tenant: &Tenant, dry_run: bool) -> Result<Operation> {
        let request = terminal.client.request(Method::POST, &["tenants", &tenant.name, "rollout"]);
        let request = request.header("If-Match", etag(tenant.id, tenant.revision, tenant.pending_operation));
        send(self.options.add_to(request, dry_run)).await.with_context(|| tenant.name.clone())
    }
}
