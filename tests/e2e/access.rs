//! Every endpoint in the OpenAPI document, as every kind of caller.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde_json::{Value, json};

use crate::support::*;

/// For each endpoint, the status for: a token with no role, another tenant's admin, the tenant's viewer, the tenant's
/// admin, an integration by itself, an auditor, an approver, and a platform-admin. With no token, all of `/v1` is 401.
const EXPECTED: &str = "
    getHealth              200 200 200 200 200 200 200 200
    getReadiness           200 200 200 200 200 200 200 200
    getMe                  403 200 200 200 200 200 200 200
    listClusters           403 200 200 200 200 200 200 200
    listPools              403 200 200 200 200 200 200 200
    listBlueprints         403 200 200 200 200 200 200 200
    listStorageProfiles    403 200 200 200 200 200 200 200
    listAddons             403 200 200 200 200 200 200 200
    getWhatIf              403 200 200 200 200 200 200 200
    listSizing             403 200 200 200 200 200 200 200
    listUsage              403 200 200 200 200 200 200 200
    listDrafts             403 403 403 403 403 403 200 200
    listTenants            403 200 200 200 200 200 200 200
    listOperations         403 200 200 200 200 200 200 200
    listEvents             403 200 200 200 200 200 200 200
    listDrift              403 200 200 200 200 200 200 200
    getTenant              403 404 200 200 404 200 200 200
    listResources          403 404 200 200 404 200 200 200
    listRevisions          403 404 200 200 404 200 200 200
    getDrift               403 404 200 200 404 200 200 200
    getOperation           403 404 200 200 404 200 200 200
    listRuns               403 404 200 200 404 200 200 200
    exportTenant           403 404 200 200 404 200 200 200
    createTenant           403 200 200 200 403 403 403 200
    putTenant              403 404 403 200 403 403 403 200
    patchTenant            403 404 403 200 403 403 403 200
    deleteTenant           403 404 403 200 403 403 403 200
    rollbackTenant         403 404 403 200 403 403 403 200
    rolloutTenant          403 404 403 403 403 403 403 200
    addNamespace           403 404 403 200 403 403 403 200
    patchNamespace         403 404 403 200 403 403 403 200
    deleteNamespace        403 404 403 200 403 403 403 200
    putMember              403 404 403 200 403 403 403 200
    deleteMember           403 404 403 200 403 403 403 200
    deleteMemberEverywhere 403 403 403 403 403 403 403 200
    repairDrift            403 404 403 200 403 403 403 200
    acceptDrift            403 404 403 200 403 403 403 200
    approveOperation       403 404 403 403 404 403 202 202
    rejectOperation        403 404 403 403 404 403 202 202
    cancelOperation        403 404 403 202 403 403 403 202
    retryOperation         403 404 403 200 404 403 403 200
    listWebhooks           403 403 403 403 403 200 403 200
    createWebhook          403 403 403 403 403 403 403 201
    getWebhook             403 403 403 403 403 200 403 200
    changeWebhook          403 403 403 403 403 403 403 200
    deleteWebhook          403 403 403 403 403 403 403 204
    rotateWebhookSecret    403 403 403 403 403 403 403 200
    listDeliveries         403 403 403 403 403 200 403 200
    replayDeliveries       403 403 403 403 403 403 403 202
    deliverTicketEvent     401 401 401 401 401 401 401 401
";

fn tenant() -> Value {
    let members =
        json!([{"kind": "User", "name": "lead", "role": "admin"}, {"kind": "User", "name": "guest", "role": "viewer"}]);
    spec("secret", 1).with(json!({"deletionProtection": false, "members": members, "namespaces": [namespace("secret", 1), namespace("more", 1)]}))
}

fn subscription() -> Value {
    static PORT: LazyLock<tokio::net::TcpSocket> = LazyLock::new(held_port);
    json!({"url": format!("http://{}", PORT.local_addr().unwrap()), "events": ["pool.overbooked"]})
}

