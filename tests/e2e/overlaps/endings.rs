//! Deletions and releases that meet other operations.

use std::time::Duration;

use chrono::{SecondsFormat, Utc};
use domain::items;
use serde_json::{Value, json};

use super::{TENANT, with_leaver, with_two_namespaces};
use crate::support::{App, Fate, Json, Proxy, eventually, spec};

/// Whether the usage report bills any CPU for the last second.
async fn is_billed(app: &App) -> bool {
    let now = Utc::now();
    let [from, to] = [now - Duration::from_secs(1), now].map(|time| time.to_rfc3339_opts(SecondsFormat::Millis, true));
    let report = app.admin.read(&format!("/v1/reports/usage?from={from}&to={to}")).await;
    items(&report["items"]).iter().any(|row| row["granted"]["cpu"].as_str().is_some_and(|hours| hours != "0.0000"))
}

/// Deletes what is at `path`, cancels that while a finalizer holds `namespace`, and then lets the namespace go.
async fn cancel_while_terminating(app: &App, path: &str, namespace: &str) {
    let held = json!({"metadata": {"name": "held", "finalizers": ["example.com/hold"]}});
    app.cluster.create(&format!("{namespace}:configmaps"), &held).await;
    let deletion = app.approver.decide(&app.lead.delete(path).await.awaits(), "approve?wait=0").await.is(202);
    eventually(true, async || app.admin.look(&deletion).await["waitingFor"].mentions("example.com/hold")).await;
    app.admin.decide(&deletion, "cancel").await.state("cancelled");
    eventually(true, async || is_billed(app).await).await;

    app.cluster.patch(&format!("{namespace}:configmaps/held"), json!({"metadata": {"finalizers": null}})).await;
    eventually(false, async || app.cluster.has(&format!("namespaces/{namespace}")).await).await;
}

#[tokio::test]
async fn a_tenant_whose_deletion_was_cancelled_too_late_holds_no_capacity_and_costs_nothing() {
    let app = App::start().await;
    app.onboard(with_leaver("a")).await;
    cancel_while_terminating(&app, TENANT, "$-a").await;
    eventually("0", async || app.cpu("reserved").await).await;
    eventually(false, async || is_billed(&app).await).await;
    app.onboard(spec("next", 40)).await;
}

#[tokio::test]
async fn a_namespace_whose_deletion_was_cancelled_too_late_holds_no_capacity() {
    let app = App::start().await;
    app.onboard(with_two_namespaces()).await;
    cancel_while_terminating(&app, "/v1/tenants/$-a/namespaces/$-b", "$-b").await;
    eventually("4", async || app.cpu("reserved").await).await;
    assert_eq!(app.tenant("$-a").await["spec"]["namespaces"].each("/name"), json!(["$-a"]));
}

/// Loses the cluster, has `first` wait for it with a grant queued behind, and releases the tenant.
async fn release_past_two_operations(tenant: Value, first: Value) {
    let (proxy, app) = Proxy::with_app(json!({})).await;
    app.onboard(tenant).await;
    proxy.decide(|_| Fate::Status(502));
    let first = app.admin.patch("/v1/tenants/$-a?wait=0", &first).await.is(202);
    eventually(true, async || app.admin.look(&first).await["waitingFor"].is_string()).await;
    let second =
        app.admin.put("/v1/tenants/$-a/members/Group/crew?wait=0", &json!({"role": "viewer"})).await.state("queued");

    let release = app.admin.delete("/v1/tenants/$-a?release=true").await.awaits();
    let done = app.approver.decide(&release, "approve?wait=20").await.succeeded();
    assert!(done["plan"]["warnings"].mentions("couldn't be reached"));
    app.admin.get(TENANT).await.refused(404, "not-found");
    for operation in [first, second] {
        assert_eq!(app.admin.look(&operation).await["state"], "cancelled");
    }
}

#[tokio::test]
async fn a_release_passes_two_operations_that_wait_for_a_cluster_that_is_gone() {
    release_past_two_operations(with_leaver("a"), json!({"labels": {"team": "red"}})).await;
}

#[tokio::test]
async fn a_release_passes_two_waiting_operations_when_the_first_of_them_lifts_the_protection() {
    release_past_two_operations(spec("a", 4), json!({"deletionProtection": false})).await;
}
