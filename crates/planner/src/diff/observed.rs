//! The inventory and the live objects that a plan is computed from.

use std::collections::{BTreeMap, BTreeSet};

use domain::{ClusterNamespace, Entry, Inventory, Kind, Metadata, ObjectKey, Objects, Owner, WriteIntent};
use serde_json::Value;

use crate::diff::compare::departures;

/// What Tenantry has written for a tenant, beside what the cluster holds.
#[derive(Clone, Debug)]
pub struct ObservedState {
    pub owner: Owner,
    pub inventory: Inventory,
    /// The live objects, from the watch cache or from the cluster itself. An object that isn't here is taken not to
    /// exist.
    pub live: Objects,
    pub pods: BTreeMap<ClusterNamespace, Vec<String>>,
}

impl ObservedState {
    pub fn new(owner: Owner, inventory: Inventory) -> Self {
        Self { owner, inventory, live: Objects::new(), pods: BTreeMap::new() }
    }

    pub fn written(&self, key: &ObjectKey) -> Option<&Value> {
        self.inventory.get(key)?.body.as_ref()
    }

    /// The live object, if it is the tenant's.
    pub fn ours(&self, key: &ObjectKey) -> Option<&Value> {
        self.live.get(key).filter(|live| self.inventory.get(key).is_some_and(|entry| entry.owns(live)))
    }

    pub fn namespaces(&self) -> BTreeSet<ClusterNamespace> {
        self.inventory.keys().filter(|key| key.kind == Kind::Namespace).filter_map(ObjectKey::place).collect()
    }

    /// The live objects of one kind in a namespace, whoever owns them.
    pub fn inside<'a>(
        &'a self,
        place: &'a ClusterNamespace,
        kind: Kind,
    ) -> impl Iterator<Item = (&'a ObjectKey, &'a Value)> {
        self.live.range(place.key_of(kind, "")..).take_while(move |(key, _)| key.kind == kind && key.is_in(place))
    }

    /// Finds out which of the interrupted writes succeeded. `live` must hold the objects that have an intent.
    pub fn recover(&mut self) {
        let mut gone = Vec::new();
        self.inventory.retain(|key, entry| {
            let live = self.live.get(key);
            let is_ours = live.is_some_and(|live| entry.owns(live));
            let landed = match (entry.intent.take(), live) {
                (Some(WriteIntent::Create(body)), Some(live)) if !is_ours && self.owner.marks(live) => Some(body),
                (Some(WriteIntent::Adopt(body, uid)), Some(live))
                    if live.uid() == Some(&uid) && self.owner.marks(live) =>
                {
                    Some(body)
                }
                (Some(WriteIntent::Update(body)), Some(live))
                    if is_ours && departures(key.kind, &body, live).is_empty() =>
                {
                    Some(body)
                }
                (Some(WriteIntent::Delete), Some(live)) if is_ours => {
                    entry.intent = live.is_terminating().then_some(WriteIntent::Delete);
                    None
                }
                (Some(WriteIntent::Delete), _) => {
                    gone.extend(key.place().filter(|_| key.kind == Kind::Namespace));
                    return false;
                }
                _ => None,
            };
            if let Some((body, live)) = landed.zip(live) {
                *entry = Entry::written(body, live);
            }
            entry.body.is_some()
        });
        self.inventory.retain(|key, _| !gone.iter().any(|place| key.is_in(place)));
        for key in self.inventory.keys().filter(|key| key.kind.is_addon()).cloned().collect::<Vec<_>>() {
            self.assume_written(&key);
        }
    }

    /// Assumes that the queued and running operations have delivered `objects`.
    pub fn assume(&mut self, objects: &Objects) {
        for (key, _) in self.inventory.extract_if(.., |key, _| !objects.contains_key(key)) {
            self.live.remove(&key);
        }
        for (key, body) in objects {
            if self.written(key) != Some(body) {
                let entry = self.inventory.entry(key.clone()).or_default();
                *entry = Entry { uid: entry.uid.take(), body: Some(body.clone()), ..Entry::default() };
                self.assume_written(key);
            }
        }
    }

    /// Assumes that an object is as it was last written, for when the watch cache can't have seen that write yet. An
    /// add-on is assumed to be as its last check found it.
    pub fn assume_written(&mut self, key: &ObjectKey) {
        if let Some(Entry { uid, body: Some(body), drift, .. }) = self.inventory.get(key) {
            let mut live = body.clone();
            live["metadata"]["uid"] = uid.clone().into();
            if let Some(drift) = drift {
                live["drift"] = serde_json::json!(drift);
            }
            self.live.insert(key.clone(), live);
        }
    }
}
