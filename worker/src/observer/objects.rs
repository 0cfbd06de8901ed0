//! The changes to objects that the mirror doesn't have yet.

use std::collections::{BTreeMap, HashMap, HashSet};

use cluster::Seen;
use domain::*;
use serde_json::{Map, Value, json};
use store::{Mirrored, Tx};

pub struct Pending<'a> {
    cluster: &'a ClusterName,
    objects: BTreeMap<ObjectKey, Option<Value>>,
    /// For each kind that is being listed, the objects so far.
    listing: HashMap<Kind, HashSet<ObjectKey>>,
    /// For each kind whose list is complete, all that exist. The mirror's others are gone.
    listed: HashMap<Kind, HashSet<ObjectKey>>,
}

impl<'a> Pending<'a> {
    pub fn new(cluster: &'a ClusterName) -> Self {
        Self { cluster, objects: BTreeMap::new(), listing: HashMap::new(), listed: HashMap::new() }
    }

    pub fn is_full(&self) -> bool {
        self.objects.len() >= 1000
    }

    pub fn take(&mut self, kind: Kind, seen: Seen) {
        let key = |object: &Value| ObjectKey {
            kind,
            cluster: self.cluster.clone(),
            namespace: object["metadata"]["namespace"].as_str().and_then(|name| name.parse().ok()),
            name: object.name().into(),
        };
        match seen {
            Seen::Listing => drop(self.listing.insert(kind, HashSet::new())),
            Seen::Listed { .. } => self.listed.extend(self.listing.remove_entry(&kind)),
            Seen::Item(object) | Seen::Changed(object) => {
                let key = key(&object);
                self.listing.entry(kind).and_modify(|keys| _ = keys.insert(key.clone()));
                self.objects.insert(key, Some(summary(kind, object)));
            }
            Seen::Deleted(object) => drop(self.objects.insert(key(&object), None)),
            Seen::Alive { .. } => {}
        }
    }

    /// Answers with the objects that really differed from the mirror.
    pub async fn write(&mut self, tx: &mut Tx) -> Result<Vec<ObjectKey>, store::Error> {
        for (kind, existing) in self.listed.drain() {
            for key in tx.mirrored_keys(self.cluster, kind).await?.into_iter().filter(|key| !existing.contains(key)) {
                self.objects.entry(key).or_insert(None);
            }
        }
        let objects: Vec<_> =
            std::mem::take(&mut self.objects).into_iter().map(|(key, body)| Mirrored { key, body }).collect();
        if objects.is_empty() { Ok(Vec::new()) } else { tx.mirror(&objects).await }
    }
}

/// What planning needs of an object. Its status and resource version are left out, so that they cause no writes.
fn summary(kind: Kind, mut object: Value) -> Value {
    let mut take = |pointer: &str| object.pointer_mut(pointer).map(Value::take).unwrap_or_default();
    let mut summary: Map<_, _> =
        kind.content().iter().map(|field| ((*field).into(), take(&format!("/{field}")))).collect();
    let fields = ["name", "uid", "labels", "annotations", "deletionTimestamp", "managedFields"];
    let mut metadata: Map<_, _> =
        fields.into_iter().map(|field| (field.into(), take(&format!("/metadata/{field}")))).collect();
    if let Some(managers) = metadata.get_mut("managedFields").and_then(Value::as_array_mut) {
        managers.retain(|entry| entry["manager"] != FIELD_MANAGER && entry["subresource"].is_null());
    }
    if let Some(annotations) = metadata.get_mut("annotations").and_then(Value::as_object_mut) {
        annotations.retain(|key, _| key != "kubectl.kubernetes.io/last-applied-configuration");
    }
    metadata.retain(|_, value| !value.is_null());
    summary.retain(|_, value| !value.is_null());
    summary.insert("metadata".into(), json!(metadata));
    storable(summary.into())
}

/// PostgreSQL can't store a NUL, and anyone who may annotate an object can put one in it.
fn storable(value: Value) -> Value {
    let clean = |text: String| if text.contains('\0') { text.replace('\0', "\u{fffd}") } else { text };
    match value {
        Value::String(text) => clean(text).into(),
        Value::Array(list) => list.into_iter().map(storable).collect(),
        Value::Object(fields) => fields.into_iter().map(|(key, value)| (clean(key), storable(value))).collect(),
        other => other,
    }
}
