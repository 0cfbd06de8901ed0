use domain::{Phase, State};
use uuid::Uuid;

use super::record::OperationRecord;
use super::tenant::{Condition, TenantState};

impl TenantState {
    /// Operations that await approval don't count, except for a creation.
    pub fn phase(&self) -> Phase {
        let is_new = self.delivered_id.is_none();
        if self.queue.iter().any(|record| record.operation.kind.ends_tenant()) {
            Phase::Deleting
        } else if is_new && self.queue.iter().any(|record| record.operation.state == State::Running) {
            Phase::Provisioning
        } else if is_new && (!self.queue.is_empty() || self.base_id.is_none()) {
            Phase::Pending
        } else if !self.queue.is_empty() {
            Phase::Updating
        } else if self.is_base_delivered() {
            Phase::Ready
        } else {
            Phase::Failed
        }
    }

    pub(crate) fn is_base_delivered(&self) -> bool {
        self.delivered_id == self.base_id && self.condition == Condition::default()
    }

    /// The newest operation that awaits approval, or else the last in the queue.
    pub fn pending_operation(&self) -> Option<Uuid> {
        self.awaiting.last().or(self.queue.last()).map(OperationRecord::id)
    }
}
