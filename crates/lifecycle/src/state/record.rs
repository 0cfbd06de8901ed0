use std::collections::BTreeMap;

use domain::{Caller, Operation, Plan, State, Target, TenantName, Timestamp};
use planner::PlanMode;
use planner::Revocation;
use uuid::Uuid;

use crate::intent::Intent;

/// An operation, with what only Tenantry needs to know of it.
#[derive(Clone, Debug)]
pub struct OperationRecord {
    pub operation: Operation,
    pub intent: Intent,
    /// The revocations that were accepted while it was open, by their operations' ids. They are kept beside the intent
    /// because one can still be cancelled.
    pub revocations: BTreeMap<Uuid, Revocation>,
    /// The version that its intent makes of what is ahead of it. A repair, a deletion and a release have none.
    pub target_id: Option<Uuid>,
    /// Who asked, with the groups and roles that they had then.
    pub caller: Caller,
    /// It needs an approval whatever the rules say.
    pub review: bool,
    /// The reason to grant it although it doesn't fit.
    pub overbook: Option<String>,
    pub traceparent: Option<String>,
    /// Whether one of its writes is known to have landed.
    pub has_written: bool,
    /// How often it has been started.
    pub attempts: i32,
    /// The end of its pause before the next attempt.
    pub not_before: Option<Timestamp>,
    /// Why it has to be planned before the transaction ends. This is never stored.
    pub needs_plan: Option<Purpose>,
}

/// Why an operation is planned, which decides what is judged. A later variant judges more.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Purpose {
    /// A revocation changed its members. Only the plan is made again.
    MembersChanged,
    /// An operation ahead of it was added, or didn't do what it was planned to.
    Rebase,
    /// Its plan stays, and policies and capacity are judged again.
    Approval,
    Submission,
}

impl OperationRecord {
    pub fn new(id: Uuid, tenant: TenantName, caller: Caller, intent: Intent, now: Timestamp) -> Self {
        let operation = Operation {
            id,
            tenant,
            kind: intent.kind(),
            state: State::Planned,
            requested_by: caller.subject.clone(),
            via: caller.via.clone(),
            approved_by: None,
            comment: None,
            ticket: None,
            revision: None,
            plan: Plan::default(),
            stage: None,
            waiting_for: None,
            checks: Vec::new(),
            retained_volumes: Vec::new(),
            error: None,
            created_at: now,
            expires_at: None,
            finished_at: None,
        };
        Self {
            operation,
            intent,
            revocations: BTreeMap::new(),
            target_id: None,
            caller,
            review: false,
            overbook: None,
            traceparent: None,
            has_written: false,
            attempts: 0,
            not_before: None,
            needs_plan: None,
        }
    }

    pub fn id(&self) -> Uuid {
        self.operation.id
    }

    pub fn is_revocation(&self) -> bool {
        self.intent.revocation().is_some()
    }

    /// Whether its run makes the cluster hold its whole target.
    pub fn delivers(&self) -> bool {
        self.target_id.is_some() && !self.is_revocation()
    }

    /// The intent, without the members who have been revoked since it was submitted.
    pub fn remaining_intent(&self) -> Intent {
        self.intent_without(|_| true)
    }

    pub(crate) fn intent_without(&self, counts: impl Fn(Uuid) -> bool) -> Intent {
        let mut intent = self.intent.clone();
        for (_, revocation) in self.revocations.iter().filter(|(id, _)| counts(**id)) {
            intent.subtract(revocation);
        }
        intent
    }

    /// How the planner is to treat this operation and its target.
    pub fn plan_mode<'a>(&'a self, target: Option<&'a Target>) -> PlanMode<'a> {
        match (&self.intent, target) {
            (Intent::Revoke { revocation, .. }, Some(target)) => PlanMode::Revoke(revocation, target),
            (Intent::Delete, _) => PlanMode::Delete,
            (Intent::Release, _) => PlanMode::Release,
            (Intent::Repair { only }, _) => PlanMode::Repair(only.as_ref()),
            (_, Some(target)) => PlanMode::Deliver(target),
            // A revocation has no target while the tenant's creation awaits approval, and then has nothing to write.
            (_, None) => PlanMode::Repair(None),
        }
    }

    /// The intent that a retry submits, and whether it needs an approval whatever the rules say.
    pub fn to_retry(&self) -> (Intent, bool) {
        (self.remaining_intent(), self.review || self.operation.state == State::Rejected)
    }
}
