//! Deriving an operation's target and plan again, after something ahead of it has changed.

use domain::{
    ApprovalCode, ApprovalReason, Change, Code, EventType, Failure, FailureCode, Kind, OperationKind, Plan, Problem,
    State, TENANTRY, Target, items,
};
use serde_json::Value;
use uuid::Uuid;

use super::transition::Transition;
use crate::command::Evaluation;
use crate::effect::{Effect, PlanRequest};
use crate::state::{OperationRecord, Purpose};

impl Transition {
    /// Derives the operations that need it in the order of their turns, up to the first that needs a new plan.
    pub fn next_plan_request(&mut self) -> Option<PlanRequest> {
        loop {
            let record = self.state.open_operations().find(|record| record.needs_plan.is_some())?;
            let (operation, purpose) = (record.id(), record.needs_plan?);
            if purpose >= Purpose::Approval {
                return Some(PlanRequest { operation, purpose, spec: None });
            }
            let before = self.state.predecessor(record);
            let is_queued = record.operation.state.is_under_way();
            if before.is_none() && (record.is_revocation() || (is_queued && record.operation.kind.ends_tenant())) {
                self.end_if_never_created(operation);
                continue;
            }
            let spec = match record.remaining_intent().apply(before.map(|target| &target.spec)) {
                Ok(spec) => spec,
                Err(why) => {
                    self.give_up(operation, FailureCode::Superseded, &why);
                    continue;
                }
            };
            // Only revocations get ahead of an operation that has started. Its plan is partly done, and stays.
            let keeps_plan = record.is_revocation() || record.operation.state == State::Running;
            if purpose == Purpose::Rebase && !keeps_plan {
                return Some(PlanRequest { operation, purpose, spec });
            }
            let source = if record.is_revocation() { before } else { self.state.target(record.target_id) };
            if let Some(target) = source.zip(spec).map(|(source, spec)| self.with_members_of(source, spec)) {
                self.retarget(operation, target);
            }
            if !keeps_plan {
                return Some(PlanRequest { operation, purpose, spec: None });
            }
            self.state.operation_mut(operation)?.needs_plan = None;
        }
    }

    /// Once the tenant's creation has left the queue with nothing written, a revocation, a deletion or a release has
    /// nothing left to do. While it is queued, a revocation that is ahead of it has no target to derive.
    fn end_if_never_created(&mut self, id: Uuid) {
        if let Some(record) = self.state.operation_mut(id) {
            record.needs_plan = None;
        }
        if self.state.queue.iter().all(|record| record.operation.kind != OperationKind::Create)
            && let Some(mut record) = self.take(id)
        {
            self.revoke_lease_on(id);
            if record.is_revocation() {
                self.add_to_base(&mut record);
                self.end(record, State::Succeeded, TENANTRY, None);
            } else {
                self.end_tenant(record);
            }
        }
    }

    /// A target that is the same as before keeps its version, so that `revision` changes only when `spec` does.
    fn retarget(&mut self, id: Uuid, target: Target) {
        let state = &self.state;
        let Some(record) = state.operation(id) else { return };
        let earlier = state.ahead_of(record).iter().map(|other| other.target_id).chain([state.base_id]);
        let highest = earlier.filter_map(|id| state.version(id)?.revision).max().max(state.applied_revision);
        let is_in_order =
            |id: &Uuid| state.versions.get(id).is_some_and(|it| it.revision.is_none() || it.revision > highest);
        let candidates =
            [state.predecessor_id(record), record.target_id.filter(is_in_order), state.spec_id.filter(is_in_order)];
        let target_id = Some(self.version_of(target, candidates));
        if let Some(record) = self.state.operation_mut(id).filter(|record| record.target_id != target_id) {
            (record.target_id, record.operation.revision) = (target_id, None);
            self.effects.extend([Effect::SaveOperation(id), Effect::UpdateReservations]);
        }
    }

    /// Takes an operation's new plan. An approval stands while that stays within the approved one.
    pub fn replan(&mut self, id: Uuid, purpose: Purpose, result: Result<Evaluation, Problem>) {
        let Evaluation { target, mut plan } = match result {
            Ok(evaluation) => evaluation,
            Err(refusal) => return self.give_up(id, failure_code(refusal.code), &refusal.detail),
        };
        if let Some(target) = target {
            self.retarget(id, target);
        }
        let position = self.state.queue.iter().position(|record| record.id() == id);
        let Some(record) = self.state.operation_mut(id) else { return };
        let goes_back = position.is_some() && !may_stay_queued(record, &mut plan);
        let old = &record.operation.plan;
        // Policies and shares are judged again only for a queued operation whose predecessor changed.
        let was_judged = position.is_some() && purpose == Purpose::Rebase;
        let still_holds = |reason: &ApprovalReason| match reason.code {
            ApprovalCode::Policy | ApprovalCode::PoolShare => !was_judged,
            code => !code.follows_from_changes(),
        };
        plan.add_reasons(old.reasons().filter(still_holds));
        if position.is_none() && !plan.needs_approval() {
            // Only an approver lets a request go on that once needed an approval.
            plan.add_reasons(old.reasons());
        }
        if plan.digest == old.digest && plan.reasons().any(|reason| !old.covers(&reason)) {
            plan.digest = planner::digest_with_reasons(&plan);
        }
        let has_changed = plan.digest != old.digest;
        record.operation.plan = plan;
        self.effects.push(Effect::SaveOperation(id));
        match position.filter(|_| goes_back) {
            Some(position) => self.send_back(position),
            None if has_changed => self.event(EventType::OperationReplanned, id, TENANTRY),
            None => {}
        }
    }

    fn give_up(&mut self, id: Uuid, code: FailureCode, why: &str) {
        let failure = Failure::new(code, format!("It can't run since the operations ahead of it changed. {why}"));
        self.stop(id, State::Cancelled, TENANTRY, Some(failure));
    }
}

/// If the plan goes beyond an approval, this adds that as a reason.
fn may_stay_queued(record: &OperationRecord, plan: &mut Plan) -> bool {
    if record.operation.approved_by.is_none() {
        return !plan.needs_approval();
    }
    let approved = &record.operation.plan;
    let beyond = plan.changes.iter().find(|change| !is_approved(change, approved));
    if let Some(detail) = beyond.map(|change| format!("{} isn't as it was when the plan was approved", change.key)) {
        plan.add_reasons([ApprovalReason::new(ApprovalCode::PlanChanged, detail)]);
        return false;
    }
    plan.reasons().all(|reason| approved.covers(&reason))
}

/// A binding's subjects change with every revocation, so only those that it gains are compared.
fn is_approved(change: &Change, approved: &Plan) -> bool {
    let approved = approved.change_to(&change.key);
    if change.key.kind == Kind::RoleBinding && !change.adopts {
        return gained_subjects(change)
            .all(|subject| approved.into_iter().flat_map(gained_subjects).any(|it| it == subject));
    }
    approved.is_some_and(|approved| change.is_within(approved))
}

fn gained_subjects(change: &Change) -> impl Iterator<Item = &Value> {
    let subjects = change.fields.iter().filter(|field| field.path == "/subjects");
    subjects.flat_map(|field| items(&field.after).iter().filter(|subject| !items(&field.before).contains(subject)))
}

fn failure_code(refusal: Code) -> FailureCode {
    match refusal {
        Code::CapacityExceeded => FailureCode::CapacityExceeded,
        Code::PolicyDenied => FailureCode::PolicyDenied,
        Code::DeletionProtected => FailureCode::DeletionProtected,
        Code::AlreadyExists => FailureCode::AlreadyExists,
        _ => FailureCode::Superseded,
    }
}
