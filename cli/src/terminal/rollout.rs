use std::num::NonZeroUsize;

use anyhow::{Context, Result};
use domain::{Operation, Phase, Tenant, TenantName, etag};
use futures::future::join_all;
use futures::{StreamExt, stream};
use reqwest::Method;

use super::client::{AT_ONCE, send};
use super::follow::{SubmitOptions, ending};
use super::reading::Selection;
use super::{Ending, Terminal, confirm, is_attended, plan, views};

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
    terms: SubmitOptions,
}

impl Rollout {
    pub async fn run(&self, terminal: &Terminal) -> Result<Ending> {
        let tenants = self.chosen(terminal).await?;
        let plans = stream::iter(&tenants)
            .map(async |tenant| (tenant, self.ask(terminal, tenant, true).await))
            .buffered(AT_ONCE);
        let mut due: Vec<_> = plans.collect().await;
        due.retain(|(_, planned)| {
            !planned.as_ref().is_ok_and(|planned| planned.plan.changes.is_empty() && planned.revision.is_some())
        });
        for (_, planned) in &due {
            terminal.tell(planned.as_ref().map_or_else(|error| format!("{error:#}"), plan::view));
        }
        terminal.tell(format_args!(
            "{} of {} would change.",
            due.iter().filter(|(_, planned)| planned.is_ok()).count(),
            views::count(tenants.len(), "tenant")
        ));
        if self.terms.dry_run || due.is_empty() {
            let refused = if due.iter().any(|(_, planned)| planned.is_err()) { Ending::Failed } else { Ending::Done };
            let planned = due.into_iter().filter_map(|(_, planned)| planned.ok()).collect();
            return terminal.emit_operations(planned, false).map(|ending| ending.max(refused));
        }
        if !self.terms.yes
            && (is_attended() || due.iter().any(|(_, planned)| planned.as_ref().is_ok_and(plan::is_destructive)))
        {
            confirm("Roll out?")?;
        }
        self.apply(terminal, &due.into_iter().map(|(tenant, _)| tenant).collect::<Vec<_>>()).await
    }

    async fn apply(&self, terminal: &Terminal, due: &[&Tenant]) -> Result<Ending> {
        let (mut operations, mut worst, mut left) = (Vec::new(), Ending::Done, due.len());
        for batch in due.chunks(self.batch_size.get()) {
            for asked in join_all(batch.iter().map(|tenant| self.ask(terminal, tenant, false))).await {
                match asked {
                    Ok(operation) => operations.push(terminal.follow(operation, self.terms.timeout).await?),
                    Err(error) => {
                        eprintln!("{error:#}");
                        worst = Ending::Failed;
                    }
                }
            }
            left -= batch.len();
            if worst == Ending::Failed || operations.iter().any(|operation| ending(operation) == Ending::Failed) {
                terminal.tell(format_args!(
                    "Stopped at the first failure, with {} not started.",
                    views::count(left, "tenant")
                ));
                break;
            }
        }
        terminal.emit_operations(operations, false).map(|ending| ending.max(worst))
    }

    /// A rollout would cancel a request that awaits approval, or repeat one that failed, so it leaves such tenants out.
    async fn chosen(&self, terminal: &Terminal) -> Result<Vec<Tenant>> {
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
            terminal.tell(format_args!("{} is left out: {why}.", tenant.name));
        }
        Ok(tenants)
    }

    async fn ask(&self, terminal: &Terminal, tenant: &Tenant, dry_run: bool) -> Result<Operation> {
        let request = terminal.client.request(Method::POST, &["tenants", &tenant.name, "rollout"]);
        let request = request.header("If-Match", etag(tenant.id, tenant.revision));
        send(self.terms.on(request, dry_run)).await.with_context(|| tenant.name.clone())
    }
}
