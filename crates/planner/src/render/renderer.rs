//! What all rendered objects share.

use domain::{ClusterInputs, Inputs, Metadata, ObjectKey, Owner, TenantSpec, labels};
use serde_json::{Value, json};

use crate::resolve::namespace::Settled;

pub(crate) struct Renderer<'a> {
    pub owner: Owner,
    pub spec: &'a TenantSpec,
    pub inputs: &'a Inputs,
}

impl Renderer<'_> {
    pub(super) fn object(&self, key: ObjectKey, content: Value) -> (ObjectKey, Value) {
        let mut body = json!({
            "apiVersion": key.kind.api_version(),
            "kind": key.kind,
            "metadata": {
                "name": key.name,
                "labels": {
                    labels::INSTALLATION: self.owner.installation,
                    labels::TENANT_ID: self.owner.tenant,
                    labels::TENANT_NAME: self.spec.name,
                },
            },
        });
        // Merging drops the nulls, which stand for fields that are left out.
        json_patch::merge(&mut body, &json!({"metadata": {"namespace": key.namespace}}));
        json_patch::merge(&mut body, &content);
        (key, body)
    }

    pub(super) fn cluster(&self, namespace: &Settled) -> &ClusterInputs {
        &self.inputs.clusters[&namespace.place.cluster]
    }
}
