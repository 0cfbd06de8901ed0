//! What all rendered objects share.

use std::collections::BTreeMap;

use domain::{ClusterInputs, Inputs, ObjectKey, Owner, TenantSpec, labels};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;
use serde::Serialize;
use serde_json::{Value, json};

use crate::resolve::namespace::ResolvedNamespace;

pub(crate) struct Renderer<'a> {
    pub owner: Owner,
    pub spec: &'a TenantSpec,
    pub inputs: &'a Inputs,
}

impl Renderer<'_> {
    /// Serializes the object that `build` makes from the key's name and namespace and the ownership labels.
    pub(super) fn object<T: Serialize>(
        &self,
        key: ObjectKey,
        build: impl FnOnce(ObjectMeta) -> T,
    ) -> (ObjectKey, Value) {
        let labels = BTreeMap::from([
            (labels::INSTALLATION.into(), self.owner.installation.to_string()),
            (labels::TENANT_ID.into(), self.owner.tenant.to_string()),
            (labels::TENANT_NAME.into(), self.spec.name.to_string()),
        ]);
        let metadata = ObjectMeta {
            name: Some(key.name.clone()),
            namespace: key.namespace.as_ref().map(ToString::to_string),
            labels: Some(labels),
            ..ObjectMeta::default()
        };
        (key, json!(build(metadata)))
    }

    pub(super) fn cluster(&self, namespace: &ResolvedNamespace) -> &ClusterInputs {
        &self.inputs.clusters[&namespace.place.cluster]
    }
}

pub(super) fn string_map(
    entries: impl IntoIterator<Item = (impl ToString, impl ToString)>,
) -> BTreeMap<String, String> {
    entries.into_iter().map(|(key, value)| (key.to_string(), value.to_string())).collect()
}

/// The API server doesn't store an empty list, so one is rendered as an absent field.
pub(super) fn non_empty<T>(list: Vec<T>) -> Option<Vec<T>> {
    (!list.is_empty()).then_some(list)
}
