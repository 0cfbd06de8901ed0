//! The start, the pauses and the end of a worker's run.

use std::time::Duration;

use domain::{EventType, Inventory, State, TENANTRY};

use super::transition::Transition;
use crate::command::{Outcome, RunReport};
use crate::effect::Effect;
use crate::intent::Intent;
use crate::state::{Condition, OperationRecord, Purpose, Version};

impl Transition {
    pub fn start(&mut self) {
        let is_due = |record: &&OperationRecord| record.not_before.is_none_or(|time| time <= self.context.now);
        let next = self.state.runnable().find(is_due).map(OperationRecord::id);
        self.state.active = next;
        let Some(record) = next.and_then(|id| self.state.operation_mut(id)) else { return };
        let (id, was_queued) = (record.id(), record.operation.state == State::Queued);
        (record.operation.state, record.not_before) = (State::Running, None);
        record.attempts += 1;
        if was_queued {
            self.event(EventType::OperationStarted, id, TENANTRY);
        }
        self.effects.push(Effect::SaveStart(id));
    }

    pub fn park(&mut self, waiting_for: String, pause: Duration) {
        let Some(record) = self.state.active.take().and_then(|id| self.state.operation_mut(id)) else { return };
        (record.operation.waiting_for, record.not_before) = (Some(waiting_for), Some(self.context.now + pause));
        self.effects.push(Effect::SaveOperation(record.id()));
        self.clear_the_way_for_a_release();
    }

    pub fn finish(&mut self, ran: Option<Version>, outcome: Outcome, report: RunReport) {
        let active = self.state.active.take();
        let Some(position) = self.state.queue.iter().position(|record| Some(record.id()) == active) else { return };
        let record = &mut self.state.queue[position];
        (record.operation.checks, record.operation.retained_volumes) = (report.checks, report.retained_volumes);
        if let Some(plan) = report.plan {
            record.operation.plan = *plan;
        }
        let id = record.id();
        match outcome {
            Outcome::Succeeded => self.succeed(position, ran),
            Outcome::Failed(failure) => self.stop(id, State::Failed, TENANTRY, Some(failure)),
            // A revocation came in the meantime, so this plan is out of date too. The next run makes another.
            Outcome::NeedsApproval(_) if position > 0 || record.target_id != ran.map(|version| version.id) => {
                self.effects.push(Effect::SaveOperation(id));
            }
            Outcome::NeedsApproval(plan) => {
                record.operation.plan = *plan;
                self.send_back(position);
            }
        }
    }

    /// Moves an operation from the queue to `awaiting-approval`. Those behind it go on without it.
    pub fn send_back(&mut self, position: usize) {
        let mut record = self.leave_queue(position, false);
        if position < self.state.queue.len() {
            record.needs_plan = Some(Purpose::Rebase);
        }
        // What it has written is part of the base now, and only its `stage` still says so.
        record.operation.stage.take_if(|_| !record.has_written);
        (record.has_written, record.attempts) = (false, 0);
        self.await_approval(record);
        self.effects.push(Effect::UpdateReservations);
    }

    fn succeed(&mut self, position: usize, ran: Option<Version>) {
        let mut record = self.state.queue.remove(position);
        self.state.condition.run_failed = false;
        match record.intent {
            Intent::Delete | Intent::Release => return self.end_tenant(record),
            Intent::Repair { .. } => {}
            Intent::Revoke { .. } => self.credit_revocation(&mut record),
            _ => self.credit_delivery(&mut record, ran),
        }
        if position > 0 {
            // It passed revocations, or was passed by them, so they now follow from another base.
            self.derive_again_from(0, Purpose::MembersChanged);
        }
        self.end(record, State::Succeeded, TENANTRY, None);
    }

    /// The run is credited with the target that it delivered, even if a revocation has changed the operation's since.
    fn credit_delivery(&mut self, record: &mut OperationRecord, ran: Option<Version>) {
        let Some(ran) = ran else { return };
        if self.state.target(record.target_id) != Some(&ran.target) {
            record.target_id = Some(ran.id);
            self.effects.extend(ran.revision.map(|_| Effect::SaveRevision(ran.id)));
            self.state.versions.insert(ran.id, ran.clone());
        }
        self.set_base(record.target_id);
        (self.state.delivered_id, self.state.condition) = (record.target_id, Condition::default());
        self.state.delivered_rights.deliver(&ran.target.spec);
    }

    /// A revocation delivers the loss of its members, and nothing else that was left unwritten.
    fn credit_revocation(&mut self, record: &mut OperationRecord) {
        self.add_to_base(record);
        let Some(delivered) = self.state.delivered() else { return };
        if let Ok(Some(spec)) = record.intent.apply(Some(&delivered.spec)) {
            let target = self.with_members_of(delivered, spec);
            self.state.delivered_id = Some(self.version_of(target, [self.state.base_id, self.state.delivered_id]));
        }
    }

    /// What did happen is recorded, such as a namespace that went although its deletion was cancelled.
    pub fn recover_writes(&mut self, inventory: Inventory) {
        self.state.inventory = inventory;
        self.derive_again_from(0, Purpose::Rebase);
        self.effects.extend([Effect::UpdateReservations, Effect::CheckDrift]);
    }
}
