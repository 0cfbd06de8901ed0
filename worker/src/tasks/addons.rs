//! The runs of `tofu` that change nothing: completing a plan that an approver waits for, and checking add-ons for drift.

use std::time::Duration;

use app::Run;
use domain::{Plan, TenantName, Unfinished, written};
use lifecycle::TenantState;
use planner::{ObservedState, PlanMode};
use store::in_time;

use crate::addons::SavedPlans;
use crate::opentofu::{TofuRuns, refresh_states};
use crate::reconcile::{Calls, ReconcileError, approval_rules};
use crate::runtime::{HeldLease, TaskResult};
use crate::worker::Worker;

const SOON: Duration = Duration::from_secs(1);

/// It waits until the tenant's queue is empty, since the plan is made from the live cluster and the states.
pub async fn complete_plan(worker: &Worker, lease: &HeldLease, name: &TenantName) -> TaskResult {
    let Some(tenant) = in_time(worker.app.tenant_state(name)).await? else { return Ok(None) };
    let Some(record) = tenant.awaiting.iter().find(|record| !record.operation.plan.complete).cloned() else {
        return Ok(None);
    };
    if !tenant.queue.is_empty() {
        return Ok(Some(SOON));
    }
    let (run, calls) = (Run { record, tenant }, Calls::new(worker, lease));
    let plan = match whole_plan(&TofuRuns::new(&calls, Some(&run)), &run).await {
        Ok(plan) => Ok(plan),
        Err(error) => Err(error.failure().ok_or(error)?),
    };
    in_time(worker.app.complete_plan(&run, plan)).await?;
    Ok(None)
}

/// The plan as it was made, with its add-ons' changes as they are found to be.
async fn whole_plan(runs: &TofuRuns<'_>, run: &Run) -> Result<Plan, ReconcileError> {
    let mut observed = ObservedState::new(run.tenant.owner, run.tenant.inventory.clone());
    runs.calls.refresh(&mut observed, run.mode()).await?;
    let saved = SavedPlans::examine(runs, &mut observed, run.mode()).await?;
    let mut planned = observed.plan(run.mode()).map_err(|obstacles| ReconcileError::obstructed(&obstacles))?;
    saved.complete(&mut planned);
    let rules = approval_rules(runs.calls, run, &observed, &planned);
    Ok(rules.replanned(&run.record.operation.plan, run.tenant.id(), run.target(), rules.reasons(&planned.changes)))
}

pub async fn check(worker: &Worker, lease: &HeldLease, name: &TenantName) -> TaskResult {
    let Some(tenant) = in_time(worker.app.tenant_state(name)).await? else { return Ok(None) };
    if tenant.active.is_some() {
        return Ok(Some(SOON * 5));
    }
    let (calls, mut observed) = (Calls::new(worker, lease), ObservedState::new(tenant.owner, tenant.inventory.clone()));
    let checked = examine_all(&TofuRuns::new(&calls, None), &tenant, &mut observed).await;
    in_time(worker.app.record_addon_drift(name, &observed.inventory)).await?;
    checked?;
    Ok(worker.app.addon_check_interval(&tenant.inventory))
}

/// One add-on that can't be planned hides no other's drift.
async fn examine_all(
    runs: &TofuRuns<'_>,
    tenant: &TenantState,
    observed: &mut ObservedState,
) -> Result<(), ReconcileError> {
    let mut result = Ok(());
    if tenant.current().is_some_and(|target| target.spec.uses_opentofu()) {
        result = refresh_states(runs, tenant.id()).await;
    }
    let whole = written(&tenant.inventory).filter(|(key, body)| key.kind.is_addon() && Unfinished::of(body).is_none());
    for only in whole.map(|(key, _)| [key.clone()].into()).collect::<Vec<_>>() {
        runs.calls.refresh(observed, PlanMode::Repair(Some(&only))).await?;
        result = result.and(SavedPlans::examine(runs, observed, PlanMode::Repair(Some(&only))).await.map(drop));
    }
    result
}
