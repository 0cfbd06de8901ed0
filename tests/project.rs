//! What must hold of the project itself.
#![allow(clippy::unwrap_used)]

#[path = "project/circles.rs"]
mod circles;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::process::Command;

use serde_json::Value;

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/..");

/// Each file of `openapi/`, as it should be.
fn documents() -> BTreeMap<&'static str, Value> {
    let derived = api::DERIVED.iter().map(|derived| (derived.file, derived.content.clone()));
    derived.chain([("tenantry.json", api::document())]).collect()
}

#[test]
fn the_committed_openapi_documents_are_current() {
    for (name, document) in documents() {
        let (file, current) = (Path::new(ROOT).join("openapi").join(name), format!("{document:#}\n"));
        if std::env::var_os("UPDATE_OPENAPI").is_some() {
            std::fs::write(&file, &current).unwrap();
        }
        let is_current = std::fs::read_to_string(file).unwrap() == current;
        assert!(is_current, "{name} is out of date; run this test with UPDATE_OPENAPI=1");
    }
}

#[test]
fn every_reference_in_the_openapi_documents_leads_somewhere() {
    for (name, document) in documents() {
        let text = document.to_string();
        let references: BTreeSet<_> =
            text.split(r##""$ref":"#"##).skip(1).map(|rest| rest.split('"').next().unwrap()).collect();
        assert!(references.iter().any(|reference| reference.ends_with("/NamespaceSpec")), "{name}");
        for reference in references {
            assert!(document.pointer(reference).is_some(), "{name}: {reference}");
        }
    }
}

#[test]
fn every_schema_is_described_and_every_note_is_on_something_that_exists() {
    let document = api::document();
    for (name, schema) in document["components"]["schemas"].as_object().unwrap() {
        assert!(schema["description"].is_string(), "{name} needs a doc comment");
    }
    let notes = domain::document::one_yaml(include_bytes!("../api/src/openapi/notes.yaml")).unwrap();
    for (name, note) in notes["components"]["schemas"].as_object().unwrap() {
        for field in note["properties"].as_object().into_iter().flat_map(|fields| fields.keys()) {
            let schema = &document["components"]["schemas"][name]["properties"][field];
            assert!(schema["type"] != Value::Null || schema["$ref"].is_string(), "there is no {name}.{field}");
        }
    }
}

#[test]
fn servicenow_gets_only_what_its_importer_reads() {
    let document = &documents()["tenantry-servicenow.json"];
    assert_eq!(document["openapi"], "3.0.3");
    assert_eq!(document["paths"]["/v1/tenants"]["post"]["operationId"], "createTenant");
    for keyword in ["oneOf", "anyOf", "allOf", "additionalProperties"] {
        assert!(!document.to_string().contains(keyword), "{keyword}");
    }
}

#[test]
fn imports_point_down() {
    let may_import = BTreeMap::from([
        ("domain", ""),
        ("telemetry", ""),
        ("sandbox", ""),
        ("planner", "domain"),
        ("lifecycle", "domain planner"),
        ("store", "domain lifecycle planner"),
        ("cluster", "domain"),
        ("integrations", "domain telemetry"),
        ("opentofu", "domain"),
        ("app", "domain integrations lifecycle planner store telemetry"),
        ("api", "app domain telemetry"),
        ("worker", "app cluster domain integrations lifecycle opentofu planner store telemetry"),
    ]);
    let does_io = ["tokio", "sqlx", "kube", "reqwest", "actix-web"];
    let metadata = Command::new(env!("CARGO"))
        .args(["metadata", "--no-deps", "--format-version=1"])
        .current_dir(ROOT)
        .output()
        .unwrap();
    let metadata: Value = serde_json::from_slice(&metadata.stdout).unwrap();
    let packages = domain::items(&metadata["packages"]);
    assert_eq!(packages.len(), may_import.len() + 1);
    for package in packages {
        let Some(name) = package["name"].as_str().unwrap().strip_prefix("tenantry-") else { continue };
        for import in domain::items(&package["dependencies"]).iter().map(|import| import["name"].as_str().unwrap()) {
            let is_allowed = match import.strip_prefix("tenantry-") {
                Some(ours) => may_import[name].split(' ').any(|allowed| allowed == ours),
                None if ["domain", "planner", "lifecycle"].contains(&name) => !does_io.contains(&import),
                None => import != "kube" || ["cluster", "sandbox"].contains(&name),
            };
            assert!(is_allowed, "{name} imports {import}");
        }
    }
}
