//! The `opentofu` engine: `tofu` makes the writes of the stages Place, Fence and Open, from one saved plan for each
//! cluster. What it wrote is then found as an interrupted write would be, so ownership is judged as for any other.

use std::collections::{BTreeMap, BTreeSet};

use domain::{Action, ClusterName, ObjectKey, ResourceChange, Stage};
use opentofu::{Object, StateName, Workspace};
use planner::Declared;
use planner::{Planned, Step, Wave, Write};

use super::runs::{TofuRuns, failed};
use crate::reconcile::Execution;
use crate::reconcile::ReconcileError;

pub fn subject(cluster: &ClusterName) -> String {
    format!("the tenant's objects in {cluster}")
}

fn changed(key: &ObjectKey) -> ReconcileError {
    ReconcileError::Cluster(
        key.cluster.clone(),
        cluster::Error::Conflict(format!("{key} changed while OpenTofu planned")),
    )
}

impl<'a> Execution<'a> {
    /// The updates that the provider can't make go natively before it, and those that it sees no need for, after.
    pub async fn delegate(&mut self, runs: &TofuRuns<'a>, planned: &Planned<'_>) -> Result<(), ReconcileError> {
        let mut clusters = BTreeMap::<_, Vec<_>>::new();
        for wave in [Wave::Place, Wave::Fence, Wave::Open] {
            let mut steps = self.observed.steps(planned, wave);
            steps.retain(|step| planned.wanted.contains_key(&step.key) && !matches!(step.write, Write::Nothing));
            let native = steps.extract_if(.., |step| self.observed.removes_others_field(step)).collect();
            self.apply(native, wave).await?;
            steps.into_iter().for_each(|step| clusters.entry(step.key.cluster.clone()).or_default().push(step));
        }
        for (cluster, steps) in clusters {
            self.delegate_in(runs, &cluster, &steps).await?;
        }
        Ok(())
    }

    async fn delegate_in(
        &mut self,
        runs: &TofuRuns<'a>,
        cluster: &ClusterName,
        steps: &[Step],
    ) -> Result<(), ReconcileError> {
        let written: BTreeSet<_> = steps.iter().map(|step| step.key.clone()).collect();
        let others = self.observed.inventory.keys().filter(|key| key.cluster == *cluster && !written.contains(key));
        let others = others.cloned().collect();
        runs.calls.read(&mut self.observed.live, &others).await?;
        let declared = self.observed.declare(cluster, steps);
        let mut workspace = self.plan(runs, cluster, &declared).await?;

        // The provider writes without a resource version, so nothing may have moved since Tenantry planned.
        let mut now = self.observed.clone();
        runs.calls.read(&mut now.live, &declared.keys().cloned().collect()).await?;
        if let Some(key) = declared.keys().find(|key| !self.observed.sees_as(&now, key)) {
            return Err(changed(key));
        }
        steps.iter().for_each(|step| self.observed.record_intent(step));
        self.record(Some(Stage::Place)).await?;
        let applied = runs.apply(&subject(cluster), &mut workspace, false).await;
        runs.calls.read(&mut self.observed.live, &written).await?;
        self.observed.recover();
        applied?;
        let is_unmade =
            |step: &&Step| !matches!(step.write, Write::Update(_)) && self.observed.ours(&step.key).is_none();
        steps.iter().find(is_unmade).map_or(Ok(()), |step| Err(changed(&step.key)))
    }

    /// Saves a plan, and holds it against the one that was queued.
    async fn plan(
        &self,
        runs: &TofuRuns<'a>,
        cluster: &ClusterName,
        declared: &BTreeMap<ObjectKey, Declared>,
    ) -> Result<Workspace<'a>, ReconcileError> {
        let objects: Vec<_> = declared
            .iter()
            .map(|(key, Declared { stage, manifest, exists, contested, .. })| Object {
                key,
                stage: *stage,
                manifest,
                exists: *exists,
                contested: *contested,
            })
            .collect();
        let by_address: BTreeMap<_, _> = objects.iter().map(Object::address).zip(declared).collect();
        let replaced = by_address.iter().filter(|(_, (_, it))| it.action == Some(Action::Replace));
        let options: Vec<_> = replaced.map(|(address, _)| format!("-replace={address}")).collect();
        let state = StateName::of_objects(self.observed.owner.tenant, cluster);
        let settings = runs.calls.settings(cluster)?;
        let mut workspace = runs.open(|tofu| tofu.objects(state.clone(), settings, &objects)).await?;
        runs.create_state(&state).await?;

        let mut proposal = runs.plan(&subject(cluster), &mut workspace, &options).await?;
        // The state may name what is a stranger's by now, or have tainted what exists. Neither is for `tofu` to delete.
        let is_astray = |change: &&ResourceChange| change.tainted || change.action == Action::Delete;
        let astray: Vec<_> = proposal.changes.iter().filter(is_astray).map(|change| &*change.address).collect();
        if !astray.is_empty() {
            workspace
                .forget(&astray)
                .await
                .map_err(|error| ReconcileError::Retrying(format!("another try of OpenTofu: {error}")))?;
            proposal = runs.plan(&subject(cluster), &mut workspace, &options).await?;
        }
        for ResourceChange { address, action, .. } in &proposal.changes {
            match by_address.get(address) {
                Some((_, declared)) if declared.allows(*action) => {}
                Some((key, _)) if matches!(action, Action::Create | Action::Update) => return Err(changed(key)),
                _ => {
                    return Err(failed(format!(
                        "OpenTofu would {action} {address}, which the plan doesn't. Nothing was applied."
                    )));
                }
            }
        }
        Ok(workspace)
    }
}

/// Drops from a tenant's states what was removed natively, and takes in what was changed so.
pub async fn refresh_states(runs: &TofuRuns<'_>, tenant: uuid::Uuid) -> Result<(), ReconcileError> {
    let tofu = runs.tofu()?;
    let existing = tofu.states.names(&StateName::prefix(tenant)).await?;
    for (cluster, settings) in &runs.calls.worker.app.config.clusters {
        let state = StateName::of_objects(tenant, cluster);
        if existing.contains(&state.0) {
            let mut workspace = runs.open(|tofu| tofu.objects(state, settings, &[])).await?;
            workspace.refresh().await.map_err(|error| ReconcileError::Retrying(error.to_string()))?;
        }
    }
    Ok(())
}

/// For a tenant that is deleted or released. The add-ons of a released one keep theirs, for its team to take along.
pub async fn remove_states(runs: &TofuRuns<'_>, tenant: uuid::Uuid) -> Result<(), ReconcileError> {
    let Some(tofu) = &runs.calls.worker.tofu else { return Ok(()) };
    for cluster in runs.calls.worker.clusters.keys() {
        tofu.states.remove(&StateName::of_objects(tenant, cluster).0).await?;
    }
    Ok(())
}
