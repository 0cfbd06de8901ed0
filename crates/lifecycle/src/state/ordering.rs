//! What is ahead of an operation, and whose turn it is.

use std::sync::Arc;

use domain::{OperationKind, Target, TenantSpec};
use uuid::Uuid;

use super::record::OperationRecord;
use super::tenant::{TenantState, Version};

impl TenantState {
    /// The queued and running operations that come before this one. For one that isn't queued, that is all of them. A new
    /// revocation comes only after the other revocations.
    pub fn ahead_of(&self, record: &OperationRecord) -> &[OperationRecord] {
        let is_behind =
            |other: &OperationRecord| other.id() == record.id() || (record.is_revocation() && !other.is_revocation());
        &self.queue[..self.queue.iter().position(is_behind).unwrap_or(self.queue.len())]
    }

    /// The version that this operation's intent is applied to.
    pub fn predecessor_id(&self, record: &OperationRecord) -> Option<Uuid> {
        self.version_after(self.ahead_of(record))
    }

    pub fn predecessor(&self, record: &OperationRecord) -> Option<&Arc<Target>> {
        self.target(self.predecessor_id(record))
    }

    /// The version that the whole queue leads to. There is none until the tenant's creation is queued.
    pub fn tip_id(&self) -> Option<Uuid> {
        self.version_after(&self.queue)
    }

    pub fn tip(&self) -> Option<&Arc<Target>> {
        self.target(self.tip_id())
    }

    /// The specs that the tenant goes through, from the base to the end of the queue.
    pub fn specs_in_turn(&self) -> Vec<&TenantSpec> {
        let ids = [self.base_id].into_iter().chain(self.queue.iter().map(|record| record.target_id));
        ids.filter_map(|id| Some(&self.target(id)?.spec)).collect()
    }

    /// The version that an operation is planned and run with. A revocation that is ahead of the tenant's creation has none
    /// of its own, and goes by what that creation is to deliver.
    pub fn version_to_run(&self, record: &OperationRecord) -> Option<&Version> {
        self.version(record.target_id.or(self.tip_id().filter(|_| record.is_revocation())))
    }

    fn version_after(&self, operations: &[OperationRecord]) -> Option<Uuid> {
        operations.iter().rev().find_map(|record| record.target_id).or(self.base_id)
    }

    /// The operations that may run next. Revocations can run in any order, so one that waits for a cluster holds up no
    /// other.
    pub(crate) fn runnable(&self) -> impl Iterator<Item = &OperationRecord> {
        self.queue.iter().take(1).chain(self.queue.iter().skip(1).take_while(|record| record.is_revocation()))
    }

    /// Whether deletion protection forbids this operation to destroy anything.
    pub fn is_protected_from(&self, record: &OperationRecord) -> bool {
        let Some(delivered) = self.delivered() else { return false };
        let ahead = self.ahead_of(record);
        let will_be_protected = self.predecessor(record).is_some_and(|target| target.spec.is_protected());
        // Lifting the protection takes a label off in the cluster. A release can't wait for that where the cluster is gone.
        let is_lifted = record.operation.kind == OperationKind::Release
            && !will_be_protected
            && (ahead.is_empty() || ahead.iter().any(|other| other.operation.waiting_for.is_some()));
        (delivered.spec.is_protected() && !is_lifted) || (will_be_protected && !ahead.is_empty())
    }
}
