//! Runs that change nothing: completing a plan that an approver waits for, and looking add-ons over for drift.

use std::sync::Arc;
use std::time::Duration;

use domain::*;
use planner::rules::ApprovalRules;
use planner::{ObservedState, PlanMode};
use store::addons::Inspection;
use store::{OperationRecord, TenantState, in_time};
use tokio::time::sleep;

use crate::addons::Saved;
use crate::calls::{Calls, ReconcileError};
use crate::runs::Runs;
use crate::{Worker, engine};

const SOON: Duration = Duration::from_secs(1);
const LATER: Duration = Duration::from_mins(1);

/// Takes the urgent inspections, or the others, one at a time.
pub async fn inspect(worker: Arc<Worker>, urgent: bool) {
    let (config, store) = (&worker.intake.config, &worker.intake.store);
    let has_projects = config.clusters.values().any(|cluster| cluster.argo_cd.is_some());
    while worker.tofu.is_some() || (!urgent && (has_projects || !config.addons.is_empty())) {
        let round = async {
            let Some(inspection) = in_time(store.take_inspection(urgent)).await? else {
                if let Some(tofu) = worker.tofu.as_ref().filter(|_| !urgent) {
                    in_time(store.report_opentofu(tofu.program.fault().await.as_deref())).await?;
                }
                return Ok(false);
            };
            let holding = async {
                while store.hold_inspection(&inspection).await.is_ok() {
                    sleep(Inspection::HOLD / 3).await;
                }
                std::future::pending().await
            };
            let looked =
                tokio::select! { looked = look(&worker, &inspection.tenant) => looked, never = holding => never };
            let (again, is_urgent) = looked?;
            in_time(store.close_inspection(&inspection, again, is_urgent)).await?;
            Ok::<_, intake::Error>(true)
        };
        if !round.await.inspect_err(|error| tracing::warn!(%error, "an inspection failed")).unwrap_or(false) {
            sleep(if urgent { SOON / 2 } else { SOON * 2 }).await;
        }
    }
}

/// Answers with when to look again, and whether that is urgent.
async fn look(worker: &Worker, name: &TenantName) -> intake::Result<(Option<Duration>, bool)> {
    let (intake, calls) = (&worker.intake, Calls::new(worker, None));
    let Some(tenant) = intake.dossier(name).await? else { return Ok((None, false)) };
    let incomplete = tenant
        .unfinished
        .iter()
        .find(|it| it.operation.state == State::AwaitingApproval && !it.operation.plan.complete);
    let usual = intake.check_interval(&tenant.inventory);
    let mut observed = ObservedState::new(intake.owner(tenant.id), tenant.inventory.clone());
    match incomplete {
        Some(_) if tenant.under_way().next().is_some() => Ok((Some(SOON), true)),
        Some(record) => match complete(&Runs::new(&calls, Some(record)), &tenant, record, observed).await {
            Ok(plan) => intake.complete(record, Ok(plan)).await.map(|()| (usual, false)),
            Err(error) => match error.failure() {
                Some(failure) => intake.complete(record, Err(failure)).await.map(|()| (usual, false)),
                None => Ok((Some(SOON), true)),
            },
        },
        None if tenant.unfinished.iter().any(|record| record.leased) => Ok((Some(SOON * 5), false)),
        None => {
            let checked = check(&Runs::new(&calls, None), &tenant, &mut observed).await;
            intake.note_addon_drift(name, &observed.inventory).await?;
            let Err(error) = checked else { return Ok((usual, false)) };
            tracing::warn!(tenant = %name, %error, "add-ons or states can't be looked over");
            Ok((Some(usual.map_or(LATER, |usual| usual.min(LATER * 10))), false))
        }
    }
}

/// The plan as it was made, with its add-ons' changes as they are found to be.
async fn complete(
    runs: &Runs<'_>,
    tenant: &TenantState,
    record: &OperationRecord,
    mut observed: ObservedState,
) -> Result<Plan, ReconcileError> {
    let Operation { kind, plan, .. } = &record.operation;
    let target = tenant.target_of(record).map(|target| &**target);
    let only = record.automatic.then(|| plan.changes.iter().map(|change| change.key.clone()).collect());
    let mode = intake::mode(record, target, only.as_ref());
    runs.calls.refresh(&mut observed, mode).await?;
    let saved = Saved::examine(runs, &mut observed, mode).await?;
    let mut planned = observed.plan(mode).map_err(|obstacles| crate::execution::obstructed(&obstacles))?;
    saved.complete(&mut planned);
    let judge = ApprovalRules {
        config: &runs.calls.worker.intake.config,
        observed: &observed,
        planned: &planned,
        kind: *kind,
        privileged: record.privileged,
        repairs_drift: target.unwrap_or(tenant.target()).spec.repairs_drift(),
        now: chrono::Utc::now(),
    };
    Ok(judge.replanned(plan, tenant.id, target, judge.reasons(&planned.changes)))
}

/// One add-on that can't be planned hides no other's drift.
async fn check(runs: &Runs<'_>, tenant: &TenantState, observed: &mut ObservedState) -> Result<(), ReconcileError> {
    let mut result = Ok(());
    if tenant.target().spec.uses_opentofu() {
        result = engine::refresh_states(runs, tenant.id).await;
    }
    let whole = written(&tenant.inventory).filter(|(key, body)| key.kind.is_addon() && Unfinished::of(body).is_none());
    for only in whole.map(|(key, _)| [key.clone()].into()).collect::<Vec<_>>() {
        runs.calls.refresh(observed, PlanMode::Repair(Some(&only))).await?;
        result = result.and(Saved::examine(runs, observed, PlanMode::Repair(Some(&only))).await.map(drop));
    }
    result
}
