//! Builds the objects that all tenants of a cluster share.

use std::collections::BTreeMap;

use domain::config::{self, Config, Pinning, SYSTEM_NAMESPACE, WORKER_ACCOUNT};
use domain::{ClusterName, Problem, document, items};
use serde_json::{Value, json};

use crate::rbac::{RBAC, worker_subject};

pub(crate) const ADMISSION: &str = "admissionregistration.k8s.io";
pub(crate) const OPERATIONS: &str = "tenantry-operations";
const POLICIES: [&str; 9] = [
    "tenantry-access",
    "tenantry-ingress",
    "tenantry-pool",
    "tenantry-protection",
    "tenantry-services",
    "tenantry-storage",
    "tenantry-unpinned",
    "tenantry-worker",
    "tenantry-worker-elsewhere",
];
pub(crate) const MUTATIONS: [&str; 2] = ["tenantry-pool", "tenantry-storage"];
const ADMINISTRATOR: &str = "authorizer.group('*').resource('*').check('*').allowed()";

/// How pods are kept on their pool in one cluster.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Pins {
    /// Pods are pinned by MutatingAdmissionPolicies of this API version.
    Mutated(&'static str),
    Refused,
    Warned,
    /// There is one pool, so there is nothing to keep them from.
    Unneeded,
}

impl Pins {
    /// `mutation` is the version in which the cluster serves MutatingAdmissionPolicy.
    pub fn choose(configured: Option<Pinning>, mutation: Option<&'static str>, pools: usize) -> Result<Self, String> {
        match (configured, mutation) {
            (Some(Pinning::Refuse), _) => Ok(Self::Refused),
            (Some(Pinning::Warn), _) => Ok(Self::Warned),
            (_, Some(version)) => Ok(Self::Mutated(version)),
            (None, None) if pools <= 1 => Ok(Self::Unneeded),
            _ => Err("this cluster has no MutatingAdmissionPolicy to pin pods to their pool; set its `pinning` to `refuse`, \
                 to refuse a pod that doesn't select its pool, or to `warn`"
                .into()),
        }
    }
}

/// Returns the names of the validating policies that this configuration calls for, and of their bindings.
pub fn policies(config: &Config) -> impl Iterator<Item = &'static str> + use<> {
    POLICIES.into_iter().chain(crate::grants::writes_secrets(config).then_some("tenantry-worker-secrets"))
}

pub(crate) fn read(text: &str) -> Result<Vec<Value>, Problem> {
    document::yaml(text.as_bytes(), document::LARGEST_BODY)
}

pub(crate) fn worker() -> Result<Vec<Value>, Problem> {
    read(include_str!("../bootstrap/worker.yaml"))
}

