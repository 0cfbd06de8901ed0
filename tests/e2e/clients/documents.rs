//! The published documents, before a linter, a validator and a fuzzer.

use serde_json::{Value, json};

use super::{Workshop, download, run};
use crate::support::*;

#[tokio::test]
async fn redocly_passes_each_openapi_document() {
    let app = App::start().await;
    let Some(workshop) = Workshop::at(&app.dir) else { return };
    let mut redocly = workshop.command("redocly");
    redocly.args(["lint", "--format=stylish", "--config", &format!("{ROOT}/tests/clients/redocly.yaml")]);
    for name in ["openapi.json", "openapi-3.0.json", "openapi-servicenow.json"] {
        redocly.arg(download(&app, name).await);
    }
    run(&mut redocly).await;
}

#[tokio::test]
async fn the_requests_schema_passes_the_examples_and_refuses_what_the_api_does() {
    let app = App::start().await;
    let Some(workshop) = Workshop::at(&app.dir) else { return };
    let schema = download(&app, "tenant.schema.json").await;
    run(workshop.command("check-jsonschema").arg("--check-metaschema").arg(&schema)).await;
    let validator = || {
        let mut command = workshop.command("check-jsonschema");
        command.args(["--output-format=json", "--schemafile"]).arg(&schema);
        command
    };
    let examples = ["search", "payment", "vision"].map(|name| format!("{ROOT}/examples/{name}.yaml"));
    run(validator().args(examples)).await;

    let tenant = |patch| spec("a", 1).with(patch);
    let namespace = |patch| spec("a", 1).with_namespace(patch);
    let member = |name: &str, role: &str| tenant(json!({"members": [{"kind": "User", "name": name, "role": role}]}));
    let rule = |rule: Value| namespace(json!({"network": {"egress": [rule]}}));
    let host = |host: &str| namespace(json!({"ingress": {"classes": ["nginx"], "hosts": [host]}}));
    let labels = |count| tenant(json!({"labels": (0..count).map(|n| (format!("k{n}"), "v")).collect::<Value>()}));
    let pairs = [
        (tenant(json!({"name": "a".repeat(40)})), tenant(json!({"name": "a".repeat(41)}))),
        (tenant(json!({"name": "0-a"})), tenant(json!({"name": "A-"}))),
        (tenant(json!({"costCenter": "A_1.b"})), tenant(json!({"costCenter": "a b"}))),
        (tenant(json!({"displayName": "视觉"})), tenant(json!({"displayname": "a"}))),
        (tenant(json!({"members": []})), tenant(json!({"namespaces": []}))),
        (tenant(json!({"labels": {"a.io/B": "c"}})), tenant(json!({"labels": {"A.io/b": "c"}}))),
        (labels(64), labels(65)),
        (member("李 明", "viewer"), member("a ", "viewer")),
        (member("oidc:a", "admin"), member("system:masters", "admin")),
        (member("a", "editor"), member("a", "owner")),
        (spec("a", ".5"), spec("a", "1Gi")),
        (spec("a", "2e-1"), spec("a", -1)),
        (spec("a", "500m"), spec("a", "-1")),
        (namespace(json!({"quota": {"memory": 1 << 30}})), namespace(json!({"quota": {"memory": 4}}))),
        (namespace(json!({"quota": {"memory": "1.5G"}})), namespace(json!({"quota": {"memory": "512m"}}))),
        (namespace(json!({"quota": {"storage": 0}})), namespace(json!({"quota": {"memory": "4 GB"}}))),
        (namespace(json!({"quota": {"pods": "3"}})), namespace(json!({"quota": {"pods": 1.5}}))),
        (rule(json!({"cidr": "2001:db8::/32"})), rule(json!({"cidr": "192.0.2.1"}))),
        (rule(json!({"tenant": "$-a"})), rule(json!({"tenant": "$-a", "namespace": "default"}))),
        (host("*.$.example.com"), host("shop")),
    ];
    let (mut validate, mut faulty) = (validator(), Vec::new());
    for (index, (good, bad)) in pairs.iter().enumerate() {
        app.admin.post("/v1/tenants?dryRun=true", good).await.is(200);
        app.admin.post("/v1/tenants?dryRun=true", bad).await.refused(422, "invalid");
        for (name, request) in [(format!("good-{index}.json"), good), (format!("bad-{index}.json"), bad)] {
            std::fs::write(app.dir.join(&name), request.to_string().replace('$', &app.prefix)).unwrap();
            validate.arg(name);
        }
        faulty.push(json!(format!("bad-{index}.json")));
    }
    let report: Value = serde_json::from_slice(&validate.output().await.unwrap().stdout).unwrap();
    let mut refused = domain::items(&report["errors"].each("/filename")).to_vec();
    refused.dedup();
    assert_eq!(refused, faulty);
}

