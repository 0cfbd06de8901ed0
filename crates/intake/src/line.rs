//! The moves of an operation in its tenant's line. Each takes a record that is out of the dossier, under its lock.

use chrono::Utc;
use domain::config::Config;
use domain::*;
use serde_json::json;
use store::{OperationRecord, TenantState, Tx};

use crate::{Result, books};

/// Lets it await an approval.
pub(crate) async fn hold(
    tx: &mut Tx,
    tenant: &mut TenantState,
    mut record: OperationRecord,
    config: &Config,
) -> Result<Operation> {
    record.operation.state = State::AwaitingApproval;
    record.operation.expires_at = Some(Utc::now() + config.approvals.expire_after.0);
    if let Some(target_id) = record.target_id.filter(|_| tenant.revision == 0) {
        tenant.target_id = target_id;
        tx.save_tenant(tenant, record.operation.id).await?;
    }
    let Plan { digest, approval_reasons, complete, .. } = &record.operation.plan;
    if *complete {
        tx.operation_event(
            State::AwaitingApproval,
            TENANTRY,
            &record,
            json!({"digest": digest, "reasons": approval_reasons}),
        );
    } else {
        tx.ask_inspection(tenant.id, None).await?;
    }
    tx.save(&record).await?;
    tenant.unfinished.push(record.clone());
    Ok(record.operation)
}

/// Clears it to run. Its target becomes the tenant's newest revision.
pub(crate) async fn clear(tx: &mut Tx, tenant: &mut TenantState, mut record: OperationRecord) -> Result<Operation> {
    if let Some(target_id) = record.target_id.filter(|id| *id != tenant.target_id || tenant.revision == 0) {
        (tenant.target_id, tenant.revision) = (target_id, tenant.revision + 1);
        tx.save_tenant(tenant, record.operation.id).await?;
    }
    if record.operation.kind == OperationKind::Release {
        cancel_rest(tx, tenant, |other| other.operation.waiting_for.is_some(), "The tenant is being released.").await?;
    }
    record.operation.revision = record.target_id.and(Some(tenant.revision));
    (record.operation.state, record.operation.expires_at) = (State::Queued, None);
    tx.save(&record).await?;
    tx.enqueue(&[record.operation.id]).await?;
    tenant.unfinished.push(record.clone());
    Ok(record.operation)
}

/// Ends it. [`settle`] then frees what it held.
pub(crate) async fn end(
    tx: &mut Tx,
    mut record: OperationRecord,
    state: State,
    actor: &str,
    error: Option<Failure>,
) -> Result<Operation> {
    let operation = &mut record.operation;
    (operation.state, operation.error) = (state, error);
    (operation.finished_at, operation.expires_at, operation.waiting_for) = (Some(Utc::now()), None, None);
    let Operation { kind, revision, error, comment, requested_by, approved_by, .. } = &record.operation;
    let data = json!({
        "kind": kind, "revision": revision, "error": error, "comment": comment,
        "requestedBy": requested_by, "approvedBy": approved_by,
    });
    tx.operation_event(state, actor, &record, data);
    tx.save(&record).await?;
    Ok(record.operation)
}

/// Frees what is no longer held, and starts the next in line. A tenant that has nothing, and nothing coming, is removed.
/// Answers whether the tenant is still there.
pub(crate) async fn settle(tx: &mut Tx, tenant: &mut TenantState) -> Result<bool> {
    books::release_surplus(tx, tenant).await?;
    if tenant.applied_revision.is_none() && tenant.inventory.is_empty() && tenant.unfinished.is_empty() {
        tx.remove_tenant(tenant.id).await?;
        tx.event("tenant.removed", TENANTRY, Some(tenant), json!({}));
        return Ok(false);
    }
    if let Some(next) = tenant.under_way().next() {
        tx.enqueue(&[next.operation.id]).await?;
    }
    Ok(true)
}

pub(crate) async fn cancel_rest(
    tx: &mut Tx,
    tenant: &mut TenantState,
    which: impl Fn(&OperationRecord) -> bool,
    cause: &str,
) -> Result<()> {
    for other in tenant.unfinished.extract_if(.., |other| which(other)).collect::<Vec<_>>() {
        end(tx, other, State::Cancelled, TENANTRY, Some(Failure::new("superseded", cause))).await?;
    }
    Ok(())
}
