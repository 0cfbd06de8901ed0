//! Compares objects. A comparison covers all of an object's content, so that an added field counts, but only those
//! labels and annotations that Tenantry has set or is about to set.

use std::collections::{BTreeMap, BTreeSet};

use domain::{Field, Kind, Quantity, labels, pointer};
use serde_json::{Map, Value};

const METADATA: [&str; 2] = ["labels", "annotations"];

/// Returns the fields in which `before` differs from `after`. Only the labels and annotations in `ours` count.
pub fn diff(kind: Kind, before: &Value, after: &Value, ours: &[&Value]) -> Vec<Field> {
    let (mut before, mut after) = (flatten(kind, before, after, ours), flatten(kind, after, before, ours));
    let paths: BTreeSet<String> = before.keys().chain(after.keys()).cloned().collect();
    let field = |path: String| {
        let (before, after) = (before.remove(&path).unwrap_or_default(), after.remove(&path).unwrap_or_default());
        (before != after).then_some(Field { path, before, after })
    };
    paths.into_iter().filter_map(field).collect()
}

/// Returns the fields in which a live object differs from the body that was written.
pub fn departures(kind: Kind, written: &Value, live: &Value) -> Vec<Field> {
    diff(kind, written, live, &[written])
}

/// Whether Kubernetes refuses to change this field.
pub fn is_fixed(kind: Kind, field: &Field) -> bool {
    let fixed: &[&str] = match kind {
        Kind::StorageClass => &["/provisioner", "/parameters", "/reclaimPolicy", "/volumeBindingMode"],
        Kind::RoleBinding => &["/roleRef"],
        Kind::ResourceQuota => &["/spec/scopes"],
        Kind::Namespace
        | Kind::LimitRange
        | Kind::NetworkPolicy
        | Kind::ServiceAccount
        | Kind::PersistentVolumeClaim
        | Kind::Ingress
        | Kind::Addon
        | Kind::AppProject => &[],
    };
    fixed.iter().any(|prefix| field.path.starts_with(prefix))
}

/// Returns the live object with `wanted`'s content. It keeps other people's metadata and the resource version.
pub fn overwritten(kind: Kind, live: &Value, written: Option<&Value>, wanted: &Value) -> Value {
    let mut object = live.clone();
    for field in kind.content() {
        object[field] = wanted[field].clone();
    }
    for map in METADATA {
        let mut entries = live["metadata"][map].as_object().cloned().unwrap_or_default();
        entries.retain(|key, _| written.is_none_or(|written| written["metadata"][map].get(key).is_none()));
        entries.extend(wanted["metadata"][map].as_object().cloned().unwrap_or_default());
        object["metadata"][map] = entries.into();
    }
    object
}

/// Returns the body that was written, with the live object's values for every field that Tenantry manages.
pub fn as_live(kind: Kind, written: &Value, live: &Value) -> Value {
    if departures(kind, written, live).is_empty() {
        return written.clone();
    }
    let mut patch = serde_json::json!({});
    for map in METADATA {
        for key in written["metadata"][map].as_object().into_iter().flat_map(Map::keys) {
            patch["metadata"][map][key] = live["metadata"][map][key].clone();
        }
    }
    let mut body = written.clone();
    for field in kind.content() {
        (body[field], patch[field]) = (Value::Null, live[field].clone());
    }
    json_patch::merge(&mut body, &patch);
    body
}

/// The object without the labels and annotations that mark it as Tenantry's.
pub fn unmarked(object: &Value) -> Value {
    let mut object = object.clone();
    for map in METADATA {
        if let Some(entries) = object["metadata"].get_mut(map).and_then(Value::as_object_mut) {
            entries.retain(|key, _| !key.starts_with(labels::PREFIX));
        }
    }
    object
}

/// Returns the object's values by path, without the parts that are identical in `other`.
fn flatten(kind: Kind, object: &Value, other: &Value, ours: &[&Value]) -> BTreeMap<String, Value> {
    let mut flat = BTreeMap::new();
    for map in METADATA {
        for key in ours.iter().filter_map(|body| body["metadata"][map].as_object()).flat_map(Map::keys) {
            let value = &object["metadata"][map][key];
            if *value != other["metadata"][map][key] {
                flat.insert(pointer(&format!("/metadata/{map}"), key), value.clone());
            }
        }
    }
    for field in kind.content().iter().filter(|field| object[field] != other[field]) {
        descend(kind, format!("/{field}"), &object[field], &mut flat);
    }
    flat
}

fn descend(kind: Kind, path: String, value: &Value, flat: &mut BTreeMap<String, Value>) {
    let leaf = match value {
        // An add-on's values may mean something by their order, or by being empty.
        Value::Array(_) if kind.is_addon() => value.clone(),
        Value::Object(fields) if kind.is_addon() && fields.is_empty() => value.clone(),
        Value::Object(fields) => {
            return fields.iter().for_each(|(key, inner)| descend(kind, pointer(&path, key), inner, flat));
        }
        Value::Array(list) if lists(kind) == Lists::ByPosition || list.is_empty() => {
            return list.iter().enumerate().for_each(|(at, inner)| descend(kind, format!("{path}/{at}"), inner, flat));
        }
        Value::Array(list) if lists(kind) == Lists::Unordered => {
            let mut list = list.clone();
            list.sort_by_cached_key(Value::to_string);
            list.into()
        }
        Value::String(text) if holds_quantities(kind) => {
            text.parse::<Quantity>().map_or(text.clone(), |amount| amount.spell(&path)).into()
        }
        other => other.clone(),
    };
    flat.insert(path, leaf);
}

/// How the lists in an object are compared.
#[derive(PartialEq)]
enum Lists {
    /// Each entry is compared field by field with the entry at the same index.
    ByPosition,
    /// The list is one value, and its order counts, as that of mount options does.
    Ordered,
    /// The list is one value, and its order doesn't count, as that of subjects and network rules doesn't.
    Unordered,
}

fn lists(kind: Kind) -> Lists {
    match kind {
        Kind::LimitRange => Lists::ByPosition,
        Kind::StorageClass | Kind::Addon | Kind::AppProject => Lists::Ordered,
        Kind::Namespace
        | Kind::ResourceQuota
        | Kind::NetworkPolicy
        | Kind::ServiceAccount
        | Kind::RoleBinding
        | Kind::PersistentVolumeClaim
        | Kind::Ingress => Lists::Unordered,
    }
}

/// Whether the strings in an object's content are quantities, which are compared by value.
fn holds_quantities(kind: Kind) -> bool {
    match kind {
        Kind::ResourceQuota | Kind::LimitRange => true,
        Kind::Namespace
        | Kind::StorageClass
        | Kind::NetworkPolicy
        | Kind::ServiceAccount
        | Kind::RoleBinding
        | Kind::PersistentVolumeClaim
        | Kind::Ingress
        | Kind::Addon
        | Kind::AppProject => false,
    }
}
