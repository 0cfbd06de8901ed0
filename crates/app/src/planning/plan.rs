//! Answers the lifecycle's request for a plan.

use std::collections::BTreeSet;

use chrono::Utc;
use domain::{
    ApprovalCode, Change, ClusterNamespace, Code, Field, Finding, Kind, Member, OperationKind, Plan, Problem,
    QUOTA_NAME, Target,
};
use lifecycle::{Evaluation, OperationRecord, PlanRequest, Purpose, TenantState};
use planner::approval::ApprovalRules;
use planner::{ObservedState, Obstacle};
use store::Tx;

use super::admission::Candidate;
use super::checks;
use super::observed::mirrored_state;
use super::reservations::targets_of;
use super::resolve::Resolution;
use crate::app::App;
use crate::error::Result;

impl App {
    pub(crate) async fn evaluate(
        &self,
        tx: &mut Tx,
        tenant: &TenantState,
        PlanRequest { operation, purpose, spec }: PlanRequest,
        is_dry_run: bool,
    ) -> Result<Evaluation> {
        let record = tenant.operation(operation).ok_or_else(|| Problem::not_found("operation", operation))?;
        let resolved = match spec {
            Some(spec) => Some(self.resolve(tx, spec.into(), Resolution::of(tenant, record), None).await?),
            None => None,
        };
        let target = resolved.as_ref().or(tenant.version_to_run(record).map(|version| &*version.target));
        let candidate = Candidate { tenant, record, target, purpose, is_dry_run };
        let mut plan = match purpose {
            Purpose::Approval => record.operation.plan.clone(),
            _ => self.plan(tx, &candidate).await?,
        };
        if purpose != Purpose::MembersChanged && !record.is_revocation() {
            self.admit(tx, &candidate, &mut plan).await?;
        }
        if let Some(target) = target.filter(|_| purpose != Purpose::Approval && !record.is_revocation()) {
            plan.warnings.extend(remarks(tenant, record, target, plan.needs_approval() || record.review));
        }
        Ok(Evaluation { target: resolved, plan })
    }

    async fn plan(&self, tx: &mut Tx, candidate: &Candidate<'_>) -> Result<Plan> {
        let Candidate { tenant, record, target, purpose, .. } = *candidate;
        let (kind, earlier) = (record.operation.kind, &record.operation.plan);
        let mut observed = mirrored_state(tx, tenant, target).await?;
        if let Some(target) = target.filter(|_| kind == OperationKind::Accept && purpose == Purpose::Submission) {
            planner::import::accept::inexpressible(target, &observed, &observed.drift(&tenant.name)).into_result()?;
        }
        look_ahead(&mut observed, tenant, record);
        let mut planned = match observed.plan(record.plan_mode(target)) {
            Ok(planned) => planned,
            // A revocation cancels nothing. The worker will meet the obstacle, if it is still there.
            Err(_) if purpose == Purpose::MembersChanged => {
                let digest = planner::digest(tenant.id(), kind, target, &earlier.changes);
                return Ok(Plan { digest, ..earlier.clone() });
            }
            Err(obstacles) => return Err(obstructed(&obstacles).into()),
        };
        keep_addon_plans(&mut planned.changes, earlier);
        if earlier.approval_codes.contains(&ApprovalCode::PlanChanged) {
            keep_workers_findings(&mut planned.changes, earlier);
        }
        if purpose != Purpose::MembersChanged {
            checks::adoptions(&planned, &observed)?;
            checks::deletion_protection(tenant, record, &planned)?;
            checks::fixed_fields(tenant.predecessor(record).map(|target| &**target), &observed, &planned)?;
        }
        let subject = target.or(tenant.predecessor(record).map(|target| &**target)).map(|target| &target.spec);
        if purpose == Purpose::Submission {
            let uses_opentofu = subject.is_some_and(|spec| spec.uses_opentofu());
            checks::opentofu(tx, &self.config, uses_opentofu, &observed, &planned).await?;
        }

        let rules = ApprovalRules {
            config: &self.config,
            observed: &observed,
            planned: &planned,
            kind,
            privileged: record.caller.is_admin(),
            repairs_drift: subject.is_some_and(|spec| spec.repairs_drift()),
            now: Utc::now(),
        };
        let mut plan = Plan {
            digest: planner::digest(tenant.id(), kind, target, &planned.changes),
            complete: observed.unplanned(&planned).next().is_none(),
            warnings: observed.warnings(&tenant.name, &planned),
            growth: earlier.growth.clone(),
            ..Plan::default()
        };
        plan.add_reasons(rules.reasons(&planned.changes));
        Ok(Plan { changes: planned.changes, ..plan })
    }
}

