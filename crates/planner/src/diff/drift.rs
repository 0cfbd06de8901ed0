//! Finds drift, which is the difference between the live objects and what Tenantry wrote.

use domain::{
    ClusterNamespace, Drift, DriftType, DriftedField, FIELD_MANAGER, Field, Kind, Metadata, ObjectKey,
    PROVIDER_MANAGER, TenantName, Timestamp, items, labels,
};
use serde_json::Value;

use crate::diff::compare::departures;
use crate::diff::observed::ObservedState;
use crate::render::access::subjects;

impl ObservedState {
    /// Returns the tenant's drift, except in objects that are being written. `live` must hold all that is in the
    /// tenant's namespaces.
    pub fn drift(&self, tenant: &TenantName) -> Vec<Drift> {
        let is_busy = |key: &ObjectKey| self.inventory.get(key).is_some_and(|entry| entry.intent.is_some());
        let is_idle = |key: &ObjectKey| !is_busy(key) && !key.place().is_some_and(|place| is_busy(&place.key()));
        let item = |key: &ObjectKey, form, fields, manager| Drift {
            tenant: tenant.clone(),
            key: key.clone(),
            form,
            fields,
            manager,
        };
        let mut drift = Vec::new();
        for (key, written) in
            self.inventory.keys().filter(|key| is_idle(key)).filter_map(|key| Some((key, self.written(key)?)))
        {
            match self.ours(key).map(|live| (live, drifted_fields(key.kind, written, live))) {
                None => drift.push(item(key, DriftType::Missing, Vec::new(), None)),
                Some((_, fields)) if fields.is_empty() => {}
                Some((live, fields)) => {
                    let manager =
                        fields.iter().find_map(|field| field.manager.clone()).or_else(|| manager_of(live, ""));
                    drift.push(item(key, DriftType::Changed, fields, manager));
                }
            }
        }
        for (key, live) in self.live.iter().filter(|(key, _)| is_idle(key) && self.ours(key).is_none()) {
            let is_inside = key.place().is_some_and(|place| self.ours(&place.key()).is_some());
            if self.inventory.contains_key(key) || (is_inside && grants_access(key, live)) {
                drift.push(item(key, DriftType::Unmanaged, Vec::new(), manager_of(live, "")));
            }
        }
        drift
    }

    /// Whether writing the object again would undo this drift: no foreign object has its name, and its namespace isn't
    /// terminating.
    pub fn is_repairable(&self, drift: &Drift) -> bool {
        let is_open =
            |key: &ObjectKey| self.live.get(key).is_none_or(|live| self.ours(key).is_some() && !live.is_terminating());
        is_open(&drift.key) && drift.key.place().is_none_or(|place| is_open(&place.key()))
    }

    /// Until when someone has paused automatic repair in this namespace, if that is still ahead. A time that can't be
    /// read pauses it with no end, since whoever wrote it is counting on their hot fix to stay.
    pub fn paused_until(&self, place: &ClusterNamespace, now: Timestamp) -> Option<Timestamp> {
        let written = self.live.get(&place.key())?.annotation(labels::PAUSE_REPAIR)?;
        Some(written.trim().parse().unwrap_or(Timestamp::MAX_UTC)).filter(|until| *until > now)
    }
}

/// Whether someone else's object lets traffic or people in. Bindings for the namespace's own ServiceAccounts don't.
fn grants_access(key: &ObjectKey, live: &Value) -> bool {
    let namespace = key.namespace.as_deref().unwrap_or_default();
    let is_own = |subject: &Value| match subject["kind"].as_str() {
        Some("ServiceAccount") => subject["namespace"].as_str().is_none_or(|of| of == namespace),
        kind => kind == Some("Group") && subject["name"] == format!("system:serviceaccounts:{namespace}"),
    };
    match key.kind {
        Kind::NetworkPolicy => true,
        Kind::RoleBinding => !subjects(live).iter().all(is_own),
        Kind::Namespace
        | Kind::StorageClass
        | Kind::ResourceQuota
        | Kind::LimitRange
        | Kind::ServiceAccount
        | Kind::PersistentVolumeClaim
        | Kind::Ingress
        | Kind::Addon
        | Kind::AppProject => false,
    }
}

fn drifted_fields(kind: Kind, written: &Value, live: &Value) -> Vec<DriftedField> {
    let mut fields = departures(kind, written, live);
    if live.is_terminating() {
        let after = live["metadata"]["deletionTimestamp"].clone();
        fields.push(Field { path: "/metadata/deletionTimestamp".into(), before: Value::Null, after });
    }
    let blamed = |Field { path, before, after }| DriftedField { manager: manager_of(live, &path), path, before, after };
    fields.into_iter().map(blamed).collect()
}

/// The latest field manager, other than Tenantry, that owns the field at `path`. An empty path means any field.
fn manager_of(live: &Value, path: &str) -> Option<String> {
    // A list or an atomic map is owned as a whole, and shows as an empty set where the path goes on.
    let owns = |entry: &&Value| {
        let mut set = &entry["fieldsV1"];
        path.split('/').skip(1).all(|segment| {
            let is_whole = set.as_object().is_some_and(|fields| fields.is_empty());
            if !is_whole {
                set = &set[format!("f:{}", segment.replace("~1", "/").replace("~0", "~"))];
            }
            !set.is_null()
        })
    };
    let entries = items(&live["metadata"]["managedFields"]).iter();
    let others = entries.filter(|entry| {
        entry["manager"] != FIELD_MANAGER && entry["manager"] != PROVIDER_MANAGER && entry["subresource"].is_null()
    });
    others.filter(owns).max_by_key(|entry| entry["time"].as_str())?["manager"].as_str().map(Into::into)
}
