//! What can happen to a tenant.

use std::time::Duration;

use domain::{Approval, Caller, Check, Failure, Inventory, Plan, Problem, RetainedVolume, Target, Timestamp};
use uuid::Uuid;

use crate::state::{OperationRecord, Version};

/// What a step needs to know besides the tenant.
#[derive(Clone, Copy, Debug)]
pub struct Context {
    pub now: Timestamp,
    /// How long an operation may await an approval.
    pub approval_lifetime: Duration,
}

#[derive(Debug)]
pub enum Command {
    /// A new operation. Its target is resolved already, unless it is a revocation or has none.
    Submit {
        record: Box<OperationRecord>,
        target: Option<Box<Target>>,
    },
    /// The answer to [`crate::Effect::Plan`].
    Planned {
        operation: Uuid,
        result: Result<Box<Evaluation>, Box<Problem>>,
    },
    Approve {
        operation: Uuid,
        approver: String,
        approval: Approval,
    },
    Reject {
        operation: Uuid,
        approver: String,
        comment: Option<String>,
    },
    Cancel {
        operation: Uuid,
        caller: Caller,
        comment: Option<String>,
    },
    /// Cancels the operations that have awaited an approval for too long.
    Expire,
    /// A worker has planned the add-ons of the operation whose plan had this digest.
    CompletePlan {
        operation: Uuid,
        digest: String,
        result: Result<Box<Plan>, Failure>,
    },
    /// A worker holds the tenant's lease, and takes the operation whose turn it is.
    Start,
    /// The active operation has to wait, and gives the lease up.
    Park {
        waiting_for: String,
        pause: Duration,
    },
    /// The active operation's run has ended. `ran` is the target that it was started with.
    Finish {
        ran: Option<Version>,
        outcome: Outcome,
        report: RunReport,
    },
    /// A worker has read the cluster, and found out which interrupted writes landed.
    RecoverWrites {
        inventory: Inventory,
    },
    /// Brings everything that is derived up to date.
    Settle,
}

/// An operation's plan, with all the reasons for an approval that were found.
#[derive(Debug)]
pub struct Evaluation {
    /// The target that the request's `spec` resolved to, if it had one.
    pub target: Option<Target>,
    pub plan: Plan,
}

#[derive(Debug)]
pub enum Outcome {
    Succeeded,
    Failed(Failure),
    /// The live cluster calls for this plan, which goes beyond the one that was queued.
    NeedsApproval(Box<Plan>),
}

/// What a run found on its way.
#[derive(Debug, Default)]
pub struct RunReport {
    pub checks: Vec<Check>,
    pub retained_volumes: Vec<RetainedVolume>,
    /// The plan that ran, where it differed from the one that was queued and needed no approval.
    pub plan: Option<Box<Plan>>,
}
