//! What each kind of task does. It holds its lease throughout, and returns when it is to run again.

mod addons;
mod drift;
mod maintenance;
mod operations;
mod tickets;
mod webhooks;

use std::sync::Arc;

use store::tasks::TaskKind;

use crate::observer;
use crate::runtime::{HeldLease, TaskResult};
use crate::worker::Worker;

pub async fn run(worker: &Arc<Worker>, lease: &HeldLease) -> TaskResult {
    let key = lease.task.key.as_str();
    match lease.task.kind {
        TaskKind::Operations => Box::pin(operations::run_next(worker, lease)).await,
        TaskKind::DriftCheck => Box::pin(drift::check(worker, &key.parse()?)).await,
        TaskKind::WriteRecovery => Box::pin(drift::recover_writes(worker, lease, &key.parse()?)).await,
        TaskKind::EnforcementPreview => Box::pin(drift::preview_enforcement(worker, lease, &key.parse()?)).await,
        TaskKind::PlanCompletion => Box::pin(addons::complete_plan(worker, lease, &key.parse()?)).await,
        TaskKind::AddonCheck => Box::pin(addons::check(worker, lease, &key.parse()?)).await,
        TaskKind::Observer => Box::pin(observer::observe(worker, lease, &key.parse()?)).await,
        TaskKind::Webhook => Box::pin(webhooks::deliver(worker, lease, key.parse()?)).await,
        TaskKind::TicketSync => Box::pin(tickets::sync(worker, lease)).await,
        TaskKind::TicketPoll => Box::pin(tickets::poll(worker, &key.parse()?)).await,
        TaskKind::Maintenance => Box::pin(maintenance::run(worker)).await,
        TaskKind::Pruning => Box::pin(maintenance::prune(worker)).await,
        TaskKind::Rekeying => Box::pin(webhooks::rekey(worker)).await,
    }
}
