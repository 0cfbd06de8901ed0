//! Refresh, plan again, apply in stages, verify, record. Any step can be repeated, so recovery
//! is only another run.

use std::collections::BTreeSet;

use cluster::Error::{Conflict, NotFound, Refused};
use domain::*;
use futures::future::try_join_all;
use intake::{Outcome, Report, Run};
use planner::rules::ApprovalRules;
use planner::{ObservedState, Obstacle, PlanMode, Planned, Wave, checklist};

use crate::addons::Saved;
use crate::calls::{Calls, ReconcileError};
use crate::runs::Runs;
use crate::watch_cache::Awaited;
use crate::{engine, rehearsal};

/// How often a run plans again in place, when the cluster changes under it.
const REPLANS: u32 = 5;
/// After this many runs that can't reach a cluster, a release goes on without it.
const RELEASE_ATTEMPTS: i32 = 3;

pub struct Execution<'a> {
    pub run: &'a Run,
    pub calls: &'a Calls<'a>,
    /// The cluster that it keeps to, if it does.
    only: Option<&'a ClusterName>,
    pub observed: ObservedState,
    /// The inventory as the database has it.
    pub stored: Inventory,
    /// What it has written, and the watches have yet to confirm.
    pub awaited: Awaited,
    pub report: Report,
}

impl<'a> Execution<'a> {
    pub fn new(run: &'a Run, calls: &'a Calls<'a>, only: Option<&'a ClusterName>) -> Self {
        let mut stored = run.tenant.inventory.clone();
        stored.retain(|key, _| only.is_none_or(|cluster| key.cluster == *cluster));
        Self {
            run,
            calls,
            only,
            observed: ObservedState::new(run.owner, stored.clone()),
            stored,
            awaited: Awaited::new(),
            report: Report::default(),
        }
    }

    /// Attempts it until it has an outcome, or has to wait.
    pub async fn persist(&mut self) -> Result<Outcome, ReconcileError> {
        let (attempts, mut replans) = (self.run.record.attempts, 0);
        loop {
            match self.attempt().await {
                Err(ReconcileError::Cluster(_, Conflict(_) | NotFound(_))) if replans < REPLANS => replans += 1,
                Err(ReconcileError::Unknown(cluster)) if self.is_release() => self.abandon(&cluster),
                Err(ReconcileError::Cluster(cluster, error))
                    if self.is_release() && !matches!(error, Refused(_)) && attempts >= RELEASE_ATTEMPTS =>
                {
                    self.abandon(&cluster)
                }
                Err(error) => return error.failure().map(Outcome::Failed).ok_or(error),
                result => return result,
            }
        }
    }

    fn is_release(&self) -> bool {
        matches!(self.run.mode(), PlanMode::Release)
    }

    fn abandon(&mut self, cluster: &ClusterName) {
        self.observed.inventory.retain(|key, _| key.cluster != *cluster);
        let plan = self.report.plan.get_or_insert_with(|| self.run.record.operation.plan.clone());
        plan.warnings.push(format!(
            "The cluster {cluster} couldn't be reached. If it still exists, Tenantry's labels stay there."
        ));
    }

    pub fn plan_so_far(&self) -> &Plan {
        self.report.plan.as_ref().unwrap_or(&self.run.record.operation.plan)
    }

    /// Stores it at once, for people to read while `tofu` runs and for a later run to keep to.
    pub async fn amend(&mut self, plan: Plan) -> Result<(), store::Error> {
        self.calls.worker.intake.store.amend_plan(self.run.lease, self.report.plan.insert(plan)).await
    }

