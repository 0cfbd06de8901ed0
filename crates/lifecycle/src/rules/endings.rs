//! What an operation leaves behind when it ends.

use domain::{EventType, Failure, FailureCode, State, TENANTRY};
use uuid::Uuid;

use super::transition::Transition;
use crate::effect::Effect;
use crate::intent::Intent;
use crate::state::{OperationRecord, Purpose};

impl Transition {
    /// Records the end of an operation that has been taken out of the state.
    pub fn end(&mut self, mut record: OperationRecord, state: State, actor: &str, error: Option<Failure>) {
        let event = match state {
            State::Succeeded => EventType::OperationSucceeded,
            State::Rejected => EventType::OperationRejected,
            State::Cancelled => EventType::OperationCancelled,
            _ => EventType::OperationFailed,
        };
        let written = self.state.version(record.target_id).filter(|version| version.is_written);
        let is_in_spec = state == State::Succeeded || record.has_written || record.is_revocation();
        let operation = &mut record.operation;
        operation.revision = written.and_then(|version| version.revision).filter(|_| is_in_spec);
        (operation.state, operation.error, operation.finished_at) = (state, error, Some(self.context.now));
        (operation.expires_at, operation.waiting_for) = (None, None);
        if state == State::Succeeded {
            operation.stage = None;
        }
        self.event(event, record.id(), actor);
        self.effects.extend([Effect::EndOperation(Box::new(record)), Effect::UpdateReservations, Effect::CheckDrift]);
    }

    /// Records the success of a deletion or a release.
    pub fn end_tenant(&mut self, record: OperationRecord) {
        let others = std::mem::take(&mut self.state.queue).into_iter().chain(std::mem::take(&mut self.state.awaiting));
        for other in others {
            let failure = Failure::new(FailureCode::Superseded, "The tenant is gone.");
            self.end(other, State::Cancelled, TENANTRY, Some(failure));
        }
        (self.state.delivered_id, self.state.applied_revision) = (None, None);
        self.state.inventory.clear();
        self.end(record, State::Succeeded, TENANTRY, None);
    }

    /// Ends an open operation that didn't succeed.
    pub fn stop(&mut self, id: Uuid, state: State, actor: &str, error: Option<Failure>) {
        self.revoke_lease_on(id);
        let record = match self.state.queue.iter().position(|record| record.id() == id) {
            Some(position) => Some(self.leave_queue(position, error.is_some())),
            None => self.take(id),
        };
        if let Some(record) = record {
            self.end(record, state, actor, error);
        }
    }

    pub fn revoke_lease_on(&mut self, id: Uuid) {
        if self.state.active.take_if(|active| *active == id).is_some() {
            self.effects.push(Effect::RevokeLease);
        }
    }

    /// Takes an operation out of the queue short of success. If it has written nothing, it leaves no trace; otherwise what
    /// it asked for stays in the base. A revocation that `has_failed` stays in force either way.
    pub fn leave_queue(&mut self, position: usize, has_failed: bool) -> OperationRecord {
        let mut record = self.state.queue.remove(position);
        let has_tried = record.operation.stage.is_some();
        let may_have_written = has_tried && self.state.has_interrupted_writes();
        let mut purpose = Purpose::Rebase;
        match record.intent {
            Intent::Revoke { .. } if has_failed || record.has_written || may_have_written => {
                self.add_to_base(&mut record);
                (self.state.condition.run_failed, purpose) = (true, Purpose::MembersChanged);
            }
            Intent::Revoke { .. } => {
                for other in self.state.queue.iter_mut().chain(&mut self.state.awaiting) {
                    other.revocations.remove(&record.id());
                    self.effects.push(Effect::SaveOperation(other.id()));
                }
            }
            Intent::Repair { .. } => self.state.condition.run_failed |= has_failed || record.has_written,
            // A tenant needs a spec for as long as something of it may exist.
            _ if record.has_written
                || (has_tried && self.state.base_id.is_none() && !self.state.inventory.is_empty()) =>
            {
                self.add_to_base(&mut record);
                self.state.condition.partly_written = true;
            }
            _ => {}
        }
        // Its write may also have been found by the run of a revocation that passed it.
        self.state.condition.unconfirmed |= has_tried && !record.has_written;
        // The revocations that have passed it depend on it too, if it has run or was to create the tenant.
        let affects_all = record.operation.state == State::Running || matches!(record.intent, Intent::Create(_));
        let first_affected = if affects_all { 0 } else { position };
        self.derive_again_from(first_affected, purpose);
        record
    }

    /// Applies the intent of an operation that has left the queue to the base. The revocations that are still open stay
    /// out of that, since they may yet be cancelled.
    pub fn add_to_base(&mut self, record: &mut OperationRecord) {
        let is_open = |id: Uuid| self.state.queue.iter().any(|other| other.id() == id);
        let base = self.state.target(self.state.base_id);
        let mut id = record.target_id;
        let source = if record.is_revocation() { base } else { self.state.target(record.target_id) };
        if record.is_revocation() || record.revocations.keys().copied().any(is_open) {
            let spec = record.intent_without(|id| !is_open(id)).apply(base.map(|base| &base.spec));
            let target = source.zip(spec.ok().flatten()).map(|(source, spec)| self.with_members_of(source, spec));
            id = target.map(|target| self.version_of(target, [self.state.base_id, record.target_id]));
        }
        if let Some(revocation) = record.intent.revocation() {
            self.state.delivered_rights.revoke(revocation, &self.state.requested_by);
        }
        record.target_id = id;
        self.set_base(id);
    }

    pub fn set_base(&mut self, id: Option<Uuid>) {
        if let Some(version) = id.and_then(|id| self.state.versions.get_mut(&id)) {
            version.is_written = true;
            self.state.base_id = id;
        }
    }

    /// Whether a worker holds the lease for it, and may have a write in flight.
    pub fn may_be_writing(&self, record: &OperationRecord) -> bool {
        self.state.active == Some(record.id()) && record.operation.waiting_for.is_none()
    }

    /// A release must work where a cluster is gone for good. So as soon as an operation ahead of it stands still, all
    /// those ahead of it are cancelled.
    pub fn clear_the_way_for_a_release(&mut self) {
        let Some((release, ahead)) = self.state.queue.split_last() else { return };
        if release.intent != Intent::Release || ahead.iter().all(|other| other.operation.waiting_for.is_none()) {
            return;
        }
        let cancelled = ahead.iter().filter(|other| !self.may_be_writing(other)).map(OperationRecord::id);
        for id in cancelled.collect::<Vec<_>>() {
            let failure = Failure::new(FailureCode::Superseded, "The tenant is being released.");
            self.stop(id, State::Cancelled, TENANTRY, Some(failure));
        }
        // The operation that lifted the deletion protection may have been among them.
        if self.state.tip_id().is_some()
            && let Some(release) = self.state.queue.last_mut()
        {
            release.needs_plan = None;
        }
    }
}
