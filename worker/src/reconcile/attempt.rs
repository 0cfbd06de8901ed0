//! Refresh, plan again, apply in stages, verify, record. Any step can be repeated, so recovery
//! is only another run.

use std::collections::BTreeSet;

use app::Run;
use cluster::Error::{Conflict, NotFound, Refused};
use domain::{
    ApprovalCode, ApprovalReason, Check, ClusterName, Failure, FailureCode, Kind, ObjectKey, OperationKind, Plan,
    Target, TenantSpec,
};
use futures::future::try_join_all;
use lifecycle::Outcome;
use planner::Revocation;
use planner::{PlanMode, Planned, Wave, verify};

use super::enforcement;
use super::error::ReconcileError;
use super::execution::{Execution, approval_rules};
use crate::addons::SavedPlans;
use crate::opentofu::{TofuRuns, remove_states};

/// How often a run plans again in place, when the cluster changes under it.
const REPLANS: u32 = 5;
/// After this many runs that can't reach a cluster, a release goes on without it.
const RELEASE_ATTEMPTS: i32 = 3;

impl Execution<'_> {
    /// Attempts it until it has an outcome, or has to wait.
    pub async fn reconcile(&mut self) -> Result<Outcome, ReconcileError> {
        let (attempts, mut replans) = (self.run.record.attempts, 0);
        loop {
            match Box::pin(self.attempt()).await {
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
        let plan = self.report.plan.get_or_insert_with(|| Box::new(self.run.record.operation.plan.clone()));
        plan.warnings.push(format!(
            "The cluster {cluster} couldn't be reached. If it still exists, Tenantry's labels stay there."
        ));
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
        let only = if let PlanMode::Repair(only) = run.mode() { only } else { None };
        let unpaused = only.map(|keys| keys.iter().filter(|key| !is_paused(key)).cloned().collect());
        let mode = unpaused.as_ref().map_or(run.mode(), |keys| PlanMode::Repair(Some(keys)));
        let runs = TofuRuns::new(self.calls, Some(run));
        self.warn_of_unrecorded(&runs).await?;
        let mut saved = SavedPlans::examine(&runs, &mut self.observed, mode).await?;
        let mut planned = self.observed.plan(mode).map_err(|obstacles| ReconcileError::obstructed(&obstacles))?;
        saved.complete(&mut planned);
        if let Some(plan) = self.plan_needing_approval(&planned).await? {
            return Ok(Outcome::NeedsApproval(Box::new(plan)));
        }
        let delegates = run.spec_has(TenantSpec::uses_opentofu);

        let (bindings, fences) =
            self.objects_to_verify(&planned).await?.into_iter().partition(|key| key.kind == Kind::RoleBinding);
        for wave in Wave::ALL {
            match wave {
                Wave::Place if delegates && matches!(mode, PlanMode::Deliver(_) | PlanMode::Repair(_)) => {
                    self.delegate(&runs, &planned).await?
                }
                Wave::Place => self.record_intents(&planned).await?,
                Wave::Addons => self.deliver_addons(&runs, &mut saved, &planned).await?,
                Wave::RemoveAddons => self.remove_addons(&runs, &mut saved, &planned).await?,
                _ => {}
            }
            self.apply(self.observed.steps(&planned, wave), wave).await?;
            let checks = match wave {
                Wave::Revoke => match mode {
                    PlanMode::Revoke(revocation, target) => vec![self.confirm_revocation(revocation, target).await?],
                    _ => continue,
                },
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
                return Ok(Outcome::Failed(Failure::new(FailureCode::CheckFailed, &failed.detail)));
            }
        }
        if delegates && run.record.operation.kind.ends_tenant() {
            remove_states(&runs, run.tenant.id()).await?;
        }
        self.outdates_states = delegates && run.record.operation.kind != OperationKind::Create;
        self.wrap_up().await?;
        Ok(Outcome::Succeeded)
    }

    /// The new plan, if it must be approved before anything is written.
    async fn plan_needing_approval(&mut self, planned: &Planned<'_>) -> Result<Option<Plan>, ReconcileError> {
        let (run @ Run { record, tenant }, queued) = (self.run, self.plan_so_far());
        let rules = approval_rules(self.calls, run, &self.observed, planned);
        let beyond = rules.beyond(queued);
        if beyond.is_empty() && queued.complete {
            return Ok(None);
        }
        app::check_addon_protection(tenant, record, &planned.changes).map_err(ReconcileError::Failed)?;
        let mut reasons = rules.reasons(beyond.iter().copied());
        if record.operation.approved_by.is_none() && reasons.is_empty() {
            self.amend(rules.replanned(queued, tenant.id(), run.target(), reasons)).await?;
            return Ok(None);
        }
        if let Some(change) = beyond.first().filter(|_| queued.complete) {
            let detail = format!("{} isn't as it was when the plan was queued", change.key);
            reasons.push(ApprovalReason::new(ApprovalCode::PlanChanged, detail));
        }
        Ok(Some(rules.replanned(queued, tenant.id(), run.target(), reasons)))
    }

    /// What this operation writes, in this run or an earlier one, and what operations that ended part-way left unverified.
    async fn objects_to_verify(&mut self, planned: &Planned<'_>) -> Result<BTreeSet<ObjectKey>, ReconcileError> {
        let earlier =
            self.run.record.operation.plan.changes.iter().filter(|_| self.run.record.operation.stage.is_some());
        let mut keys: BTreeSet<_> = earlier.chain(&planned.changes).map(|change| change.key.clone()).collect();
        match planned.mode {
            PlanMode::Deliver(target) => keys.extend(self.left_unverified(target, &keys).await?),
            PlanMode::Repair(only) => keys.retain(|key| only.is_none_or(|only| only.contains(key))),
            PlanMode::Revoke(..) | PlanMode::Delete | PlanMode::Release => keys.clear(),
        }
        keys.retain(|key| planned.wanted.contains_key(key) && !key.kind.is_addon());
        Ok(keys.into_iter().flat_map(|key| verify::default_account(&key).into_iter().chain([key])).collect())
    }

    /// An object that has been changed by hand since is drift, and isn't held against an operation that doesn't write it.
    /// But a namespace that was never delivered isn't opened while a fence is missing, or wasn't stored as it was sent.
    async fn left_unverified(
        &mut self,
        target: &Target,
        written: &BTreeSet<ObjectKey>,
    ) -> Result<BTreeSet<ObjectKey>, ReconcileError> {
        let delivered = |key: &ObjectKey| self.run.tenant.delivered().and_then(|delivered| delivered.objects.get(key));
        let unverified =
            target.objects.iter().filter(|(key, body)| !written.contains(key) && delivered(key) != Some(body));
        let mut keys: BTreeSet<_> = unverified.map(|(key, _)| key.clone()).collect();
        if !keys.is_empty() {
            self.calls.read(&mut self.observed.live, &keys).await?;
            for drift in self.observed.drift(&self.run.tenant.name) {
                let was_delivered = drift.key.place().is_none_or(|place| delivered(&place.key()).is_some());
                if was_delivered || drift.manager.is_some() {
                    keys.remove(&drift.key);
                }
            }
        }
        Ok(keys)
    }

    async fn confirm_revocation(&mut self, revocation: &Revocation, target: &Target) -> Result<Check, ReconcileError> {
        let leavers = revocation.leavers(target, self.observed.namespaces());
        let bindings = try_join_all(leavers.keys().map(|place| self.calls.list(place, Kind::RoleBinding))).await?;
        self.observed.live.extend(bindings.into_iter().flatten());
        Ok(verify::revoked(&self.observed, &leavers))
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
            return Err(ReconcileError::Waiting(verify::termination_blockers(namespace)));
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
        let Run { record, tenant } = self.run;
        self.report.retained_volumes = self.calls.retained_volumes(&record.operation.plan).await?;
        let observes = |target: &Target| !target.withheld.is_empty();
        if let PlanMode::Deliver(target) = self.run.mode()
            && (observes(target) || tenant.delivered().is_some_and(|delivered| observes(delivered)))
            && let Err(error) = enforcement::preview(self.calls, tenant.id(), target).await
        {
            // It is only advice, so the last findings stay.
            tracing::warn!(%error, "what the fences would refuse can't be read");
        }
        Ok(())
    }
}
