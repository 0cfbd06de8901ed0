//! From a target to a plan, its warnings, and the reasons why it needs an approval or can't run at all.

use std::collections::BTreeSet;

use chrono::Utc;
use domain::*;
use planner::rules::ApprovalRules;
use planner::{ObservedState, Obstacle, PlanMode, Planned};
use store::{OperationRecord, TenantState, Tx};

use crate::submit::Submission;
use crate::wish::{REVIEW, Wish};
use crate::{Intake, Result, line, refuse};

impl Intake {
    /// Makes the plan, reserves what it needs, and notes why it needs an approval, or refuses it.
    pub(crate) async fn assess(
        &self,
        tx: &mut Tx,
        submission: &mut Submission<'_>,
        wish: &Wish,
        only: Option<&BTreeSet<ObjectKey>>,
    ) -> Result<()> {
        let Submission { tenant, record, .. } = submission;
        let (kind, target) = (wish.kind, tenant.target_of(record).cloned());
        check_turn(tenant, record)?;
        let mut observed = self.observed(tx, tenant, target.as_deref()).await?;
        if let Some(target) = target.as_ref().filter(|_| kind == OperationKind::Accept) {
            planner::accept::inexpressible(target, &observed, &observed.drift(&tenant.name)).into_result()?;
        }
        look_ahead(&mut observed, tenant);
        let planned = observed.plan(crate::run::mode(record, target.as_deref(), only)).map_err(obstructed)?;
        check_adoptions(&planned, &observed)?;
        check_protection(tenant, kind, &planned)?;
        self.check_engines(tx, tenant, &observed, &planned).await?;

        let repairs_drift = target.as_ref().unwrap_or(tenant.target()).spec.repairs_drift();
        let judge = ApprovalRules {
            config: &self.config,
            observed: &observed,
            planned: &planned,
            kind,
            privileged: record.privileged,
            repairs_drift,
            now: Utc::now(),
        };
        record.operation.plan = Plan {
            digest: planner::digest(tenant.id, kind, target.as_deref(), &planned.changes),
            complete: observed.unplanned(&planned).next().is_none(),
            approval_reasons: if tenant.revision == 0 && kind.ends_tenant() {
                Vec::new()
            } else {
                judge.reasons(&planned.changes)
            },
            warnings: observed.warnings(&tenant.name, &planned),
            changes: planned.changes.clone(),
            growth: Vec::new(),
        };
        if let Some(revocation) = &wish.revocation {
            observed.assume(&planned.wanted);
            return self.revoke_from_waiting(tx, submission, revocation, &observed).await;
        }
        self.supersede(tx, submission).await?;
        self.reserve(tx, submission).await?;
        submission.record.operation.plan.approval_reasons.extend(wish.review.then(|| REVIEW.into()));
        submission.remark();
        Ok(())
    }

    /// Cancels the operation that awaits approval. Tenantry's own repairs leave a person's request be.
    async fn supersede(
        &self,
        tx: &mut Tx,
        Submission { tenant, record, caller, .. }: &mut Submission<'_>,
    ) -> Result<()> {
        let waits = |other: &mut OperationRecord| other.operation.state == State::AwaitingApproval && !record.automatic;
        for old in tenant.unfinished.extract_if(.., waits).collect::<Vec<_>>() {
            record
                .operation
                .plan
                .warnings
                .push(format!("This cancels the operation {}, which awaits approval.", old.operation.id));
            let cause =
                Failure::new("superseded", format!("The later operation {} took its place.", record.operation.id));
            line::end(tx, old, State::Cancelled, &caller.subject, Some(cause)).await?;
        }
        Ok(())
    }
}

impl Submission<'_> {
    /// Adds what the plan's reader should know of the request as a whole.
    fn remark(&mut self) {
        let (before, after) = (self.tenant.target(), self.tenant.target_of(&self.record));
        let Operation { plan, kind, .. } = &mut self.record.operation;

        let Some(after) = after else { return };
        if *kind == OperationKind::Rollback {
            plan.warnings.push("A rollback restores settings only. Data that was deleted doesn't come back.".into());
            let regains =
                |Member { kind, name, role }: &Member| format!("The {kind} {name} gets the role {role} back.");
            plan.warnings.extend(members_beyond(after, before).into_iter().map(regains));
        }
        if !plan.approval_reasons.is_empty() && !members_beyond(before, after).is_empty() {
            plan.warnings.push(
                "The removal of members waits for the approval too. Sent by itself, it would run at once.".into(),
            );
        }
        if !self.caller.administers(&after.spec) {
            plan.warnings.push(format!(
                "{} won't be an admin of this tenant, and so can't change it afterwards.",
                self.caller.subject
            ));
        }
        for Finding { cluster, namespace, detail, .. } in &self.tenant.would_refuse {
            let quota = ClusterNamespace { cluster: cluster.clone(), namespace: namespace.clone() }
                .key_of(Kind::ResourceQuota, QUOTA_NAME);
            if after.objects.contains_key(&quota) {
                plan.warnings.push(format!("In {namespace}, by the settings before this change: {detail}"));
            }
        }
    }
}

