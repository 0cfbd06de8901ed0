//! A request that builds on an operation that is still open takes nothing from it, and nothing away from it.

use serde_json::json;

use super::{TENANT, approve_current_plan, relabel, with_leaver, with_two_namespaces};
use crate::support::{App, Json, Proxy, eventually, namespace};

#[tokio::test]
async fn a_waiting_request_for_an_ingress_survives_an_edit_of_another_field() {
    let app = App::start().await;
    app.onboard(with_leaver("a")).await;
    let ingress = json!({"classes": ["nginx"], "hosts": ["shop.example.org"]});
    let patch = json!({"ingress": ingress});
    let waiting = app.lead.patch("/v1/tenants/$-a/namespaces/$-a?review=true", &patch).await.awaits();
    relabel(&app, "red").await.succeeded();
    approve_current_plan(&app, &waiting).await.succeeded();
    assert_eq!(app.tenant("$-a").await["spec"]["namespaces"][0]["ingress"], ingress);
}

#[tokio::test]
async fn editing_a_waiting_creation_keeps_its_review_and_changes_its_entity_tag() {
    let app = App::start().await;
    app.lead.post("/v1/tenants?review=true", &with_leaver("a")).await.awaits();
    let read = app.lead.get(TENANT).await;
    let as_read = app.lead.with_header("if-match", read.headers["etag"].to_str().unwrap());
    let edited = as_read.patch(TENANT, &json!({"displayName": "First"})).await.awaits();
    assert_eq!(edited["plan"]["approvalCodes"], json!(["review-requested"]));
    as_read.patch(TENANT, &json!({"displayName": "Second"})).await.refused(412, "precondition-failed");
}

#[tokio::test]
async fn a_platform_admins_edit_of_a_waiting_creation_is_no_approval_of_it() {
    let app = App::start().await;
    let exposed = namespace("a", 1).with(json!({"quota": {"loadBalancers": 1}}));
    app.lead.post("/v1/tenants", &with_leaver("a").with(json!({"namespaces": [exposed]}))).await.awaits();
    app.admin.put("/v1/tenants/$-a/members/User/guest", &json!({"role": "viewer"})).await.awaits();
}

#[tokio::test]
async fn a_rollback_goes_only_to_a_delivered_revision_and_gets_there_when_the_update_ahead_is_cancelled() {
    let (proxy, app) = Proxy::with_app(json!({})).await;
    app.onboard(with_leaver("a")).await;
    app.lead.patch(TENANT, &json!({"displayName": "Shop"})).await.succeeded();
    let gate = proxy.hold_next_write();
    app.lead.patch("/v1/tenants/$-a?wait=0", &json!({"labels": {"team": "red"}})).await.is(202);
    gate.reached().await;
    let update = app.lead.patch("/v1/tenants/$-a?wait=0", &json!({"displayName": null})).await.state("queued");
    let rollback = async |to| app.lead.post("/v1/tenants/$-a/rollback?wait=0", &json!({"revision": to})).await;
    rollback(4).await.refused(409, "conflict");
    let rollback = rollback(1).await.state("queued");
    app.lead.decide(&update, "cancel").await.state("cancelled");
    gate.open();
    app.lead.outcome(&rollback).await.succeeded();
    let tenant = app.tenant("$-a").await;
    assert!(tenant["spec"]["displayName"].is_null() && tenant["spec"]["labels"].is_null(), "{tenant}");
}

#[tokio::test]
async fn adding_a_namespace_back_while_it_terminates_holds_up_no_other_request() {
    let app = App::start().await;
    app.onboard(with_two_namespaces()).await;
    let shrink = app.lead.patch("/v1/tenants/$-a/namespaces/$-a", &json!({"quota": {"cpu": "2"}})).await.awaits();
    let held = json!({"metadata": {"name": "held", "finalizers": ["example.com/hold"]}});
    app.cluster.create("$-b:configmaps", &held).await;
    let removal = app.lead.delete("/v1/tenants/$-a/namespaces/$-b").await.awaits();
    app.approver.decide(&removal, "approve?wait=0").await.is(202);
    eventually(true, async || app.lead.look(&removal).await["waitingFor"].mentions("example.com/hold")).await;
    app.lead.post("/v1/tenants/$-a/namespaces?wait=0", &namespace("b", 1)).await.state("queued");

    let guest =
        app.lead.put("/v1/tenants/$-a/members/User/guest?wait=0", &json!({"role": "viewer"})).await.state("queued");
    assert_eq!(app.lead.look(&shrink).await["state"], "awaiting-approval");
    app.cluster.patch("$-b:configmaps/held", json!({"metadata": {"finalizers": null}})).await;
    app.lead.outcome(&guest).await.succeeded();
}

#[tokio::test]
async fn offboarding_covers_whoever_asked_for_a_tenant_without_being_its_member() {
    let app = App::start().await;
    let founder = app.caller("founder", "requester", &[]);
    founder.post("/v1/tenants", &with_leaver("a")).await.succeeded();
    founder.read(TENANT).await;
    let offboarded = app.admin.delete("/v1/members/User/founder").await.is(202);
    assert_eq!(offboarded["items"].each("/state"), json!(["succeeded"]));
    founder.get(TENANT).await.refused(404, "not-found");
}