/// Plans from where the operations ahead of this one will leave the tenant.
fn look_ahead(observed: &mut ObservedState, tenant: &TenantState, record: &OperationRecord) {
    let ahead = tenant.ahead_of(record);
    if ahead.iter().any(OperationRecord::delivers) {
        // Each counts, since one may remove an object that a later one makes anew.
        return targets_of(tenant, ahead).into_iter().for_each(|target| observed.assume(&target.wanted()));
    }
    for revocation in ahead.iter().filter(|other| other.is_revocation()) {
        let target = tenant.version_to_run(revocation).map(|version| &*version.target);
        observed.assume(&observed.wanted(revocation.plan_mode(target)));
    }
}

/// What `tofu` has planned for an add-on stands while the change to that add-on is the same.
fn keep_addon_plans(changes: &mut [Change], earlier: &Plan) {
    for change in changes.iter_mut().filter(|change| change.key.kind.is_addon()) {
        let is_same = |known: &&Change| known.action == change.action && known.fields == change.fields;
        if let Some(known) = earlier.change_to(&change.key).filter(is_same) {
            change.resources.clone_from(&known.resources);
        }
    }
}

/// The worker that sent an operation back read the live cluster, and the mirror may not show yet what it found.
fn keep_workers_findings(changes: &mut [Change], earlier: &Plan) {
    for change in changes {
        let Some(found) = earlier.change_to(&change.key).filter(|found| found.action == change.action) else {
            continue;
        };
        let is_in_found =
            |field: &Field| found.fields.iter().any(|it| it.path == field.path && it.after == field.after);
        let knows_more =
            (found.overwrites && !change.overwrites) || found.volume_claims.len() > change.volume_claims.len();
        if knows_more && change.fields.iter().all(is_in_found) {
            change.clone_from(found);
        }
    }
}

fn obstructed(obstacles: &[Obstacle]) -> Problem {
    let causes: Vec<_> = obstacles.iter().map(Obstacle::to_string).collect();
    Problem::new(Code::AlreadyExists, format!("{}.", causes.join(". ")))
}

/// What the plan's reader should know of the request as a whole.
fn remarks(tenant: &TenantState, record: &OperationRecord, after: &Target, needs_approval: bool) -> Vec<String> {
    let before = tenant.predecessor(record).map_or(after, |target| target);
    let (gained, mut warnings) = (members_beyond(after, before), Vec::new());
    if record.operation.kind == OperationKind::Rollback {
        warnings.push("A rollback restores settings only. Data that was deleted doesn't come back.".into());
        let regains = |Member { kind, name, role }: &Member| format!("The {kind} {name} gets the role {role} back.");
        warnings.extend(gained.iter().copied().map(regains));
    }
    let stays = |member: &Member| gained.iter().any(|it| it.identity() == member.identity());
    if needs_approval && !members_beyond(before, after).into_iter().all(stays) {
        warnings
            .push("The removal of members waits for the approval too. Sent by itself, it would run at once.".into());
    }
    if !record.caller.administers(&after.spec.members) {
        let subject = &record.caller.subject;
        warnings.push(format!("{subject} won't be an admin of this tenant, and so can't change it afterwards."));
    }
    for Finding { cluster, namespace, detail, .. } in &tenant.would_refuse {
        let place = ClusterNamespace { cluster: cluster.clone(), namespace: namespace.clone() };
        if after.objects.contains_key(&place.key_of(Kind::ResourceQuota, QUOTA_NAME)) {
            warnings.push(format!("In {namespace}, by the settings before this change: {detail}"));
        }
    }
    warnings
}

/// The members that one target has, in those roles, and the other hasn't.
fn members_beyond<'a>(one: &'a Target, other: &Target) -> BTreeSet<&'a Member> {
    let others: BTreeSet<_> = other.spec.all_members().collect();
    one.spec.all_members().filter(|member| !others.contains(member)).collect()
}
