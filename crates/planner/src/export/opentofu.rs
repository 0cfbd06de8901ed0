//! Objects as the Kubernetes provider's own resources, each with the block that imports it. Its generic resource,
//! `kubernetes_manifest`, would plan an update after every import.

use domain::{Kind, Metadata, ObjectKey, Objects, labels};
use serde_json::Value;

use super::hcl::{Body, literal, quoted};

pub const VERSIONS: &str = r#"# The provider finds the cluster through KUBE_CONFIG_PATH and KUBE_CTX.
terraform {
  required_providers {
    kubernetes = {
      source  = "registry.terraform.io/hashicorp/kubernetes"
      version = "~> 3.1"
    }
  }
}
"#;

/// The fields whose keys are data. Any other object is a block.
const MAPS: [&str; 8] =
    ["annotations", "default", "defaultRequest", "hard", "labels", "matchLabels", "max", "parameters"];

pub fn configuration(objects: &Objects) -> String {
    objects
        .iter()
        .map(|(key, object)| import(key) + "\n\n" + &resource(key, object) + "\n")
        .collect::<Vec<_>>()
        .join("\n")
}

fn import(key: &ObjectKey) -> String {
    let id = key.namespace.as_ref().map_or(key.name.clone(), |namespace| format!("{namespace}/{}", key.name));
    let (kind, name) = address(key);
    Body::default().with("to", format!("{kind}.{name}")).with("id", quoted(&id)).block("import")
}

fn resource(key: &ObjectKey, object: &Value) -> String {
    let mut metadata = body(&object["metadata"]);
    if let Some(place) = key.place().filter(|_| key.namespace.is_some()) {
        let (kind, name) = address(&place.key());
        metadata.set("namespace", format!("{kind}.{name}.metadata[0].name"));
    }
    let mut resource = Body::default();
    resource.nest("metadata", metadata);
    for field in key.kind.content().iter().filter(|field| !object[**field].is_null()) {
        add(&mut resource, field, &object[*field]);
    }
    let mut lifecycle = None::<Body>;
    if object.label(labels::PROTECTED).is_some() {
        lifecycle.get_or_insert_default().set("prevent_destroy", "true");
    }
    if let unread @ [_, ..] = &unread(key, object)[..] {
        lifecycle.get_or_insert_default().set("ignore_changes", format!("[{}]", unread.join(", ")));
    }
    if let Some(lifecycle) = lifecycle {
        resource.nest("lifecycle", lifecycle);
    }
    let (kind, name) = address(key);
    resource.block(&format!("resource \"{kind}\" \"{name}\""))
}

/// What the provider doesn't read on import, and so would plan to write: Kubernetes' own labels and annotations, and
/// its defaults for what the object leaves out.
fn unread(key: &ObjectKey, object: &Value) -> Vec<String> {
    let own = ["labels", "annotations"].into_iter().flat_map(|map| {
        let keys = object["metadata"][map].as_object().into_iter().flat_map(|entries| entries.keys());
        let is_hidden = |key: &&String| {
            let domain = key.split('/').next().unwrap_or_default();
            domain.ends_with("kubernetes.io") && domain != "app.kubernetes.io"
        };
        keys.filter(is_hidden).map(move |key| format!("metadata[0].{map}[{}]", quoted(key)))
    });
    let defaulted = match key.kind {
        Kind::ServiceAccount => Some("automount_service_account_token".into()),
        Kind::Namespace
        | Kind::StorageClass
        | Kind::ResourceQuota
        | Kind::LimitRange
        | Kind::NetworkPolicy
        | Kind::RoleBinding
        | Kind::PersistentVolumeClaim
        | Kind::Ingress
        | Kind::Addon
        | Kind::AppProject => None,
    };
    own.chain(defaulted).collect()
}

fn body(fields: &Value) -> Body {
    let mut body = Body::default();
    for (field, value) in fields.as_object().into_iter().flatten() {
        add(&mut body, field, value);
    }
    body
}

fn add(parent: &mut Body, field: &str, value: &Value) {
    match (field, value) {
        // Left out, a subject's namespace would be taken for `default`.
        ("subjects", Value::Array(subjects)) => subjects.iter().for_each(|subject| {
            let namespace = quoted(subject["namespace"].as_str().unwrap_or_default());
            parent.nest("subject", body(subject).with("namespace", namespace));
        }),
        ("limits", Value::Array(limits)) => limits.iter().for_each(|limit| parent.nest("limit", body(limit))),
        ("provisioner", _) => parent.set("storage_provisioner", literal(value)),
        (_, Value::Array(items)) if items.iter().any(Value::is_object) => {
            items.iter().for_each(|item| parent.nest(&snake_case(field), body(item)));
        }
        (_, Value::Object(_)) if !MAPS.contains(&field) => parent.nest(&snake_case(field), body(value)),
        _ => parent.set(&snake_case(field), literal(value)),
    }
}

/// A resource's type and name. No namespace's or object's name has an underscore, so no two get the same.
fn address(key: &ObjectKey) -> (String, String) {
    let name = key.namespace.as_ref().map_or(key.name.clone(), |namespace| format!("{namespace}_{}", key.name));
    let lead = if name.starts_with(|c: char| c.is_ascii_digit()) { "_" } else { "" };
    (format!("kubernetes{}_v1", snake_case(key.kind.into())), format!("{lead}{name}"))
}

fn snake_case(name: &str) -> String {
    name.chars()
        .map(|c| if c.is_ascii_uppercase() { format!("_{}", c.to_ascii_lowercase()) } else { c.into() })
        .collect()
}