    async fn attempt(&mut self) -> Result<Outcome, ReconcileError> {
        let run = self.run;
        self.report.checks.clear();
        self.awaited.clear();
        self.calls.refresh(&mut self.observed, run.mode()).await?;
        let now = chrono::Utc::now();
        let is_paused =
            |key: &&ObjectKey| key.place().is_some_and(|place| self.observed.paused_until(&place, now).is_some());
        // The mirror may have seen a hot fix before the pause that came with it, so the live namespace has the last word.
        let unpaused = run.only.as_ref().map(|keys| keys.iter().filter(|key| !is_paused(key)).cloned().collect());
        let mode = unpaused.as_ref().map_or(run.mode(), |keys| PlanMode::Repair(Some(keys)));
        let runs = Runs::new(self.calls, Some(&run.record));
        self.warn_of_unrecorded(&runs).await?;
        let mut saved = Saved::examine(&runs, &mut self.observed, mode).await?;
        let mut planned = self.observed.plan(mode).map_err(|obstacles| obstructed(&obstacles))?;
        saved.complete(&mut planned);
        if let Some(plan) = self.exceeds_clearance(&planned).await? {
            return Ok(Outcome::NeedsApproval(plan));
        }
        let delegates = run.tenant.target().spec.uses_opentofu();

        let (bindings, fences) = self.to_verify(&planned).into_iter().partition(|key| key.kind == Kind::RoleBinding);
        for wave in Wave::ALL {
            match wave {
                Wave::Place if delegates && matches!(mode, PlanMode::Deliver(_) | PlanMode::Repair(_)) => {
                    self.delegate(&runs, &planned).await?
                }
                Wave::Place => self.foresee(&planned).await?,
                Wave::Addons => self.deliver_addons(&runs, &mut saved, &planned).await?,
                Wave::RemoveAddons => self.remove_addons(&runs, &mut saved, &planned).await?,
                _ => {}
            }
            self.apply(self.observed.steps(&planned, wave), wave).await?;
            let checks = match wave {
                Wave::Revoke if run.record.revokes => vec![self.confirm_revocation(&planned).await?],
                Wave::Fence => {
                    let read = self.calls.verify(&mut self.observed, &fences, &mut self.awaited).await?;
                    read.into_iter().chain(self.calls.try_pods(&planned.wanted, &fences).await?).collect()
                }
                Wave::Open => {
                    let read = self.calls.verify(&mut self.observed, &bindings, &mut self.awaited).await?;
                    read.into_iter().chain(self.calls.try_access(&planned.wanted, &bindings).await?).collect()
                }
                Wave::RemoveNamespaces => self.await_removal(&planned).await?,
                _ => continue,
            };
            self.report.checks.extend(checks);
            if let Some(failed) = self.report.checks.iter().find(|check| !check.passed) {
                return Ok(Outcome::Failed(Failure::new("check-failed", &failed.detail)));
            }
        }
        if delegates && run.record.operation.kind.ends_tenant() {
            engine::remove_states(&runs, run.tenant.id).await?;
        }
        self.report.outdates_states = delegates && run.record.operation.kind != OperationKind::Create;
        self.wrap_up().await?;
        Ok(Outcome::Succeeded)
    }

    /// The new plan, if it must be approved before anything is written.
    async fn exceeds_clearance(&mut self, planned: &Planned<'_>) -> Result<Option<Plan>, ReconcileError> {
        let Run { record, tenant, .. } = self.run;
        let judge = ApprovalRules {
            config: &self.calls.worker.intake.config,
            observed: &self.observed,
            planned,
            kind: record.operation.kind,
            privileged: record.privileged,
            repairs_drift: tenant.target().spec.repairs_drift(),
            now: chrono::Utc::now(),
        };
        let cleared = self.plan_so_far();
        let beyond = judge.beyond(cleared);
        if beyond.is_empty() && cleared.complete {
            return Ok(None);
        }
        intake::check_casualties(tenant, &planned.changes).map_err(ReconcileError::Failed)?;
        let reasons = judge.reasons(beyond.iter().copied());
        if record.operation.approved_by.is_none() && reasons.is_empty() {
            self.amend(judge.replanned(cleared, tenant.id, self.run.target(), reasons)).await?;
            return Ok(None);
        }
        let moved = beyond.first().filter(|_| cleared.complete);
        let moved = moved.map(|change| format!("{} isn't as it was when the plan was cleared", change.key));
        Ok(Some(judge.replanned(cleared, tenant.id, self.run.target(), reasons.into_iter().chain(moved).collect())))
    }

