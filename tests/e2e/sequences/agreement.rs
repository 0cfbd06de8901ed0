//! The cluster, the plan and the pool's books, compared for the tenant `$-a`.

use domain::{Quantity, items};
use serde_json::{Value, json};

use crate::support::{App, Json};

const LISTS: [&str; 7] = [
    "namespaces",
    "storageclasses",
    "resourcequotas",
    "limitranges",
    "networkpolicies",
    "serviceaccounts",
    "rolebindings",
];

/// Empty when the tenant is ready, the cluster holds exactly its objects, nothing is left to plan, and the pool has
/// reserved the sum of its quotas.
pub async fn disagreements(app: &App) -> Vec<String> {
    let tenant = app.tenant("$-a").await;
    let rendered = app.admin.read("/v1/tenants/$-a/resources").await["items"].take();
    let live = live_objects(app, tenant["id"].as_str().unwrap()).await;
    let mut found = Vec::new();
    let mut compare = |what: &str, actual: &Value, expected: &Value| {
        if actual != expected {
            found.push(format!("{what} is {actual}, and should be {expected}"));
        }
    };

    compare("the number of objects", &json!(live.len()), &json!(items(&rendered).len()));
    for wanted in items(&rendered) {
        let name = identity(wanted);
        let object = live.iter().find(|object| identity(object) == name).unwrap_or(&Value::Null);
        for (field, value) in wanted.as_object().unwrap() {
            if !["metadata", "apiVersion"].contains(&field.as_str()) {
                compare(&format!("{field} of {name}"), &object[field], value);
            }
        }
        let labels = &object["metadata"]["labels"];
        compare(&format!("labels of {name}"), labels, &labels.clone().with(wanted["metadata"]["labels"].clone()));
    }

    compare("the phase", &tenant["phase"], &json!("ready"));
    let again = app.admin.put("/v1/tenants/$-a?dryRun=true", &tenant["spec"]).await;
    compare("the plan for the same spec", again.body.pointer("/plan/changes").unwrap_or(&again.body), &json!([]));

    let reserved = &app.pool_named("$").await["reserved"];
    for (resource, key) in [("cpu", "requests.cpu"), ("memory", "requests.memory"), ("pods", "pods")] {
        let quotas = live.iter().filter_map(|object| object["spec"]["hard"][key].as_str());
        let sum: Quantity = quotas.map(|amount| amount.parse::<Quantity>().unwrap()).sum();
        compare(&format!("the reserved {resource}"), &reserved[resource], &json!(sum.spell(resource)));
    }
    found
}

fn identity(object: &Value) -> Value {
    json!([object["kind"], object["metadata"]["namespace"], object["metadata"]["name"]])
}

async fn live_objects(app: &App, tenant_id: &str) -> Vec<Value> {
    let mut live = Vec::new();
    for list in LISTS {
        let found = app.cluster.get(&format!("{list}?labelSelector=tenantry.dev/tenant-id%3D{tenant_id}")).await;
        let kind = found["kind"].as_str().unwrap().strip_suffix("List");
        live.extend(items(&found["items"]).iter().map(|item| item.clone().with(json!({"kind": kind}))));
    }
    live
}
