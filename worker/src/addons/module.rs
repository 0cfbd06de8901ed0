//! Add-ons that are OpenTofu modules.

use std::collections::BTreeMap;

use cluster::Error::Refused;
use cluster::OutputSecret;
use domain::config::Credential;
use domain::{AddonDrift, ObjectKey, Recipe, ResourceChange, Stage, Unfinished};
use opentofu::{Granted, StateName, Workspace};
use planner::ObservedState;
use serde_json::{Map, Value};

use crate::opentofu::{TofuRuns, failed};
use crate::reconcile::Execution;
use crate::reconcile::{Calls, ReconcileError};

/// What an add-on's runs are recorded under.
pub fn subject(key: &ObjectKey) -> String {
    format!("{key} in {}", key.cluster)
}

async fn credentials(calls: &Calls<'_>, key: &ObjectKey, recipe: &Recipe) -> Result<Granted, ReconcileError> {
    let entry = recipe.entry.as_ref().and_then(|name| calls.worker.app.config.addons.get(name));
    let entry = entry.ok_or_else(|| {
        failed(format!("The type of {key} is no longer in the catalogue, which has its credentials."))
    })?;
    let (mut granted, mut secrets) = (Granted::default(), Vec::new());
    let mut read = async |all: &BTreeMap<String, Credential>| {
        let mut read = BTreeMap::new();
        for (name, credential) in all {
            let text = match credential {
                Credential { file: Some(file), .. } => tokio::fs::read_to_string(file)
                    .await
                    .map_err(|error| failed(format!("The credential {name} of {key} can't be read: {error}")))?,
                Credential { secret: Some(secret), .. } => calls.call(&key.cluster, |it| it.credential(secret)).await?,
                Credential { value, .. } => value.clone().unwrap_or_default(),
            };
            secrets.extend(credential.value.is_none().then(|| text.trim().to_owned()));
            read.insert(name.clone(), text);
        }
        Ok::<_, ReconcileError>(read)
    };
    let trimmed =
        |all: BTreeMap<String, String>| all.into_iter().map(|(name, text)| (name, text.trim().into())).collect();
    granted.variables = trimmed(read(&entry.credentials.variables).await?);
    granted.env = trimmed(read(&entry.credentials.env).await?);
    granted.files = read(&entry.credentials.files).await?;
    Ok(Granted { secrets, ..granted })
}

/// Saves the plan that leads to `wanted`, or to nothing, and finds what was changed outside Tenantry.
pub async fn examine<'a>(
    runs: &TofuRuns<'a>,
    observed: &ObservedState,
    key: &ObjectKey,
    recipe: &Recipe,
    wanted: Option<&Value>,
) -> Result<(Workspace<'a>, Vec<ResourceChange>, AddonDrift), ReconcileError> {
    let (calls, written) = (runs.calls, observed.written(key));
    let module = recipe.module.as_ref().ok_or_else(|| failed(format!("{key} has no module.")))?;
    let state = Some(StateName::of_addon(observed.owner.tenant, key)).filter(|_| runs.may_apply() || written.is_some());
    let granted = credentials(calls, key, recipe).await?;
    let mut workspace =
        runs.open(|tofu| tofu.addon(state.clone(), module, &calls.worker.app.config.folder, granted)).await?;
    if let Some(state) = state.filter(|_| runs.may_apply()) {
        runs.create_state(&state).await?;
    }
    let options = [("-destroy", wanted.is_none()), ("-lock=false", !runs.may_apply())];
    let options: Vec<_> = options.into_iter().filter(|(_, is_on)| *is_on).map(|(option, _)| option.into()).collect();
    let proposal = runs.plan(&subject(key), &mut workspace, &options).await?;

    let (mut drift, is_whole) = (proposal.overwrites, written.is_some_and(|body| Unfinished::of(body).is_none()));
    if is_whole && written == wanted {
        for ResourceChange { address, action, .. } in &proposal.changes {
            drift.entry(address.clone()).or_insert_with(|| format!("needs a {action}"));
        }
    }
    // This also finds a Secret that is in the way, before anything is made for it.
    let has_namespace = key.place().is_some_and(|place| observed.ours(&place.key()).is_some());
    if let Some(body) = wanted.filter(|_| has_namespace) {
        let secret = OutputSecret::new(key, body, &proposal.outputs);
        let found = match calls.call(&key.cluster, |cluster| cluster.secret_drift(&secret)).await {
            Err(ReconcileError::Cluster(_, Refused(_))) if is_whole && written == wanted => Some("replaced"),
            found => found?,
        };
        drift.extend(found.filter(|_| is_whole).map(|found| ("Secret".into(), found.into())));
    }
    Ok((workspace, proposal.changes, drift))
}

/// A Secret that isn't Tenantry's stays as it is.
fn unless_foreign(result: Result<(), ReconcileError>) -> Result<(), ReconcileError> {
    match result {
        Err(ReconcileError::Cluster(_, error)) if error.is_foreign_secret() => Ok(()),
        result => result,
    }
}

pub async fn release(calls: &Calls<'_>, key: &ObjectKey) -> Result<(), ReconcileError> {
    let secret = OutputSecret::new(key, &Value::Null, &Map::new());
    unless_foreign(calls.call(&key.cluster, |cluster| cluster.unmark(secret.object())).await)
}

impl<'a> Execution<'a> {
    /// Applies the saved plan, which leads to `wanted` or to nothing.
    pub(super) async fn apply_module(
        &mut self,
        runs: &TofuRuns<'a>,
        key: &ObjectKey,
        wanted: Option<&Value>,
        mut workspace: Workspace<'a>,
    ) -> Result<(), ReconcileError> {
        let (calls, tofu) = (runs.calls, runs.tofu()?);
        let body = wanted.or(self.observed.written(key)).cloned().unwrap_or_default();
        self.note(key, &body, Some(Unfinished::Applying));
        self.record(Some(if wanted.is_some() { Stage::Addons } else { Stage::Remove })).await?;
        tofu.states.close_to_public(&calls.worker.store).await?;
        let outputs = runs.apply(&subject(key), &mut workspace, wanted.is_some()).await?;
        let secret = OutputSecret::new(key, &body, &outputs);
        if wanted.is_some() {
            calls.call(&key.cluster, |cluster| cluster.apply(secret.object())).await?;
            self.note(key, &body, None);
        } else {
            unless_foreign(calls.call(&key.cluster, |cluster| cluster.delete_custom(secret.object(), None)).await)?;
            tofu.states.remove(&StateName::of_addon(self.observed.owner.tenant, key).0).await?;
            self.observed.inventory.remove(key);
        }
        Ok(self.record(None).await?)
    }
}
