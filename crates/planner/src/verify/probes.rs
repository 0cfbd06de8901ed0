//! Builds the dry-run probes which show that a delivered namespace works. None of them stores anything.

use domain::config::Pinning;
use domain::{MemberRole, Metadata, labels};
use serde_json::{Value, json};

use crate::render::access::subjects;

/// Returns a minimal pod that the strictest Pod Security level admits. With `pinned`, it selects the namespace's pool.
pub fn pod(namespace: &Value, pool_label: &str, pinned: bool) -> Value {
    let context = json!({
        "allowPrivilegeEscalation": false,
        "capabilities": {"drop": ["ALL"]},
        "runAsNonRoot": true,
        "seccompProfile": {"type": "RuntimeDefault"},
    });
    let mut spec = json!({"containers": [{"name": "probe", "image": "pause", "securityContext": context}]});
    if pinned {
        json_patch::merge(&mut spec, &pin(namespace, pool_label));
    }
    json!({"metadata": {"generateName": "tenantry-probe-"}, "spec": spec})
}

/// The part of a pod's spec that keeps it on the namespace's pool.
fn pin(namespace: &Value, pool_label: &str) -> Value {
    if namespace.annotation(labels::UNLABELLED_POOL).is_none() {
        return json!({"nodeSelector": {pool_label: namespace.label(labels::POOL)}});
    }
    let terms = json!([{"matchExpressions": [{"key": pool_label, "operator": "DoesNotExist"}]}]);
    json!({"affinity": {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": terms}}}})
}

/// Checks the API server's response to the probe pod. `pinning` is absent where the cluster needs none. Unless the
/// operation wrote all the namespace's fences, a refusal may come from drift that it was to leave alone, and doesn't
/// fail the check.
pub fn check_pod(
    namespace: &Value,
    pool_label: &str,
    pinning: Option<Pinning>,
    wrote_all: bool,
    answer: Result<Value, String>,
) -> Result<&'static str, String> {
    let is_pinned = |pod: &Value| {
        let mut pinned = pod["spec"].clone();
        json_patch::merge(&mut pinned, &pin(namespace, pool_label));
        pinned == pod["spec"]
    };
    let is_platforms = |refusal: &str| {
        refusal.contains("admission webhook")
            || (refusal.contains("AdmissionPolicy") && !refusal.contains("'tenantry-"))
    };
    match answer {
        Ok(pod) if is_pinned(&pod) => Ok("admitted and pinned"),
        Ok(_) if pinning.is_none_or(|pinning| pinning == Pinning::Warn) => {
            Ok("admitted; this cluster doesn't pin pods")
        }
        Ok(_) => {
            Err(format!("a plain pod in {} isn't pinned to its pool; run `tenantry cluster check`", namespace.name()))
        }
        // The quota is checked last, so every other admission check has let the pod pass.
        Err(refusal) if refusal.contains("exceeded quota") => Ok("admitted but for a full quota"),
        Err(refusal) if is_platforms(&refusal) => {
            Ok("not tried, because the platform's own admission refuses the trial pod")
        }
        Err(refusal) if !wrote_all && !refusal.contains("'tenantry-") => {
            Ok("not tried, because something that this operation didn't write refuses the trial pod")
        }
        Err(refusal) => Err(format!("a plain pod in {} is refused: {refusal}", namespace.name())),
    }
}

/// Returns the spec of a SubjectAccessReview for a binding's first subject, for a right that the next narrower role
/// lacks.
pub fn access_review(binding: &Value) -> Option<Value> {
    let role = MemberRole::ALL.into_iter().find(|role| binding["roleRef"]["name"] == role.object_name())?;
    let (verb, resource) = match role {
        MemberRole::Admin => ("create", "serviceaccounts"),
        MemberRole::Editor => ("create", "pods"),
        MemberRole::Viewer => ("list", "pods"),
    };
    let (subject, namespace) = (subjects(binding).first()?, binding["metadata"]["namespace"].as_str()?);
    let name = subject["name"].as_str()?;
    let mut spec = match subject["kind"].as_str()? {
        "Group" => json!({"groups": [name]}),
        "User" => json!({"user": name}),
        _ => json!({"user": format!("system:serviceaccount:{namespace}:{name}")}),
    };
    spec["resourceAttributes"] = json!({"verb": verb, "resource": resource, "namespace": namespace});
    Some(spec)
}