fn body(endpoint: &str, operation: &Value) -> Value {
    match endpoint {
        "createTenant" => spec("new", 1),
        "putTenant" => tenant(),
        "patchTenant" | "patchNamespace" | "changeWebhook" | "rotateWebhookSecret" | "replayDeliveries" => json!({}),
        "createWebhook" => subscription(),
        "addNamespace" => namespace("new", 1),
        "putMember" => json!({"role": "editor"}),
        "rollbackTenant" => json!({"revision": 1}),
        "approveOperation" => json!({"digest": operation["plan"]["digest"]}),
        _ => Value::Null,
    }
}

#[tokio::test]
async fn every_endpoint_answers_each_caller_as_their_rights_say() {
    let app = App::start().await;
    app.onboard(tenant()).await;
    app.onboard(spec("other", 1).with(json!({"members": [{"kind": "User", "name": "stranger", "role": "admin"}]})))
        .await;
    app.cluster.edit_quota("$-secret", json!({"pods": "11"})).await;
    eventually(1, async || app.drift("$-secret").await.len()).await;
    let callers = [
        app.caller("lead", "no-role", &[]),
        app.caller("stranger", "requester", &[]),
        app.caller("guest", "requester", &[]),
        app.lead.clone(),
        app.caller("portal", "integration", &[]),
        app.caller("auditor", "auditor", &[]),
        app.approver.clone(),
        app.admin.clone(),
    ];
    let rows = EXPECTED.trim().lines().map(|line| line.split_whitespace().collect::<Vec<_>>());
    let mut expected: BTreeMap<_, _> = rows.map(|row| (row[0], row[1..].join(" "))).collect();

    let document = api::document();
    for (template, methods) in document["paths"].as_object().unwrap() {
        for (method, endpoint) in methods.as_object().unwrap() {
            let (method, name) =
                (method.to_uppercase().parse::<reqwest::Method>().unwrap(), endpoint["operationId"].as_str().unwrap());
            let is_dry = endpoint["parameters"].each("/name").mentions("dryRun");
            let mut statuses = Vec::new();
            for caller in [&app.bearer("")].into_iter().chain(&callers) {
                let operation = if template.starts_with("/v1/webhooks/") {
                    app.admin.post("/v1/webhooks", &subscription()).await.is(201)
                } else if template.contains("{id}") {
                    fresh_operation(&app, name).await
                } else {
                    json!({"id": ""})
                };
                let fill = [
                    ("{tenant}", "$-secret"),
                    ("{namespace}", "$-more"),
                    ("{cluster}", "local"),
                    ("{pool}", "$"),
                    ("{kind}", "User"),
                    ("{name}", "guest"),
                ];
                let path = fill.iter().fold(template.clone(), |path, (hole, value)| path.replace(hole, value));
                let path =
                    path.replace("{id}", operation["id"].as_str().unwrap()) + if is_dry { "?dryRun=true" } else { "" };
                let answer = if method == "GET" {
                    caller.get(&path).await
                } else {
                    caller.change(method.clone(), &path, &body(name, &operation)).await
                };
                let is_outsider = [2, 5].contains(&statuses.len());
                assert!(
                    !(is_outsider && answer.status == 200 && answer.body.mentions("$-secret")),
                    "{name} leaks: {}",
                    answer.body
                );
                statuses.push(answer.status.to_string());
            }
            assert_eq!(statuses[0], if template.starts_with("/v1") { "401" } else { "200" }, "{name} with no token");
            assert_eq!(Some(statuses[1..].join(" ")), expected.remove(name), "{name}");
        }
    }
    assert!(expected.is_empty(), "no such endpoints: {expected:?}");
}

/// One that awaits approval or, for a retry, was cancelled.
async fn fresh_operation(app: &App, endpoint: &str) -> Value {
    let operation = app.lead.patch("/v1/tenants/$-secret?review=true", &json!({})).await.awaits();
    if endpoint == "retryOperation" {
        app.lead.decide(&operation, "cancel").await.state("cancelled")
    } else {
        operation
    }
}
