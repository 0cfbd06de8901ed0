//! The changes to objects that the mirror doesn't have yet.

use std::collections::{BTreeMap, HashMap};

use cluster::Seen;
use domain::{ClusterName, FIELD_MANAGER, Kind, ObjectKey};
use serde_json::{Map, Value};
use store::{Mirrored, Store, Tx};
use uuid::Uuid;

pub struct Pending<'a> {
    cluster: &'a ClusterName,
    objects: BTreeMap<ObjectKey, Mirrored>,
    /// For each kind that is being listed, the digests of the mirror's objects that the list has yet to show.
    unlisted: HashMap<Kind, HashMap<ObjectKey, Option<Uuid>>>,
}

impl<'a> Pending<'a> {
    pub fn new(cluster: &'a ClusterName) -> Self {
        Self { cluster, objects: BTreeMap::new(), unlisted: HashMap::new() }
    }

    pub fn is_full(&self) -> bool {
        self.objects.len() >= 1000
    }

    /// Whether this is the first that a list shows.
    pub fn begins_list(&self, kind: Kind, seen: &Seen) -> bool {
        matches!(seen, Seen::Item(_) | Seen::Listed { .. }) && !self.unlisted.contains_key(&kind)
    }

    /// Nothing may be pending.
    pub async fn begin_list(&mut self, store: &Store, kind: Kind) -> Result<(), store::Error> {
        self.unlisted.insert(kind, store.digests(self.cluster, kind).await?);
        Ok(())
    }

    pub fn take(&mut self, kind: Kind, seen: Seen) {
        let key = |object: &Value| ObjectKey::of(self.cluster, kind, object);
        match seen {
            Seen::Item(object) | Seen::Changed(object) => {
                let (key, object) = (key(&object), Mirrored::new(summary(kind, object)));
                if self.unlisted.get_mut(&kind).and_then(|digests| digests.remove(&key)) != Some(object.digest) {
                    self.objects.insert(key, object);
                }
            }
            Seen::Listed { .. } => {
                let gone = self.unlisted.remove(&kind).into_iter().flat_map(HashMap::into_keys);
                self.objects.extend(gone.map(|key| (key, Mirrored::default())));
            }
            Seen::Deleted(object) => drop(self.objects.insert(key(&object), Mirrored::default())),
            Seen::Listing => drop(self.unlisted.remove(&kind)),
            Seen::Alive { .. } => {}
        }
    }

    /// Returns the objects that really differed from the mirror.
    pub async fn write(&mut self, tx: &mut Tx) -> Result<Vec<ObjectKey>, store::Error> {
        let objects = std::mem::take(&mut self.objects);
        if objects.is_empty() { Ok(Vec::new()) } else { tx.mirror(&objects).await }
    }
}

/// What planning needs of an object. Its status and resource version are left out, so that they cause no writes.
fn summary(kind: Kind, mut object: Value) -> Value {
    let take = |from: &mut Value, field: &str| (field.into(), from.get_mut(field).map(Value::take).unwrap_or_default());
    let mut summary: Map<_, _> = kind.content().iter().map(|field| take(&mut object, field)).collect();
    let fields = ["name", "uid", "labels", "annotations", "deletionTimestamp", "managedFields"];
    let mut metadata: Map<_, _> = fields.into_iter().map(|field| take(&mut object["metadata"], field)).collect();
    if let Some(managers) = metadata.get_mut("managedFields").and_then(Value::as_array_mut) {
        managers.retain(|entry| entry["manager"] != FIELD_MANAGER && entry["subresource"].is_null());
    }
    if let Some(annotations) = metadata.get_mut("annotations").and_then(Value::as_object_mut) {
        annotations.retain(|key, _| key != "kubectl.kubernetes.io/last-applied-configuration");
    }
    metadata.retain(|_, value| !value.is_null());
    summary.retain(|_, value| !value.is_null());
    summary.insert("metadata".into(), metadata.into());
    summary.into()
}
