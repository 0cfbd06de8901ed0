//! A step in the making, and the moves of an operation that all the rules share.

use std::sync::Arc;

use domain::{EventType, State, TENANTRY, Target, TenantSpec};
use uuid::Uuid;

use crate::command::Context;
use crate::effect::Effect;
use crate::intent::NamespaceKey;
use crate::state::{OperationRecord, Purpose, TenantState, Version};

pub(super) struct Transition {
    pub state: TenantState,
    pub context: Context,
    pub effects: Vec<Effect>,
}

impl Transition {
    pub fn event(&mut self, event: EventType, operation: Uuid, actor: &str) {
        self.effects.push(Effect::Event { event, operation, actor: actor.into() });
    }

    /// Takes an open operation out of the state. It must be put back, or ended.
    pub fn take(&mut self, id: Uuid) -> Option<OperationRecord> {
        let is_it = |record: &mut OperationRecord| record.id() == id;
        let queued = self.state.queue.extract_if(.., is_it).next();
        queued.or_else(|| self.state.awaiting.extract_if(.., is_it).next())
    }

    /// Puts an operation at the end of the queue, or a revocation behind the other revocations.
    pub fn enqueue(&mut self, mut record: OperationRecord) {
        let position = self.state.ahead_of(&record).len();
        (record.operation.state, record.operation.expires_at) = (State::Queued, None);
        if record.delivers() {
            for waiting in &mut self.state.awaiting {
                waiting.needs_plan = waiting.needs_plan.max(Some(Purpose::Rebase));
            }
        }
        self.effects.push(Effect::SaveOperation(record.id()));
        self.state.queue.insert(position, record);
    }

    /// Puts an operation in `awaiting-approval`, without any approval that it had.
    pub fn await_approval(&mut self, mut record: OperationRecord) {
        let operation = &mut record.operation;
        operation.state = State::AwaitingApproval;
        operation.expires_at = Some(self.context.now + self.context.approval_lifetime);
        (operation.approved_by, operation.comment, operation.waiting_for) = (None, None, None);
        record.not_before = None;
        if record.operation.plan.complete {
            self.event(EventType::OperationAwaitingApproval, record.id(), TENANTRY);
        }
        self.effects.push(Effect::SaveOperation(record.id()));
        self.state.awaiting.push(record);
    }

    /// Has the operations from this position of the queue on, and all that await approval, derived again.
    pub fn derive_again_from(&mut self, position: usize, purpose: Purpose) {
        for record in self.state.queue.iter_mut().skip(position).chain(&mut self.state.awaiting) {
            record.needs_plan = record.needs_plan.max(Some(purpose));
        }
    }

    /// The id of the first of the candidates that has this target, or else that of a new version.
    pub fn version_of(&mut self, target: Target, candidates: impl IntoIterator<Item = Option<Uuid>>) -> Uuid {
        let mut known = candidates.into_iter().filter_map(|id| self.state.version(id));
        if let Some(version) = known.find(|version| *version.target == target) {
            return version.id;
        }
        let id = self.state.next_version_id;
        self.state.next_version_id = Uuid::from_u128(id.as_u128().wrapping_add(1));
        let version = Version { id, target: Arc::new(target), revision: None, author: None, is_written: false };
        self.state.versions.insert(id, version);
        self.effects.push(Effect::SaveTarget(id));
        id
    }

    /// The same target with the members and the ticket of `source`.
    pub fn with_members_of(&self, target: &Target, source: TenantSpec) -> Target {
        let mut spec = TenantSpec { members: source.members, ticket: source.ticket, ..target.spec.clone() };
        for namespace in source.namespaces {
            let key = NamespaceKey::of(&namespace);
            if let Some(own) = spec.namespaces.iter_mut().find(|own| key.names(own)) {
                own.members = namespace.members;
            }
        }
        planner::with_members(target, self.state.owner, spec)
    }
}
