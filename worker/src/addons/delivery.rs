//! What the inventory holds of an add-on is marked as unfinished before anything is made, so that nothing is ever made
//! that a deletion wouldn't find.

use std::collections::BTreeMap;

use domain::{Entry, ObjectKey, Recipe, ResourceChange, Unfinished, written};
use opentofu::Workspace;
use planner::{ObservedState, PlanMode, Planned};
use serde_json::Value;
use store::in_time;

use super::module::{self, subject};
use super::object;
use crate::opentofu::TofuRuns;
use crate::reconcile::Execution;
use crate::reconcile::ReconcileError;

/// The plans that `tofu` has saved.
#[derive(Default)]
pub struct SavedPlans<'a>(BTreeMap<ObjectKey, (Workspace<'a>, Vec<ResourceChange>)>);

impl<'a> SavedPlans<'a> {
    /// Plans the add-ons that `mode` is about, and notes their drift in the situation.
    pub async fn examine(
        runs: &TofuRuns<'a>,
        observed: &mut ObservedState,
        mode: PlanMode<'_>,
    ) -> Result<Self, ReconcileError> {
        let (wanted, mut saved) = (observed.wanted(mode), Self::default());
        let is_examined =
            |key: &ObjectKey| key.kind.is_addon() && !matches!(mode, PlanMode::Release | PlanMode::Revoke(..));
        for key in observed.concerned(mode, &wanted).into_iter().filter(is_examined) {
            let drift = match observed.recipe(&wanted, &key) {
                recipe @ Recipe { module: Some(_), .. } => {
                    let (workspace, changes, drift) =
                        module::examine(runs, observed, &key, &recipe, wanted.get(&key)).await?;
                    saved.0.insert(key.clone(), (workspace, changes));
                    drift
                }
                recipe => object::examine(runs.calls, observed, &key, &recipe, wanted.contains_key(&key)).await?,
            };
            observed.inventory.entry(key.clone()).and_modify(|it| it.drift = Some(drift).filter(|all| !all.is_empty()));
            observed.assume_written(&key);
        }
        Ok(saved)
    }

    pub fn complete(&self, planned: &mut Planned) {
        for change in &mut planned.changes {
            change.resources = self.0.get(&change.key).map(|(_, resources)| resources.clone());
        }
    }
}

impl<'a> Execution<'a> {
    /// One that isn't ready holds up none of the others.
    pub async fn deliver_addons(
        &mut self,
        runs: &TofuRuns<'a>,
        saved: &mut SavedPlans<'a>,
        planned: &Planned<'_>,
    ) -> Result<(), ReconcileError> {
        let mut waiting = Vec::new();
        for key in planned.changes.iter().map(|change| &change.key).filter(|key| key.kind.is_addon()) {
            let Some(body) = planned.wanted.get(key) else { continue };
            match (planned.mode, saved.0.remove(key)) {
                (PlanMode::Release, _) => self.release_addon(runs, key).await?,
                (_, Some((workspace, _))) => self.apply_module(runs, key, Some(body), workspace).await?,
                (_, None) => waiting.extend(self.apply_object(runs.calls, key, body).await?),
            }
        }
        if waiting.is_empty() { Ok(()) } else { Err(ReconcileError::Waiting(waiting.join(". "))) }
    }

    pub async fn remove_addons(
        &mut self,
        runs: &TofuRuns<'a>,
        saved: &mut SavedPlans<'a>,
        planned: &Planned<'_>,
    ) -> Result<(), ReconcileError> {
        let mut waiting = Vec::new();
        let leaving = planned.changes.iter().map(|change| &change.key).filter(|key| !planned.wanted.contains_key(key));
        for key in leaving.filter(|key| key.kind.is_addon()) {
            match saved.0.remove(key) {
                Some((workspace, _)) => self.apply_module(runs, key, None, workspace).await?,
                None => waiting.extend(self.remove_object(runs.calls, key).await?),
            }
        }
        if waiting.is_empty() { Ok(()) } else { Err(ReconcileError::Waiting(waiting.join(". "))) }
    }

    /// Says so in the plan, where `tofu` was cut short in the middle of one of its add-ons.
    pub async fn warn_of_unrecorded(&mut self, runs: &TofuRuns<'a>) -> Result<(), ReconcileError> {
        let unfinished = written(&self.observed.inventory).filter(|(_, body)| Unfinished::of(body).is_some());
        for subject in unfinished.map(|(key, _)| subject(key)).collect::<Vec<_>>() {
            let warning =
                format!("A run for {subject} was cut short. It may have made something that its state doesn't record.");
            let is_said = self.plan_so_far().warnings.contains(&warning);
            if !is_said && in_time(runs.calls.worker.store.was_cut_short(self.observed.owner.tenant, &subject)).await? {
                let mut plan = self.plan_so_far().clone();
                plan.warnings.push(warning);
                self.amend(plan).await?;
            }
        }
        Ok(())
    }

    async fn release_addon(&mut self, runs: &TofuRuns<'a>, key: &ObjectKey) -> Result<(), ReconcileError> {
        match self.observed.written(key).map(Recipe::of) {
            Some(Recipe { module: Some(_), .. }) => module::release(runs.calls, key).await?,
            Some(recipe) => object::release(runs.calls, &self.observed, key, &recipe).await?,
            None => {}
        }
        self.observed.inventory.remove(key);
        Ok(())
    }

    pub(super) fn note(&mut self, key: &ObjectKey, body: &Value, mark: Option<Unfinished>) -> &mut Entry {
        let entry = self.observed.inventory.entry(key.clone()).or_default();
        (entry.body, entry.drift) = (Some(Unfinished::marked(body, mark)), None);
        entry
    }
}