/// Returns the objects in the order in which to apply them: the policies come before the rights that they limit.
pub fn objects(config: &Config, name: &ClusterName, pins: Pins) -> Result<Vec<Value>, Problem> {
    let settings = config.clusters.get(name).ok_or_else(|| Problem::not_found("cluster", name))?;
    let account = format!("system:serviceaccount:{SYSTEM_NAMESPACE}:{WORKER_ACCOUNT}");
    let reserved: Vec<_> =
        config.reserved_in(name).map(|pattern| pattern.replace('*', ".*").replace('?', ".")).collect();
    let constants = BTreeMap::from([
        ("$POOL_LABEL", json!(settings.pool_label())),
        ("$WORKER", json!(settings.worker_user.as_ref().unwrap_or(&account))),
        ("$RESERVED", json!(format!("^({})$", reserved.join("|")))),
        ("$ADOPTION", json!(settings.adoption)),
    ]);
    let specs = |text| {
        Ok::<_, Problem>(
            read(text)?
                .into_iter()
                .flat_map(|all| serde_json::from_value::<BTreeMap<String, Value>>(filled(all, &constants)))
                .flatten(),
        )
    };

    let mut objects = Vec::new();
    let secrets = specs(include_str!("../bootstrap/secrets.yaml"))?.filter(|_| crate::grants::writes_secrets(config));
    for (name, mut spec) in specs(include_str!("../bootstrap/validating.yaml"))?.chain(secrets) {
        let administrator = json!({"name": "administrator", "expression": ADMINISTRATOR});
        spec["variables"] = [&administrator].into_iter().chain(items(&spec["variables"])).cloned().collect();
        for validation in spec["validations"].as_array_mut().into_iter().flatten() {
            validation["reason"] = json!("Forbidden");
        }
        let action = match (name.as_str(), pins) {
            ("tenantry-unpinned", Pins::Warned) => "Warn",
            ("tenantry-unpinned", Pins::Unneeded) => "Audit",
            _ => "Deny",
        };
        objects.extend(policy(
            "Validating",
            "v1",
            &name,
            spec,
            json!({"policyName": name, "validationActions": [action]}),
        ));
    }
    if let Pins::Mutated(version) = pins {
        let all = specs(include_str!("../bootstrap/mutating.yaml"))?;
        objects
            .extend(all.flat_map(|(name, spec)| policy("Mutating", version, &name, spec, json!({"policyName": name}))));
    }
    objects.extend(read(include_str!("../bootstrap/roles.yaml"))?.into_iter().chain(worker()?));
    objects.extend(bindings(settings).chain(crate::grants::objects(config, settings)));
    Ok(objects)
}

/// JSON's literals are CEL's too.
fn filled(value: Value, constants: &BTreeMap<&str, Value>) -> Value {
    match value {
        Value::String(text) => constants
            .iter()
            .fold(text, |text, (name, value)| text.replace(name, &value.to_string()))
            .replace('\n', " ")
            .into(),
        Value::Array(list) => list.into_iter().map(|item| filled(item, constants)).collect(),
        Value::Object(fields) => fields.into_iter().map(|(key, value)| (key, filled(value, constants))).collect(),
        other => other,
    }
}

fn policy(policy_type: &str, version: &str, name: &str, spec: Value, binding: Value) -> [Value; 2] {
    [("", spec), ("Binding", binding)].map(|(suffix, spec)| {
        let kind = format!("{policy_type}AdmissionPolicy{suffix}");
        json!({"apiVersion": format!("{ADMISSION}/{version}"), "kind": kind, "metadata": {"name": name}, "spec": spec})
    })
}

fn bindings(settings: &config::Cluster) -> impl Iterator<Item = Value> {
    let binding = |name: &str, role: &str, subject: Value| {
        json!({
            "apiVersion": format!("{RBAC}/v1"),
            "kind": "ClusterRoleBinding",
            "metadata": {"name": name},
            "roleRef": {"apiGroup": RBAC, "kind": "ClusterRole", "name": role},
            "subjects": [subject],
        })
    };
    let group = settings.operations_group.as_ref().map(|group| format!("{}{group}", settings.prefixes.group));
    let operations = group
        .map(|group| binding(OPERATIONS, "cluster-admin", json!({"apiGroup": RBAC, "kind": "Group", "name": group})));
    [binding(WORKER_ACCOUNT, WORKER_ACCOUNT, worker_subject(settings))].into_iter().chain(operations)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn several_pools_and_no_mutation_need_a_choice() {
        assert!(Pins::choose(None, None, 2).is_err_and(|why| why.contains("`pinning`")));
        assert!(Pins::choose(Some(Pinning::Mutate), None, 1).is_err());
        assert_eq!(Pins::choose(None, None, 1), Ok(Pins::Unneeded));
        assert_eq!(Pins::choose(None, Some("v1"), 2), Ok(Pins::Mutated("v1")));
        assert_eq!(Pins::choose(Some(Pinning::Warn), None, 2), Ok(Pins::Warned));
    }

    #[test]
    fn the_observer_looks_for_exactly_the_policies_that_are_installed() {
        let specs = read(include_str!("../bootstrap/validating.yaml")).unwrap();
        assert_eq!(specs[0].as_object().unwrap().keys().collect::<Vec<_>>(), POLICIES);
    }
}
