//! What the caller has to do after a step, all in one transaction, besides storing the tenant's own fields.

use std::time::Duration;

use domain::{EventType, TenantSpec};
use uuid::Uuid;

use crate::state::{OperationRecord, Purpose};

#[derive(Debug)]
pub enum Effect {
    /// Plan and judge an operation, and answer with [`crate::Command::Planned`]. It is always a step's last effect.
    Plan(Box<PlanRequest>),
    /// Store the version with this id.
    SaveTarget(Uuid),
    /// Store the number and the author of the version with this id.
    SaveRevision(Uuid),
    /// Remove a revision that will never be written. Its number isn't used again.
    WithdrawRevision(i32),
    /// Store this open operation as the last step leaves it.
    SaveOperation(Uuid),
    /// Store this operation's `state`, `attempts` and `not_before`, which are all that a start changes.
    SaveStart(Uuid),
    /// Store this operation, which has left the tenant's state.
    EndOperation(Box<OperationRecord>),
    /// Add an event about an operation to the audit trail.
    Event {
        event: EventType,
        operation: Uuid,
        actor: String,
    },
    /// Hold exactly the names, hosts and capacity that the inventory and the open operations call for.
    UpdateReservations,
    /// Take the tenant's lease from the worker that holds it.
    RevokeLease,
    /// Have a worker send [`crate::Command::Start`] after this time.
    Run(Duration),
    /// Have a worker send [`crate::Command::CompletePlan`].
    CompletePlan,
    /// Have a worker send [`crate::Command::RecoverWrites`].
    RecoverWrites,
    CheckDrift,
    /// The tenant has nothing in any cluster, and nothing on its way.
    RemoveTenant,
}

#[derive(Debug)]
pub struct PlanRequest {
    pub operation: Uuid,
    pub purpose: Purpose,
    /// The spec to resolve into a new target. Without it, the operation's target stays as it is.
    pub spec: Option<TenantSpec>,
}
