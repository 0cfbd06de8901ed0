//! Finding out how a tenant's objects stand while no operation runs.

use std::time::Duration;

use domain::{State, TenantName};
use planner::ObservedState;
use store::in_time;

use crate::reconcile::{Calls, enforcement};
use crate::runtime::{HeldLease, TaskResult};
use crate::worker::Worker;

/// How often a namespace that is terminating is read again.
const TERMINATING: Duration = Duration::from_secs(2);

pub async fn check(worker: &Worker, name: &TenantName) -> TaskResult {
    Ok(in_time(worker.app.check_drift(name)).await?)
}

/// Reads the objects whose writes were interrupted. An operation that is running does that by itself.
pub async fn recover_writes(worker: &Worker, lease: &HeldLease, name: &TenantName) -> TaskResult {
    let Some(tenant) = in_time(worker.app.tenant_state(name)).await? else { return Ok(None) };
    if tenant.queue.iter().any(|record| record.operation.state == State::Running) {
        return Ok(None);
    }
    let mut observed = ObservedState::new(tenant.owner, tenant.inventory.clone());
    let in_doubt = tenant.inventory.iter().filter(|(_, entry)| entry.intent.is_some()).map(|(key, _)| key.clone());
    Calls::new(worker, lease).read(&mut observed.live, &in_doubt.collect()).await?;
    observed.recover();
    if observed.inventory != tenant.inventory {
        in_time(worker.app.recover_writes(lease, &tenant.inventory, observed.inventory)).await?;
    }
    Ok(tenant.has_interrupted_writes().then_some(TERMINATING))
}

pub async fn preview_enforcement(worker: &Worker, lease: &HeldLease, name: &TenantName) -> TaskResult {
    let Some(tenant) = in_time(worker.app.tenant_state(name)).await? else { return Ok(None) };
    if let Some(delivered) = tenant.delivered() {
        enforcement::preview(&Calls::new(worker, lease), tenant.id(), delivered).await?;
    }
    Ok(None)
}
