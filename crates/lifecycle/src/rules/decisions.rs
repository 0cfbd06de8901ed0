//! Approving, rejecting, cancelling and expiry.

use domain::{Approval, Caller, Code, EventType, Failure, FailureCode, Plan, Problem, State, TENANTRY};
use uuid::Uuid;

use super::transition::Transition;
use crate::state::{OperationRecord, Purpose};

impl Transition {
    /// The approval counts once policies and capacity have been judged again.
    pub fn approve(&mut self, id: Uuid, approver: String, approval: Approval) -> Result<(), Problem> {
        let record = self.awaiting(id)?;
        if !record.operation.plan.complete {
            let detail = "The plan isn't complete: a worker has yet to plan its add-ons. Read it again.";
            return Err(Problem::new(Code::StalePlan, detail));
        }
        if record.operation.plan.digest != approval.digest {
            let detail = "That isn't the digest of this operation's plan. Read the plan again.";
            return Err(Problem::new(Code::StalePlan, detail));
        }
        self.check_turn(record)?;
        if let Some(record) = self.state.operation_mut(id) {
            (record.operation.approved_by, record.operation.comment) = (Some(approver), approval.comment);
            record.needs_plan = Some(Purpose::Approval);
        }
        Ok(())
    }

    /// A reason that the approver hasn't seen leaves the operation waiting, under a new digest.
    pub fn conclude_approval(&mut self, id: Uuid, judged: &Plan) {
        let Some(mut record) = self.take(id) else { return };
        let plan = &mut record.operation.plan;
        let unseen: Vec<_> = judged.reasons().filter(|reason| !plan.covers(reason)).collect();
        if unseen.is_empty() {
            self.event(EventType::OperationApproved, id, record.operation.approved_by.as_deref().unwrap_or_default());
            self.enqueue(record);
            self.clear_the_way_for_a_release();
        } else {
            plan.add_reasons(unseen);
            plan.digest = planner::digest_with_reasons(plan);
            self.await_approval(record);
        }
    }

    pub fn reject(&mut self, id: Uuid, approver: &str, comment: Option<String>) -> Result<(), Problem> {
        self.awaiting(id)?;
        if let Some(mut record) = self.take(id) {
            record.operation.comment = comment;
            self.end(record, State::Rejected, approver, None);
        }
        Ok(())
    }

    /// An operation can be cancelled whenever it waits. A worker that is only looking whether it can go on loses its
    /// lease, and so can't record the intent that comes before any write.
    pub fn cancel(&mut self, id: Uuid, caller: &Caller, comment: Option<String>) -> Result<(), Problem> {
        let Some(record) = self.state.operation(id) else {
            return Err(Problem::new(Code::Conflict, "This operation has already ended."));
        };
        let revocation = record.intent.revocation();
        if revocation.is_some_and(|it| it.identities().any(|who| caller.is(who.kind, &who.name))) {
            let detail = "This operation takes your own access away, so someone else must cancel it.";
            return Err(Problem::new(Code::Forbidden, detail));
        }
        if !(self.state.may_change(caller) || record.operation.was_asked_by(&caller.subject)) {
            let detail = "Only whoever asked for it, or an admin of the tenant, can cancel an operation.";
            return Err(Problem::new(Code::Forbidden, detail));
        }
        if self.may_be_writing(record) {
            let detail = "A worker is acting on this operation. It can be cancelled if it comes to wait.";
            return Err(Problem::new(Code::Conflict, detail));
        }
        if let Some(record) = self.state.operation_mut(id) {
            record.operation.comment = comment;
        }
        self.stop(id, State::Cancelled, &caller.subject, None);
        Ok(())
    }

    pub fn expire(&mut self) {
        let now = self.context.now;
        let has_expired = |record: &mut OperationRecord| record.operation.expires_at.is_some_and(|time| time <= now);
        for record in self.state.awaiting.extract_if(.., has_expired).collect::<Vec<_>>() {
            let failure = Failure::new(FailureCode::Expired, "Nobody approved it in time.");
            self.end(record, State::Cancelled, TENANTRY, Some(failure));
        }
    }

    /// Gives an operation that awaits approval its whole plan, or fails it. One that was planned again meanwhile is left
    /// as it is.
    pub fn complete_plan(&mut self, id: Uuid, digest: &str, result: Result<Box<Plan>, Failure>) {
        let is_it = |record: &OperationRecord| record.id() == id && record.operation.plan.digest == digest;
        let Some(position) = self.state.awaiting.iter().position(is_it) else { return };
        let mut record = self.state.awaiting.remove(position);
        match result {
            Ok(plan) => {
                record.operation.plan = *plan;
                self.await_approval(record);
            }
            Err(failure) => self.end(record, State::Failed, TENANTRY, Some(failure)),
        }
    }

    fn awaiting(&self, id: Uuid) -> Result<&OperationRecord, Problem> {
        let is_it = |record: &&OperationRecord| {
            record.id() == id && record.operation.expires_at.is_some_and(|time| time > self.context.now)
        };
        let found = self.state.awaiting.iter().find(is_it);
        found.ok_or_else(|| Problem::new(Code::StalePlan, "This operation doesn't await an approval. Read it again."))
    }
}
