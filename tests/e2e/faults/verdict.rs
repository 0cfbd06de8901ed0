//! What must hold in the end.

use std::collections::{BTreeMap, BTreeSet};

use domain::items;
use serde_json::{Value, json};

use super::team::Team;
use crate::support::*;

const LISTS: &str = "namespaces storageclasses resourcequotas limitranges networkpolicies serviceaccounts rolebindings";

/// Each accepted request is one operation, which began once, succeeded once and made at most one revision.
pub async fn each_request_took_effect_once(app: &App, teams: &[Team<'_>]) {
    let told = "SELECT json_object_agg(id, json_build_array(
            state,
            (SELECT count(*) FROM events WHERE operation_id = o.id AND type = 'operation.requested'),
            (SELECT count(*) FROM events WHERE operation_id = o.id AND type = 'operation.succeeded'),
            (SELECT count(*) <= 1 FROM revisions WHERE operation_id = o.id)
        )) FROM operations o";
    let exceptions = async || {
        let mut all: Value = sqlx::query_scalar(told).fetch_one(&mut app.database().await).await.unwrap();
        let all = all.as_object_mut().unwrap();
        for id in teams.iter().flat_map(|team| &team.accepted).flat_map(Value::as_str) {
            let story = all.remove(id).unwrap_or_default();
            all.extend((story != json!(["succeeded", 1, 1, true])).then(|| (id.into(), story)));
        }
        json!(all)
    };
    eventually(json!({}), exceptions).await;
}

/// And both match what the teams were told had been accepted.
pub async fn the_cluster_matches_the_database(app: &App, admin: &Caller, teams: &[Team<'_>]) {
    let identity = |kind: &str, object: &Value| {
        format!("{kind} {} {}", object["metadata"]["namespace"], object["metadata"]["name"])
    };
    let mut live = BTreeMap::new();
    for list in LISTS.split(' ') {
        let found = app.cluster.get(&format!("{list}?labelSelector=tenantry.dev/installation")).await;
        let kind = found["kind"].as_str().unwrap().trim_end_matches("List");
        live.extend(items(&found["items"]).iter().map(|object| (identity(kind, object), object.clone())));
    }
    let existing: Vec<_> = teams.iter().filter(|team| !team.expected.namespaces.is_empty()).collect();
    let names: Value = existing.iter().map(|team| format!("$-{}", team.name)).collect();
    assert_eq!(admin.read("/v1/tenants").await["items"].each("/name"), names);
    for Team { name, expected, .. } in &existing {
        let path = format!("/v1/tenants/$-{name}");
        let tenant = admin.read(&path).await;
        let again = admin.put(&format!("{path}?dryRun=true"), &tenant["spec"]).await.is(200);
        assert_eq!((&tenant["phase"], &again["plan"]["changes"]), (&json!("ready"), &json!([])), "{name}");
        for wanted in items(&admin.read(&format!("{path}/resources")).await["items"]) {
            let found = live.remove(&identity(wanted["kind"].as_str().unwrap(), wanted)).unwrap_or_default();
            let content = wanted.clone().with(json!({"kind": null, "apiVersion": null}));
            assert_eq!(found.clone().with(content), found);
        }
        assert_eq!(items(&tenant["spec"]["namespaces"]).len(), expected.namespaces.len(), "{name}");
        for (namespace, cpu) in expected.namespaces.iter().map(|(name, cpu)| (format!("$-{name}"), cpu)) {
            assert_eq!(app.cluster.quota(&namespace).await["requests.cpu"], cpu.to_string());
            let viewers = app.cluster.bound(&namespace, "viewer").await;
            assert_eq!(serde_json::from_value::<BTreeSet<String>>(viewers).unwrap(), expected.viewers);
        }
    }
    assert!(live.is_empty(), "orphans: {:?}", live.keys());

    let granted: u32 = teams.iter().flat_map(|team| team.expected.namespaces.values()).sum();
    let books = async || {
        let pools = admin.read("/v1/clusters/local/pools").await["items"].take();
        let pool = items(&pools).iter().find(|pool| pool["name"] == "$").unwrap();
        json!([pool["reserved"]["cpu"], pool["unmanaged"]["cpu"], admin.read("/v1/drift").await["items"]])
    };
    eventually(json!([granted.to_string(), "0", []]), books).await;
}