/// It makes namespaces of any name, so it has a cluster of its own.
#[tokio::test]
async fn schemathesis_finds_no_server_error_and_no_undocumented_answer() {
    let Some(workshop) = Workshop::at(ROOT.as_ref()) else { return };
    let shared = Box::leak(Box::new(Shared::start("fuzzed", json!({})).await));
    // Without OpenTofu, which could fetch a provider.
    let tiny = json!({"quota": {"cpu": "100m", "memory": "128Mi", "pods": 1}});
    let config = json!({"opentofu": null, "addons": null, "blueprints": {"tiny": tiny}});
    let app = App::prepare(shared).await.launch(config).await;
    // The receiver is the app itself, on loopback.
    let webhook = app.admin.post("/v1/webhooks", &json!({"url": format!("{}/healthz", app.admin.url)})).await;
    let namespaces = [namespace("a", 1), namespace("b", 1)];
    let open = json!({"blueprint": "tiny", "storage": ["ssd"], "deletionProtection": false, "namespaces": namespaces});
    app.onboard(spec("a", 1).with(open)).await;
    app.cluster.edit_quota("$-a", json!({"pods": "11"})).await;
    eventually(1, async || app.drift("$-a").await.len()).await;
    let asked = app.lead.post("/v1/tenants?review=true", &spec("c", 1)).await.awaits();
    let existing = json!({
        "tenant": "$-a", "namespace": "$-b", "cluster": "local", "pool": "$",
        "operations": asked["id"], "digest": asked["plan"]["digest"], "webhooks": webhook.is(201)["id"],
    });

    let mut document = app.admin.read("/openapi.json").await;
    close(&mut document);
    std::fs::write(app.dir.join("closed.json"), document.to_string()).unwrap();
    let mut fuzzer = workshop.command("schemathesis");
    fuzzer.current_dir(&app.dir).env("EXISTING", existing.to_string().replace('$', &app.prefix));
    fuzzer.env("SCHEMATHESIS_HOOKS", format!("{ROOT}/tests/clients/hooks.py")).env("PYTHONDONTWRITEBYTECODE", "1");
    fuzzer.args(["--config-file", &format!("{ROOT}/tests/clients/schemathesis.toml"), "run", "closed.json"]);
    let token = format!("Authorization: Bearer {}", app.token("admin", "platform-admin", &[]));
    fuzzer.args(["--url", &app.admin.url, "--header", &token]);
    // Tenantry calls a subscription's address, so the fuzzer gets no call that could set one.
    fuzzer.args(["--exclude-operation-id", "createWebhook", "--exclude-operation-id", "changeWebhook"]);
    let schemas = document["components"]["schemas"].as_object().unwrap().iter();
    let with_url = schemas.filter(|(_, schema)| schema["properties"]["url"].is_object()).map(|(name, _)| name);
    assert_eq!(with_url.collect::<Vec<_>>(), ["Webhook", "WebhookChange", "WebhookRequest"]);

    let report = run(&mut fuzzer).await;
    println!("{report}");
    // It ends well even when one of its own threads has crashed.
    assert!(!report.contains("Traceback"), "{report}");
    let operations = app.admin.read("/v1/operations?limit=500").await;
    assert!(domain::items(&operations["items"]).len() > 20, "too few of its changes were accepted");
}

/// Takes away the room for later versions, so that an undocumented field or value is a departure. It also takes away
/// the headers that would get a platform-admin nothing but 403.
fn close(part: &mut Value) {
    match part {
        Value::Object(fields) => {
            fields.values_mut().for_each(close);
            if let Some(known) = fields.remove("x-extensible-enum") {
                fields.insert("enum".into(), known);
            }
            if fields.contains_key("properties") {
                fields.entry("additionalProperties").or_insert(false.into());
            }
        }
        Value::Array(items) => {
            items.retain(|item| !item["$ref"].mentions("OnBehalfOf"));
            items.iter_mut().for_each(close);
        }
        _ => {}
    }
}
