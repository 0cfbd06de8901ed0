//! A tenant's objects as files for other tools.

mod argocd;
mod hcl;
mod opentofu;

use std::collections::BTreeMap;

use domain::{ClusterName, Kind, ObjectKey, Objects, TenantName};
use serde_json::{Value, json};

pub use self::argocd::{ArgoCd, app_project};

/// Each file's text, by its path.
pub type Files = BTreeMap<String, String>;

pub const KUSTOMIZATION: &str = "kustomization.yaml";

/// `<tenant>.yaml`, in the order of applying.
pub fn yaml(tenant: &TenantName, objects: &Objects) -> Files {
    [(format!("{tenant}.yaml"), stream(objects.values()))].into()
}

/// A file for each namespace, one for what is in none, and the kustomization that lists them.
pub fn kustomize(objects: &Objects) -> Files {
    let mut files = Files::new();
    for (key, object) in objects {
        let path = key.place().map_or("cluster.yaml".into(), |place| format!("namespaces/{}.yaml", place.namespace));
        files.entry(path).or_default().push_str(&stream([object]));
    }
    files.insert(KUSTOMIZATION.into(), kustomization(files.keys().map(String::as_str)));
    files
}

pub fn kustomization<'a>(resources: impl Iterator<Item = &'a str>) -> String {
    let resources: Vec<_> = resources.collect();
    stream([&json!({"apiVersion": "kustomize.config.k8s.io/v1beta1", "kind": "Kustomization", "resources": resources})])
}

/// `<tenant>.yaml`, with the project and its applications. The objects are all of `cluster`.
pub fn argocd(tenant: &TenantName, cluster: &ClusterName, objects: &Objects, argo: &ArgoCd) -> Files {
    let places = objects.keys().filter(|key| key.kind == Kind::Namespace).filter_map(ObjectKey::place);
    let namespaces: Vec<_> = places.map(|place| place.namespace).collect();
    [(format!("{tenant}.yaml"), stream(&argocd::objects(tenant, cluster, &namespaces, argo)))].into()
}

/// `<tenant>.tf`, and a file that is the same for all tenants, under a name that none can have.
pub fn opentofu(tenant: &TenantName, objects: &Objects) -> Files {
    [("_versions.tf".into(), opentofu::VERSIONS.into()), (format!("{tenant}.tf"), opentofu::configuration(objects))]
        .into()
}

/// Each document begins with its marker, so that streams can be joined.
fn stream<'a>(objects: impl IntoIterator<Item = &'a Value>) -> String {
    // JSON is YAML too.
    let document = |object| serde_saphyr::to_string(object).unwrap_or_else(|_| format!("{object}\n"));
    objects.into_iter().map(|object: &Value| format!("---\n{}", document(object))).collect()
}
