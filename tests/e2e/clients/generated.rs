//! Each client takes a tenant through a refusal, onboarding, an approval and deletion, and then meets a later version.

use std::sync::{Arc, Mutex};

use actix_web::{HttpServer, web};
use serde_json::{Value, json};
use tokio::process::Command;

use super::{Workshop, run};
use crate::support::*;

/// A client that sent an empty list for an absent one would lose this blueprint's storage.
async fn app() -> App {
    App::with(json!({"blueprints": {"stocked": {"pool": "$", "storage": ["ssd"]}}})).await
}

#[tokio::test]
async fn openapi_python_client_makes_a_working_client() {
    let app = app().await;
    let Some(workshop) = Workshop::with_client(&app, "python", "openapi.json").await else { return };
    tell(&app, workshop.command("python").arg("story.py")).await;
}

#[tokio::test]
async fn openapi_typescript_makes_a_working_client() {
    let app = app().await;
    let Some(workshop) = Workshop::typescript(&app).await else { return };
    tell(&app, &mut workshop.node("tests/clients/story.ts")).await;
}

#[tokio::test]
async fn openapi_generator_makes_a_working_java_client() {
    let app = app().await;
    let Some(workshop) = Workshop::with_client(&app, "java", "openapi-3.0.json").await else { return };
    tell(&app, workshop.command("java").args(["-cp", "classes:*", "Story"])).await;
}

async fn tell(app: &App, story: &mut Command) {
    let more = json!({"network": {"egress": [{"cidr": "192.0.2.0/24"}]}});
    let operation = app.onboard(spec("model", 0.5).with_namespace(more)).await;
    let mut tenant = app.tenant("$-model").await.with(json!({"spec": {"engine": "opentofu"}}));
    let values = json!({"size": "small", "storageGB": 50, "backup": {"days": [1, 7], "on": true}});
    tenant["spec"]["namespaces"][0]["addons"] = json!([{"name": "db", "type": "database", "values": values}]);
    let tenant = novel(tenant);
    let (later, received) = later_version(tenant.clone(), novel(operation));

    let tokens = [app.token("lead", "requester", &[]), app.token("approver", "approver", &[])];
    run(story.args([&app.admin.url, &later]).args(tokens).arg(format!("{}-story", app.prefix))).await;

    let deletion = &app.admin.read("/v1/operations?tenant=$-story").await["items"][0];
    let outcome = ["kind", "state", "requestedBy", "approvedBy"].map(|field| &deletion[field]);
    assert_eq!(outcome, ["delete", "succeeded", "lead", "approver"]);
    assert!(!app.cluster.has("namespaces/$-story").await);
    // What the client didn't know is still there, and it has added nothing.
    assert_eq!(*received.lock().unwrap(), tenant["spec"]);
}

/// With a new field in each object, and a new value in each enum.
fn novel(value: Value) -> Value {
    let enums = ["phase", "state", "stage", "kind", "action", "role", "engine"];
    let field = |(key, value): (String, Value)| match enums.contains(&key.as_str()) {
        true => (key, json!("novel")),
        false => (key, novel(value)),
    };
    match value {
        Value::Object(fields) => fields.into_iter().map(field).chain([("novelty".into(), json!("1"))]).collect(),
        Value::Array(items) => items.into_iter().map(novel).collect(),
        other => other,
    }
}

/// A stand-in that answers with this tenant and operation. It keeps the request that it is sent.
fn later_version(tenant: Value, operation: Value) -> (String, Arc<Mutex<Value>>) {
    let (listener, received) = (std::net::TcpListener::bind("127.0.0.1:0").unwrap(), Arc::new(Mutex::default()));
    let (url, kept) = (format!("http://{}", listener.local_addr().unwrap()), received.clone());
    let server = HttpServer::new(move || {
        let (tenant, operation, kept) = (tenant.clone(), operation.clone(), kept.clone());
        let put = move |web::Json(body)| {
            *kept.lock().unwrap() = body;
            std::future::ready(actix_web::HttpResponse::Accepted().json(&operation))
        };
        let get = move || std::future::ready(web::Json(tenant.clone()));
        actix_web::App::new().service(web::resource("/v1/tenants/{tenant}").get(get).put(put))
    });
    tokio::spawn(server.workers(1).disable_signals().listen(listener).unwrap().run());
    (url, received)
}
