//! What must hold of the project itself.
#![allow(clippy::unwrap_used)]

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::process::Command;

use serde_json::Value;

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/..");

#[test]
fn the_committed_openapi_document_is_current() {
    let (file, current) = (Path::new(ROOT).join("openapi/tenantry.json"), format!("{:#}\n", api::document()));
    if std::env::var_os("UPDATE_OPENAPI").is_some() {
        std::fs::write(&file, &current).unwrap();
    }
    assert!(
        std::fs::read_to_string(file).unwrap() == current,
        "it is out of date; run this test with UPDATE_OPENAPI=1"
    );
}

#[test]
fn every_reference_in_the_openapi_document_leads_somewhere() {
    let document = api::document();
    let text = document.to_string();
    let references: BTreeSet<_> =
        text.split(r##""$ref":"#"##).skip(1).map(|rest| rest.split('"').next().unwrap()).collect();
    assert!(references.contains("/components/schemas/TenantSpec"));
    for reference in references {
        assert!(document.pointer(reference).is_some(), "{reference}");
    }
}

#[test]
fn imports_point_down() {
    let may_import = BTreeMap::from([
        ("domain", ""),
        ("telemetry", ""),
        ("sandbox", ""),
        ("planner", "domain"),
        ("store", "domain"),
        ("cluster", "domain"),
        ("integrations", "domain telemetry"),
        ("opentofu", "domain"),
        ("intake", "domain integrations planner store telemetry"),
        ("api", "domain intake integrations store telemetry"),
        ("worker", "cluster domain intake integrations opentofu planner store telemetry"),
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
                None if ["domain", "planner"].contains(&name) => !does_io.contains(&import),
                None => import != "kube" || ["cluster", "sandbox"].contains(&name),
            };
            assert!(is_allowed, "{name} imports {import}");
        }
    }
}
