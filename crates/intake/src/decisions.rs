//! Approving, rejecting and cancelling.

use chrono::Utc;
use domain::*;
use serde_json::json;
use store::{OperationRecord, TenantState, Tx};
use uuid::Uuid;

use crate::{Intake, Result, line, refuse};

impl Intake {
    pub async fn approve(
        &self,
        caller: &Caller,
        id: Uuid,
        Approval { digest, comment }: Approval,
    ) -> Result<Operation> {
        let (mut tx, mut tenant, mut record) = self.awaiting(caller, id).await?;
        if !record.operation.plan.complete {
            return refuse(
                Code::StalePlan,
                "The plan isn't complete: a worker has yet to plan its add-ons. Read it again.",
            );
        }
        if record.operation.plan.digest != digest {
            return refuse(Code::StalePlan, "That isn't the digest of this operation's plan. Read the plan again.");
        }
        tx.operation_event("approved", &caller.subject, &record, json!({"digest": digest, "comment": comment}));
        (record.operation.approved_by, record.operation.comment) = (Some(caller.subject.clone()), comment);
        let operation = line::clear(&mut tx, &mut tenant, record).await?;
        tx.commit().await?;
        Ok(operation)
    }

    pub async fn reject(&self, caller: &Caller, id: Uuid, comment: Option<String>) -> Result<Operation> {
        let (tx, tenant, mut record) = self.awaiting(caller, id).await?;
        record.operation.comment = comment;
        stop(tx, tenant, record, State::Rejected, &caller.subject, None).await
    }

    /// An operation can be cancelled whenever it waits. What it has written stays. A worker that is only looking whether
    /// it can go on loses its lease, and so can't record the intent that comes before any write.
    pub async fn cancel(&self, caller: &Caller, id: Uuid, comment: Option<String>) -> Result<Operation> {
        caller.require(Role::Requester)?;
        let operation = self.visible(caller, id).await?;
        let mut tx = self.store.begin().await?;
        let found = take(&mut tx, id).await?;
        let administers = found.as_ref().is_some_and(|(tenant, _)| caller.administers(&tenant.target().spec));
        if !(caller.is_admin() || administers || operation.was_asked_by(&caller.subject)) {
            return refuse(
                Code::Forbidden,
                "Only whoever asked for it, or an admin of the tenant, can cancel an operation.",
            );
        }
        match found {
            None => refuse(Code::Conflict, "This operation has already ended."),
            Some((_, record)) if record.leased && record.operation.waiting_for.is_none() => {
                refuse(Code::Conflict, "A worker is acting on this operation. It can be cancelled if it comes to wait.")
            }
            Some((tenant, mut record)) => {
                record.operation.comment = comment;
                stop(tx, tenant, record, State::Cancelled, &caller.subject, None).await
            }
        }
    }

    /// Cancels the operations that have awaited an approval for too long.
    pub async fn expire(&self) -> Result<()> {
        for id in self.store.expired().await? {
            let mut tx = self.store.begin().await?;
            if let Some((tenant, record)) =
                take(&mut tx, id).await?.filter(|(_, record)| record.operation.expires_at.is_some())
            {
                let cause = Failure::new("expired", "Nobody approved it in time.");
                stop(tx, tenant, record, State::Cancelled, TENANTRY, Some(cause)).await?;
            }
        }
        Ok(())
    }

    pub async fn visible(&self, caller: &Caller, id: Uuid) -> Result<Operation> {
        Ok(self.store.operation(caller.scope(), id).await?.ok_or_else(|| Problem::not_found("operation", id))?)
    }

    async fn awaiting(&self, caller: &Caller, id: Uuid) -> Result<(Tx, TenantState, OperationRecord)> {
        let operation = self.visible(caller, id).await?;
        caller.require(Role::Approver)?;
        if operation.was_asked_by(&caller.subject) && !self.config.approvals.self_approval {
            return refuse(
                Code::Forbidden,
                "You asked for this operation, so someone else must decide. You can cancel it.",
            );
        }
        let mut tx = self.store.begin().await?;
        let waits = |record: &OperationRecord| record.operation.expires_at.is_some_and(|time| time > Utc::now());
        match take(&mut tx, id).await? {
            Some((tenant, record)) if waits(&record) => Ok((tx, tenant, record)),
            _ => refuse(Code::StalePlan, "This operation doesn't await an approval. Read it again."),
        }
    }
}

/// Locks an operation's tenant, and takes the operation out of its line if it hasn't ended.
async fn take(tx: &mut Tx, id: Uuid) -> Result<Option<(TenantState, OperationRecord)>> {
    Ok(tx.lock_tenant_of(id).await?.and_then(|mut tenant| tenant.take(id).map(|record| (tenant, record))))
}

async fn stop(
    mut tx: Tx,
    mut tenant: TenantState,
    record: OperationRecord,
    state: State,
    actor: &str,
    cause: Option<Failure>,
) -> Result<Operation> {
    let operation = line::end(&mut tx, record, state, actor, cause).await?;
    if line::settle(&mut tx, &mut tenant).await? {
        tx.ask_review(&tenant.name, std::time::Duration::ZERO).await?;
    }
    tx.commit().await?;
    Ok(operation)
}
