//! Declares objects for the `opentofu` engine, and checks OpenTofu's plan against the one that was queued.

use std::collections::BTreeMap;

use domain::{Action, ClusterName, Metadata, ObjectKey, PROVIDER_MANAGER, Stage, items, written};
use serde_json::Value;

use crate::diff::compare::{as_live, departures};
use crate::diff::observed::ObservedState;
use crate::diff::steps::{Step, Wave, Write};

/// One of the tenant's objects, as `tofu` is to leave it.
#[derive(Debug)]
pub struct Declared {
    pub stage: Stage,
    pub manifest: Value,
    /// Whether the object exists. If it does, it is imported when the state lacks it.
    pub exists: bool,
    /// Whether someone else has written to the object. The queued plan takes that into account.
    pub contested: bool,
    /// What Tenantry's plan does to it.
    pub action: Option<Action>,
}

impl Declared {
    /// An update of an object that the plan leaves alone writes what the cluster has already, as after an import.
    pub fn allows(&self, action: Action) -> bool {
        self.action.unwrap_or(Action::Update) == action
    }
}

fn is_contested(live: &Value) -> bool {
    let is_others = |entry: &Value| entry["manager"] != PROVIDER_MANAGER && entry["subresource"].is_null();
    items(&live["metadata"]["managedFields"]).iter().any(is_others)
}

impl ObservedState {
    /// Whether a step removes a field that someone else has set. The provider uses server-side apply, which can't do
    /// that.
    pub fn removes_others_field(&self, Step { key, write, .. }: &Step) -> bool {
        let (Write::Update(after), Some(live)) = (write, self.live.get(key)) else { return false };
        is_contested(live) && departures(key.kind, live, after).iter().any(|field| field.after.is_null())
    }

    /// Whether an object is the same one, with the same content, in both.
    pub fn sees_as(&self, other: &Self, key: &ObjectKey) -> bool {
        match (self.live.get(key), other.live.get(key)) {
            (Some(one), Some(other)) => one.uid() == other.uid() && departures(key.kind, one, other).is_empty(),
            (one, other) => one.is_none() && other.is_none(),
        }
    }

    /// Declares all the tenant's objects in a cluster. Those that no step writes are declared as they are live, so that
    /// their drift stays. `live` must hold them all.
    pub fn declare(&self, cluster: &ClusterName, steps: &[Step]) -> BTreeMap<ObjectKey, Declared> {
        let untouched = written(&self.inventory).filter(|(key, _)| !key.kind.is_addon());
        let untouched =
            untouched.filter_map(|(key, body)| Some((key, (as_live(key.kind, body, self.ours(key)?), None))));
        let touched = steps.iter().filter_map(|Step { key, write, record }| {
            let action = match write {
                Write::Create(_) => Action::Create,
                Write::Update(_) => Action::Update,
                Write::Replace(..) => Action::Replace,
                Write::Delete(_) | Write::Nothing => return None,
            };
            Some((key, (record.clone()?, Some(action))))
        });
        let declared = |(key, (manifest, action)): (&ObjectKey, _)| {
            let live = self.live.get(key);
            let contested = live.is_some_and(is_contested);
            let stage = Wave::writing(key.kind).stage();
            (key.clone(), Declared { stage, manifest, exists: live.is_some(), contested, action })
        };
        untouched.chain(touched).filter(|(key, _)| key.cluster == *cluster).map(declared).collect()
    }
}
