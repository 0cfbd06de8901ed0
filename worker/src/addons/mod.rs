//! Looks at add-ons, delivers them and removes them. What the inventory holds of one is marked as unfinished before
//! anything is made, so that nothing is ever made that a deletion wouldn't find.

mod module;
mod object;

use std::collections::BTreeMap;

use domain::*;
use opentofu::Workspace;
use planner::{Aim, Planned, Situation};
use serde_json::Value;

use crate::calls::Halt;
use crate::execution::Execution;
use crate::runs::Runs;

/// The plans that `tofu` has saved.
#[derive(Default)]
pub struct Saved<'a>(BTreeMap<ObjectKey, (Workspace<'a>, Vec<ResourceChange>)>);

impl<'a> Saved<'a> {
    /// Plans the add-ons that `aim` is about, and notes their drift in the situation.
    pub async fn examine(runs: &Runs<'a>, situation: &mut Situation, aim: Aim<'_>) -> Result<Self, Halt> {
        let (wanted, mut saved) = (situation.wanted(aim), Self::default());
        let is_examined = |key: &ObjectKey| key.kind.is_addon() && !matches!(aim, Aim::Release | Aim::Revoke(_));
        for key in situation.concerned(aim, &wanted).into_iter().filter(is_examined) {
            let drift = match situation.recipe(&wanted, &key) {
                recipe @ Recipe { module: Some(_), .. } => {
                    let (workspace, changes, drift) =
                        module::examine(runs, situation, &key, &recipe, wanted.get(&key)).await?;
                    saved.0.insert(key.clone(), (workspace, changes));
                    drift
                }
                recipe => object::examine(runs.calls, situation, &key, &recipe, wanted.contains_key(&key)).await?,
            };
            situation
                .inventory
                .entry(key.clone())
                .and_modify(|it| it.drift = Some(drift).filter(|all| !all.is_empty()));
            situation.assume_written(&key);
        }
        Ok(saved)
    }

    pub fn complete(&self, planned: &mut Planned) {
        for change in &mut planned.changes {
            change.resources = self.0.get(&change.key).map(|(_, resources)| resources.clone());
        }
    }
}

fn subject(key: &ObjectKey) -> String {
    format!("{key} in {}", key.cluster)
}

impl<'a> Execution<'a> {
    /// One that isn't ready holds up none of the others.
    pub async fn deliver_addons(
        &mut self,
        runs: &Runs<'a>,
        saved: &mut Saved<'a>,
        planned: &Planned<'_>,
    ) -> Result<(), Halt> {
        let mut waiting = Vec::new();
        for key in planned.changes.iter().map(|change| &change.key).filter(|key| key.kind.is_addon()) {
            let Some(body) = planned.wanted.get(key) else { continue };
            match (planned.aim, saved.0.remove(key)) {
                (Aim::Release, _) => self.release_addon(runs, key).await?,
                (_, Some((workspace, _))) => self.apply_module(runs, key, Some(body), workspace).await?,
                (_, None) => waiting.extend(self.apply_object(runs.calls, key, body).await?),
            }
        }
        if waiting.is_empty() { Ok(()) } else { Err(Halt::Waiting(waiting.join(". "))) }
    }

    pub async fn remove_addons(
        &mut self,
        runs: &Runs<'a>,
        saved: &mut Saved<'a>,
        planned: &Planned<'_>,
    ) -> Result<(), Halt> {
        let mut waiting = Vec::new();
        let leaving = planned.changes.iter().map(|change| &change.key).filter(|key| !planned.wanted.contains_key(key));
        for key in leaving.filter(|key| key.kind.is_addon()) {
            match saved.0.remove(key) {
                Some((workspace, _)) => self.apply_module(runs, key, None, workspace).await?,
                None => waiting.extend(self.remove_object(runs.calls, key).await?),
            }
        }
        if waiting.is_empty() { Ok(()) } else { Err(Halt::Waiting(waiting.join(". "))) }
    }

    /// Says so in the plan, where `tofu` was cut short in the middle of one of its add-ons.
    pub async fn warn_of_unrecorded(&mut self, runs: &Runs<'a>) -> Result<(), Halt> {
        let unfinished = written(&self.situation.inventory).filter(|(_, body)| Unfinished::of(body).is_some());
        for subject in unfinished.map(|(key, _)| subject(key)).collect::<Vec<_>>() {
            let warning =
                format!("A run for {subject} was cut short. It may have made something that its state doesn't record.");
            let is_said = self.plan_so_far().warnings.contains(&warning);
            if !is_said && runs.calls.worker.intake.store.was_cut_short(self.situation.owner.tenant, &subject).await? {
                let mut plan = self.plan_so_far().clone();
                plan.warnings.push(warning);
                self.amend(plan).await?;
            }
        }
        Ok(())
    }

    async fn release_addon(&mut self, runs: &Runs<'a>, key: &ObjectKey) -> Result<(), Halt> {
        match self.situation.written(key).map(Recipe::of) {
            Some(Recipe { module: Some(_), .. }) => module::release(runs.calls, key).await?,
            Some(recipe) => object::release(runs.calls, &self.situation, key, &recipe).await?,
            None => {}
        }
        self.situation.inventory.remove(key);
        Ok(())
    }

    fn note(&mut self, key: &ObjectKey, body: &Value, mark: Option<Unfinished>) -> &mut Entry {
        let entry = self.situation.inventory.entry(key.clone()).or_default();
        (entry.body, entry.drift) = (Some(Unfinished::marked(body, mark)), None);
        entry
    }
}