    /// What this operation writes, in this run or an earlier one, and what no revision has been seen to deliver yet.
    fn to_verify(&self, planned: &Planned) -> BTreeSet<ObjectKey> {
        let changed = self.run.record.operation.plan.changes.iter().chain(&planned.changes).map(|change| &change.key);
        let applied = self.run.tenant.applied();
        let is_new = |key: &&ObjectKey| applied.and_then(|applied| applied.objects.get(key)) != planned.wanted.get(key);
        let keys: Vec<_> = match planned.mode {
            PlanMode::Deliver(_) => changed.chain(planned.wanted.keys().filter(is_new)).collect(),
            PlanMode::Repair(only) => changed.filter(|key| only.is_none_or(|only| only.contains(key))).collect(),
            _ => Vec::new(),
        };
        let keys = keys.into_iter().filter(|key| planned.wanted.contains_key(key) && !key.kind.is_addon());
        keys.flat_map(|key| checklist::default_account(key).into_iter().chain([key.clone()])).collect()
    }

    /// It starts from the applied revision too, so that a later run still knows who has to go.
    async fn confirm_revocation(&mut self, planned: &Planned<'_>) -> Result<Check, ReconcileError> {
        let tenant = &self.run.tenant;

        let mut leavers = checklist::leavers(
            written(&tenant.inventory).chain(tenant.applied().into_iter().flat_map(|applied| &applied.objects)),
            &planned.wanted,
        );
        for (place, who) in self.observed.namespaces().into_iter().zip(self.run.record.leaver.iter().cycle()) {
            let prefixes = tenant.target().inputs.clusters.get(&place.cluster).map(|cluster| cluster.prefixes.clone());
            leavers.entry(place).or_default().extend(prefixes.unwrap_or_default().subject(who));
        }
        leavers.retain(|place, _| self.only.is_none_or(|cluster| place.cluster == *cluster));
        let bindings = try_join_all(leavers.keys().map(|place| self.calls.list(place, Kind::RoleBinding))).await?;
        self.observed.live.extend(bindings.into_iter().flatten());
        Ok(checklist::revoked(&self.observed, &leavers))
    }

    /// Finalizers are never forced. A later run finds the namespace gone.
    async fn await_removal(&mut self, planned: &Planned<'_>) -> Result<Vec<Check>, ReconcileError> {
        let going = self
            .observed
            .namespaces()
            .into_iter()
            .map(|place| place.key())
            .find(|key| !planned.wanted.contains_key(key));
        if let Some(namespace) = going.and_then(|key| self.observed.ours(&key)) {
            return Err(ReconcileError::Waiting(checklist::holding(namespace)));
        }
        let deleted = self
            .run
            .record
            .operation
            .plan
            .changes
            .iter()
            .filter(|change| change.destroys() && change.key.kind == Kind::Namespace);
        let gone: Vec<_> = deleted.filter_map(|change| Some((change.key.clone(), change.uid.clone()?))).collect();
        self.unmirror(&gone).await?;
        let detail = format!("{} of {} gone", gone.len(), gone.len());
        Ok(gone.first().map(|_| Check { name: "namespace-removed".into(), passed: true, detail }).into_iter().collect())
    }

    async fn wrap_up(&mut self) -> Result<(), ReconcileError> {
        let Run { record, tenant, .. } = self.run;
        self.report.retained_volumes = self.calls.retained_volumes(&record.operation.plan).await?;
        let observes = |target: &Target| !target.withheld.is_empty();
        if let PlanMode::Deliver(target) = self.run.mode()
            && (observes(target) || tenant.applied().is_some_and(|applied| observes(applied)))
        {
            rehearsal::refresh(self.calls, tenant.id, target).await;
        }
        Ok(())
    }
}

pub fn obstructed(obstacles: &[Obstacle]) -> ReconcileError {
    let causes = obstacles.iter().map(Obstacle::to_string).collect::<Vec<_>>().join(". ");
    if obstacles.iter().all(|obstacle| matches!(obstacle, Obstacle::Terminating(_))) {
        return ReconcileError::Waiting(causes);
    }
    ReconcileError::Failed(Failure::new(Code::AlreadyExists, causes))
}