/// The members that one target has, in those roles, and the other hasn't.
fn members_beyond<'a>(one: &'a Target, other: &Target) -> BTreeSet<&'a Member> {
    let others: BTreeSet<_> = other.spec.all_members().collect();
    one.spec.all_members().filter(|member| !others.contains(member)).collect()
}

/// Plans from where the operations that are under way will leave the tenant.
fn look_ahead(observed: &mut ObservedState, tenant: &TenantState) {
    if tenant.under_way().any(|record| record.target_id.is_some() && !record.revokes) {
        observed.assume(&tenant.target().wanted());
    } else if tenant.under_way().any(|record| record.revokes) {
        observed.assume(&observed.wanted(PlanMode::Revoke(tenant.target())));
    }
}

fn check_turn(tenant: &TenantState, record: &OperationRecord) -> Result<()> {
    let blocks = |kind| kind == OperationKind::Release || (kind == OperationKind::Delete && !record.revokes);
    let needs_rest = record.automatic || record.operation.kind == OperationKind::Accept;
    match tenant.under_way().map(|other| &other.operation).find(|other| needs_rest || blocks(other.kind)) {
        Some(other) => {
            refuse(Code::Conflict, format!("The {} {} is under way. Wait for it, or cancel it.", other.kind, other.id))
        }
        None => Ok(()),
    }
}

fn obstructed(obstacles: Vec<Obstacle>) -> Problem {
    let causes: Vec<_> = obstacles.iter().map(Obstacle::to_string).collect();
    Problem::new(Code::AlreadyExists, format!("{}.", causes.join(". ")))
}

fn check_adoptions(planned: &Planned, observed: &ObservedState) -> Result<()> {
    let PlanMode::Deliver(target) = planned.mode else { return Ok(()) };
    let mut faults = Faults::default();
    for (index, (spec, grant)) in target.spec.namespaces.iter().zip(&target.grants).enumerate() {
        let key = grant.place.key();
        if spec.adopt == Some(true) && !observed.live.contains_key(&key) && !observed.inventory.contains_key(&key) {
            faults.add(format!("/namespaces/{index}/adopt"), format!("there is no namespace `{}` to adopt", spec.name));
        }
    }
    Ok(faults.into_result()?)
}

pub(crate) fn is_protected(tenant: &TenantState, kind: OperationKind) -> bool {
    let (applied, newest) =
        (tenant.applied().map(|applied| applied.spec.is_protected()), tenant.target().spec.is_protected());
    // Lifting the protection takes a label off in the cluster. A release can't wait for that where the cluster is gone.
    let is_lifted = kind == OperationKind::Release
        && !newest
        && tenant.under_way().all(|other| other.operation.waiting_for.is_some());
    applied.is_some_and(|applied| (applied && !is_lifted) || (newest && tenant.under_way().next().is_some()))
}

fn check_protection(tenant: &TenantState, kind: OperationKind, planned: &Planned) -> Result<()> {
    // An add-on that never came to be whole would otherwise fail the very change that lifts the protection.
    let is_stillborn = |key: &ObjectKey| {
        let written = tenant.inventory.get(key).and_then(|entry| entry.body.as_ref());
        written.and_then(Unfinished::of).is_some() && tenant.applied().is_none_or(|it| !it.addons.contains_key(key))
    };
    let what = match planned.changes.iter().find(|change| change.destroys() && !is_stillborn(&change.key)) {
        _ if kind.ends_tenant() => format!("{kind} the tenant"),
        Some(change) => format!("delete {}", change.key),
        None => return Ok(()),
    };
    if is_protected(tenant, kind) {
        let detail = format!("This would {what}. First set `deletionProtection: false`, in a change of its own.");
        return refuse(Code::DeletionProtected, detail);
    }
    Ok(())
}
