//! Lets scheduled pods be deleted on nodes that have no kubelet.
//!
//! A pod with a grace period stays until its kubelet confirms that it has stopped. Here it would stay for ever, and
//! so would its namespace. An admission policy therefore gives each pod a grace period of zero.

use anyhow::{Context, Result, ensure};
use k8s_openapi::api::core::v1::Pod;
use kube::api::{ApiResource, DynamicObject, GroupVersionKind, Patch, PatchParams, PostParams};
use kube::{Api, Client};
use serde_json::json;

use crate::FIELD_OWNER;

const POLICY: &str = "sandbox-no-grace-period";

pub async fn make_immediate(client: &Client) -> Result<()> {
    let pods = json!({"apiGroups": [""], "apiVersions": ["v1"], "resources": ["pods"], "operations": ["CREATE"]});
    let patch = "[JSONPatch{op: 'add', path: '/spec/terminationGracePeriodSeconds', value: 0}]";
    let policy = json!({
        "matchConstraints": {"resourceRules": [pods]},
        "mutations": [{"patchType": "JSONPatch", "jsonPatch": {"expression": patch}}],
        "reinvocationPolicy": "Never",
    });
    let binding = json!({"policyName": POLICY});

    for (kind, spec) in [("MutatingAdmissionPolicy", policy), ("MutatingAdmissionPolicyBinding", binding)] {
        let resource = ApiResource::from_gvk(&GroupVersionKind::gvk("admissionregistration.k8s.io", "v1beta1", kind));
        let object = DynamicObject::new(POLICY, &resource).data(json!({"spec": spec}));
        Api::<DynamicObject>::all_with(client.clone(), &resource)
            .patch(POLICY, &PatchParams::apply(FIELD_OWNER).force(), &Patch::Apply(object))
            .await
            .with_context(|| format!("can't apply the {kind} {POLICY}"))?;
    }
    Ok(())
}

/// Fails until the policy is in force, which takes the API server a moment after each start.
pub async fn is_immediate(client: &Client) -> Result<()> {
    let pod = json!({"metadata": {"name": "sandbox-probe"}, "spec": {"containers": [{"name": "a", "image": "a"}]}});
    let dry_run = PostParams { dry_run: true, ..PostParams::default() };
    let pods = Api::<Pod>::namespaced(client.clone(), "kube-system");
    let pod = pods.create(&dry_run, &serde_json::from_value(pod)?).await?;
    let grace_period = pod.spec.and_then(|spec| spec.termination_grace_period_seconds);
    ensure!(grace_period == Some(0), "the policy {POLICY} isn't in force");
    Ok(())
}
