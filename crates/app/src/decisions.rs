//! Approving, rejecting and cancelling.

use domain::{Approval, Caller, Code, Operation, Role, State, written};
use lifecycle::{Command, TenantState};
use store::Tx;
use uuid::Uuid;

use crate::app::App;
use crate::error::{Result, refuse};
use crate::planning::mirrored_state;

impl App {
    pub async fn approve(&self, caller: &Caller, id: Uuid, approval: Approval) -> Result<Operation> {
        let command = Command::Approve { operation: id, approver: caller.subject.clone(), approval };
        let operation = self.decide_as_approver(caller, id, command).await?;
        if operation.state == State::AwaitingApproval {
            let reasons = operation.plan.approval_reasons.join("; ");
            return refuse(Code::StalePlan, format!("It has a new reason for an approval. Read it again: {reasons}."));
        }
        Ok(operation)
    }

    pub async fn reject(&self, caller: &Caller, id: Uuid, comment: Option<String>) -> Result<Operation> {
        let command = Command::Reject { operation: id, approver: caller.subject.clone(), comment };
        self.decide_as_approver(caller, id, command).await
    }

    pub async fn cancel(&self, caller: &Caller, id: Uuid, comment: Option<String>) -> Result<Operation> {
        caller.require(Role::Requester)?;
        let operation = self.find_operation(caller, id).await?;
        let mut tx = self.store.begin().await?;
        let Some(mut tenant) = tx.lock_tenant(&operation.tenant).await? else {
            return refuse(Code::Conflict, "This operation has already ended.");
        };
        note_landed_writes(&mut tx, &mut tenant, id).await?;
        let command = Command::Cancel { operation: id, caller: caller.clone(), comment };
        let operation = self.apply(&mut tx, tenant, command).await?.operation(id)?;
        tx.commit().await?;
        Ok(operation.shown_to(caller))
    }

    async fn decide_as_approver(&self, caller: &Caller, id: Uuid, command: Command) -> Result<Operation> {
        let operation = self.find_operation(caller, id).await?;
        caller.require(Role::Approver)?;
        if operation.was_asked_by(&caller.subject) && !self.config.approvals.self_approval {
            let detail = "You asked for this operation, so someone else must decide. You can cancel it.";
            return refuse(Code::Forbidden, detail);
        }
        let mut tx = self.store.begin().await?;
        let Some(tenant) = tx.lock_tenant(&operation.tenant).await? else {
            return refuse(Code::StalePlan, "This operation doesn't await an approval. Read it again.");
        };
        let operation = self.apply(&mut tx, tenant, command).await?.operation(id)?;
        tx.commit().await?;
        Ok(operation)
    }
}

/// A worker that died may have made writes that it never recorded. The mirror can show them.
async fn note_landed_writes(tx: &mut Tx, tenant: &mut TenantState, id: Uuid) -> Result<()> {
    let is_in_doubt =
        tenant.operation(id).is_some_and(|record| record.operation.stage.is_some() && !record.has_written);
    if is_in_doubt && tenant.has_interrupted_writes() {
        let has_landed = written(&mirrored_state(tx, tenant, None).await?.inventory).ne(written(&tenant.inventory));
        if let Some(record) = tenant.operation_mut(id) {
            record.has_written = has_landed;
        }
    }
    Ok(())
}
