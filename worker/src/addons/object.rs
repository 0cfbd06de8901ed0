//! Add-ons that are Kubernetes objects, for another controller to act on.

use cluster::Custom;
use domain::{AddonDrift, Failure, FailureCode, Kind, Metadata, ObjectKey, Recipe, Stage, Unfinished};
use planner::ObservedState;
use planner::verify::addons::{departures, unreadiness};
use serde_json::Value;

use crate::reconcile::Execution;
use crate::reconcile::{Calls, ReconcileError};

fn custom(recipe: &Recipe) -> Custom<'_> {
    Custom { body: recipe.object.as_ref().unwrap_or(&Value::Null), plural: recipe.plural.as_ref() }
}

fn title(recipe: &Recipe) -> String {
    let body = custom(recipe).body;
    format!("{} {}", body["kind"].as_str().unwrap_or_default(), body.name())
}

/// The live object, and whether it is the tenant's: by its UID, or by its labels while a write is open.
async fn find(
    calls: &Calls<'_>,
    observed: &ObservedState,
    key: &ObjectKey,
    recipe: &Recipe,
) -> Result<Option<(Value, bool)>, ReconcileError> {
    let live = calls.call(&key.cluster, |cluster| cluster.get_custom(custom(recipe))).await?;
    let is_open = observed.written(key).and_then(Unfinished::of) == Some(Unfinished::Applying);
    let is_ours = |live: &Value| {
        observed.inventory.get(key).is_some_and(|entry| entry.owns(live)) || (is_open && observed.owner.marks(live))
    };
    let is_ours = live.as_ref().map(is_ours);
    Ok(live.zip(is_ours))
}

pub async fn examine(
    calls: &Calls<'_>,
    observed: &ObservedState,
    key: &ObjectKey,
    recipe: &Recipe,
    stays: bool,
) -> Result<AddonDrift, ReconcileError> {
    let landed = observed.written(key).filter(|body| Unfinished::of(body) != Some(Unfinished::Applying));
    Ok(match (find(calls, observed, key, recipe).await?, landed) {
        _ if !stays => AddonDrift::new(),
        (Some((_, false)), None) => return Err(foreign(key, recipe)),
        (Some((_, false)), Some(_)) => [(title(recipe), "replaced".into())].into(),
        (Some((live, true)), Some(written)) => departures(custom(&Recipe::of(written)).body, &live),
        (None, Some(_)) => [(title(recipe), "deleted".into())].into(),
        (_, None) => AddonDrift::new(),
    })
}

fn foreign(key: &ObjectKey, recipe: &Recipe) -> ReconcileError {
    let detail =
        format!("{} exists in cluster {} and isn't this tenant's, so {key} can't be made", title(recipe), key.cluster);
    ReconcileError::Failed(Failure::new(FailureCode::AlreadyExists, detail))
}

pub async fn release(
    calls: &Calls<'_>,
    observed: &ObservedState,
    key: &ObjectKey,
    recipe: &Recipe,
) -> Result<(), ReconcileError> {
    match find(calls, observed, key, recipe).await? {
        Some((_, true)) => calls.call(&key.cluster, |cluster| cluster.unmark(custom(recipe))).await,
        _ => Ok(()),
    }
}

impl Execution<'_> {
    /// Returns what is still awaited.
    pub(super) async fn apply_object(
        &mut self,
        calls: &Calls<'_>,
        key: &ObjectKey,
        body: &Value,
    ) -> Result<Option<String>, ReconcileError> {
        let recipe = Recipe::of(body);
        let is_applied = self.observed.inventory.get(key).is_some_and(|entry| {
            entry.drift.is_none() && entry.body == Some(Unfinished::marked(body, Some(Unfinished::Waiting)))
        });
        let live = match find(calls, &self.observed, key, &recipe).await? {
            Some((_, false)) => return Err(foreign(key, &recipe)),
            Some((live, true)) if is_applied => live,
            _ => {
                self.note(key, body, Some(Unfinished::Applying));
                self.record(Some(Stage::Addons)).await?;
                calls.call(&key.cluster, |cluster| cluster.apply(custom(&recipe))).await?
            }
        };
        let fault = unreadiness(&live).filter(|_| key.kind == Kind::Addon);
        self.note(key, body, fault.as_ref().and(Some(Unfinished::Waiting))).uid = live.uid().map(Into::into);
        Ok(fault.map(|fault| format!("{} to be ready: {fault}", title(&recipe))))
    }

    /// Finalizers are never forced.
    pub(super) async fn remove_object(
        &mut self,
        calls: &Calls<'_>,
        key: &ObjectKey,
    ) -> Result<Option<String>, ReconcileError> {
        let recipe = self.observed.written(key).map(Recipe::of).unwrap_or_default();
        let mut found = find(calls, &self.observed, key, &recipe).await?;
        if let Some((live, true)) = found.as_ref().filter(|(live, _)| !live.is_terminating()) {
            self.record(Some(Stage::Remove)).await?;
            calls.call(&key.cluster, |cluster| cluster.delete_custom(custom(&recipe), live.uid())).await?;
            self.has_written = true;
            found = find(calls, &self.observed, key, &recipe).await?;
        }
        if let Some((live, true)) = found {
            let fault = unreadiness(&live).map(|fault| format!(": {fault}")).unwrap_or_default();
            return Ok(Some(format!("{} to go{fault}", title(&recipe))));
        }
        self.observed.inventory.remove(key);
        Ok(None)
    }
}
