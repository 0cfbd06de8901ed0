//! The rights that the worker has only where the configuration calls for them.

use std::collections::{BTreeMap, BTreeSet};

use domain::config::{self, Config};
use serde_json::{Value, json};

use crate::Custom;
use crate::rbac::{RBAC, worker_subject};

/// This label is on each of these roles and bindings, so that bootstrapping finds those that are no longer called for.
pub(crate) const LABEL: &str = "tenantry.dev/grant";

pub(crate) fn writes_secrets(config: &Config) -> bool {
    config.addons.values().any(|addon| addon.module.is_some())
}

/// Returns each role with its binding.
pub fn objects(config: &Config, settings: &config::Cluster) -> Vec<Value> {
    let rule = |group: &str, resources: &[&str], verbs: &[&str]| json!({"apiGroups": [group], "resources": resources, "verbs": verbs});
    let manage = ["get", "create", "patch", "delete"];
    let mut roles: Vec<(String, Option<&str>, Vec<Value>)> = Vec::new();
    if config.opentofu.is_some() {
        let rules = vec![
            rule("", &["limitranges", "namespaces", "resourcequotas", "serviceaccounts"], &["patch"]),
            rule("networking.k8s.io", &["networkpolicies"], &["patch"]),
            rule(RBAC, &["rolebindings"], &["patch"]),
            rule("storage.k8s.io", &["storageclasses"], &["patch"]),
            rule("apiextensions.k8s.io", &["customresourcedefinitions"], &["list"]),
        ];
        roles.push(("opentofu".into(), None, rules));
    }
    if writes_secrets(config) {
        roles.push(("outputs".into(), None, vec![rule("", &["secrets"], &manage[1..])]));
    }
    if let Some(argo) = &settings.argo_cd {
        roles.push(("argo-cd".into(), Some(&argo.namespace), vec![rule("argoproj.io", &["appprojects"], &manage)]));
    }
    for (name, addon) in &config.addons {
        if let Some(object) = addon.object.as_ref().map(|body| Custom { body, plural: addon.plural.as_ref() }) {
            let group = object.version().split_once('/').map_or("", |(group, _)| group);
            roles.push((format!("addon-{name}"), None, vec![rule(group, &[&object.resource()], &manage)]));
        }
        let mut credentials = BTreeMap::<&str, BTreeSet<_>>::new();
        for secret in addon.credentials.secrets() {
            credentials.entry(&secret.namespace).or_default().insert(&secret.name);
        }
        for (namespace, names) in credentials {
            let mut read = rule("", &["secrets"], &["get"]);
            read["resourceNames"] = json!(names);
            roles.push((format!("addon-{name}"), Some(namespace), vec![read]));
        }
    }
    let pair = |(purpose, namespace, rules): (String, Option<&str>, Vec<Value>)| {
        let (name, kind) =
            (format!("tenantry-worker-{purpose}"), if namespace.is_some() { "Role" } else { "ClusterRole" });
        let mut metadata = json!({"name": name, "labels": {LABEL: "true"}});
        if let Some(namespace) = namespace {
            metadata["namespace"] = namespace.into();
        }
        let role = json!({"apiVersion": format!("{RBAC}/v1"), "kind": kind, "metadata": metadata, "rules": rules});
        let binding = json!({
            "apiVersion": format!("{RBAC}/v1"),
            "kind": format!("{kind}Binding"),
            "metadata": metadata,
            "roleRef": {"apiGroup": RBAC, "kind": kind, "name": name},
            "subjects": [worker_subject(settings)],
        });
        [role, binding]
    };
    roles.into_iter().flat_map(pair).collect()
}
