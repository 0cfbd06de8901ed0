//! A new operation: who may submit it, what it supersedes, and where it goes once it is planned.

use domain::{
    ApprovalCode, ApprovalReason, Code, EventType, Failure, FailureCode, Operation, Plan, Problem, State, TENANTRY,
    Target,
};
use uuid::Uuid;

use super::transition::Transition;
use crate::effect::Effect;
use crate::intent::Intent;
use crate::state::{OperationRecord, Purpose};

impl Transition {
    pub fn submit(&mut self, mut record: OperationRecord, target: Option<Target>) -> Result<(), Problem> {
        record.intent.require_role(&record.caller)?;
        self.state.require_change(&record.caller)?;
        self.check_turn(&record)?;
        self.supersede(&mut record);

        let predecessor = self.state.predecessor_id(&record);
        let target = match self.state.target(predecessor) {
            Some(before) if record.is_revocation() => {
                let spec = record.intent.apply(Some(&before.spec)).map_err(|why| Problem::new(Code::Conflict, why))?;
                spec.map(|spec| self.with_members_of(before, spec))
            }
            _ => target,
        };
        record.target_id = target.map(|target| self.version_of(target, [predecessor]));
        let asked = self.state.target(record.target_id).or(self.state.current());
        record.operation.ticket = record.operation.ticket.take().or(asked.and_then(|it| it.spec.ticket.clone()));
        record.needs_plan = Some(Purpose::Submission);
        self.state.awaiting.push(record);
        Ok(())
    }

    /// Refuses an operation that can't follow those in the queue.
    pub fn check_turn(&self, record: &OperationRecord) -> Result<(), Problem> {
        let needs_empty_queue = record.operation.state == State::Planned
            && (record.intent.is_automatic() || matches!(record.intent, Intent::Accept(_)));
        // A release may follow a deletion, since that may be stuck on a cluster that is gone.
        let may_pass_deletion = record.is_revocation() || record.intent == Intent::Release;
        let blocks = |other: &&OperationRecord| {
            needs_empty_queue
                || other.intent == Intent::Release
                || (other.intent == Intent::Delete && !may_pass_deletion)
        };
        if let Some(Operation { kind, id, .. }) = self.state.queue.iter().find(blocks).map(|other| &other.operation) {
            let detail = format!("The {kind} {id} is under way. Wait for it, or cancel it.");
            return Err(Problem::new(Code::Conflict, detail));
        }
        let needs_tenant = !(matches!(record.intent, Intent::Create(_))
            || record.is_revocation()
            || record.operation.kind.ends_tenant());
        if needs_tenant && self.state.tip_id().is_none() {
            return Err(Problem::new(Code::Conflict, "The tenant's creation still awaits approval."));
        }
        Ok(())
    }

    /// Deleting a tenant whose creation awaits approval withdraws that creation.
    fn supersede(&mut self, record: &mut OperationRecord) {
        let withdraws = record.operation.kind.ends_tenant() && self.state.tip_id().is_none();
        let is_superseded =
            |waiting: &mut OperationRecord| withdraws || record.intent.supersedes(&waiting.remaining_intent());
        for old in self.state.awaiting.extract_if(.., is_superseded).collect::<Vec<_>>() {
            let warning = format!("This cancels the operation {}, which awaits approval.", old.id());
            record.operation.plan.warnings.push(warning);
            let detail = format!("The later operation {} took its place.", record.id());
            self.end(
                old,
                State::Cancelled,
                &record.caller.subject,
                Some(Failure::new(FailureCode::Superseded, detail)),
            );
        }
    }

    /// Takes the new operation's plan, and queues it, holds it for approval, or ends it at once.
    pub fn accept(&mut self, id: Uuid, mut plan: Plan) -> Result<(), Problem> {
        let Some(mut record) = self.take(id) else { return Ok(()) };
        plan.warnings.append(&mut record.operation.plan.warnings);
        let has_nothing = self.state.tip_id().is_none() && record.target_id.is_none();
        if has_nothing || record.is_revocation() {
            (plan.approval_reasons, plan.approval_codes) = Default::default();
        } else if record.review {
            plan.add_reasons([ApprovalReason::new(ApprovalCode::ReviewRequested, "a review was asked for")]);
        }
        record.operation.plan = plan;
        self.event(EventType::OperationRequested, id, &record.caller.subject);
        self.subtract_from_open_intents(&mut record);

        if record.operation.plan.needs_approval() {
            let repair_waits = self.state.awaiting.iter().any(|other| other.operation.kind == record.operation.kind);
            if record.intent.is_automatic() && repair_waits {
                return Err(Problem::new(Code::Conflict, "Another repair awaits approval."));
            }
            self.await_approval(record);
        } else if has_nothing || self.is_done_already(&record) {
            if let Some(revocation) = record.intent.revocation() {
                self.state.delivered_rights.revoke(revocation, &self.state.requested_by);
            } else if !has_nothing {
                self.state.condition.run_failed = false;
            }
            self.end(record, State::Succeeded, TENANTRY, None);
        } else {
            self.enqueue(record);
        }
        Ok(())
    }

    /// A revocation always runs, to look for bindings that others made. So does the repair of a tenant with add-ons,
    /// since only a worker can tell whether those have drifted.
    fn is_done_already(&self, record: &OperationRecord) -> bool {
        let state = &self.state;
        let needs_no_run = match record.intent {
            Intent::Repair { .. } => !state.inventory.keys().any(|key| key.kind.is_addon()),
            _ => record.delivers() && record.target_id == state.delivered_id && state.is_base_delivered(),
        };
        needs_no_run && state.queue.is_empty() && record.operation.plan.changes.is_empty()
    }

    /// Takes a revocation's members out of all that is open, so that nothing gives the access back.
    fn subtract_from_open_intents(&mut self, record: &mut OperationRecord) {
        let Some(revocation) = record.intent.revocation() else { return };
        let open = self.state.queue.iter_mut().chain(&mut self.state.awaiting);
        for other in open.filter(|other| !other.is_revocation()) {
            other.revocations.insert(record.operation.id, revocation.clone());
            other.needs_plan = other.needs_plan.max(Some(Purpose::MembersChanged));
            self.effects.push(Effect::SaveOperation(other.id()));
            if other.delivers() {
                record
                    .operation
                    .plan
                    .warnings
                    .push(format!("The operation {} is still open. It will grant these members nothing.", other.id()));
            }
        }
    }
}
