//! An operation that ends before its first write leaves no trace.

use serde_json::{Value, json};

use super::{TENANT, relabel, with_two_namespaces};
use crate::support::{App, Json, claim, namespace, spec};

#[tokio::test]
async fn an_admin_group_that_was_approved_sent_back_and_rejected_gets_nothing() {
    let mut app = App::start().await;
    app.onboard(spec("a", 4)).await;
    let members = json!([{"kind": "User", "name": "lead", "role": "admin"}, {"kind": "Group", "name": "guests", "role": "admin"}]);
    let asked = app.lead.put(TENANT, &spec("a", 2).with(json!({"members": members}))).await.awaits();
    app.stop_worker().await;
    app.cluster.edit_quota("$-a", json!({"pods": "50"})).await;
    app.approver.decide(&asked, "approve?wait=0").await.state("queued");
    app.start_worker();
    let returned = app.lead.outcome(&asked).await.awaits();
    app.approver.decide(&returned, "reject").await.state("rejected");

    let guest = app.caller("guest", "requester", &["guests"]);
    guest.patch(TENANT, &json!({"displayName": "Ours"})).await.refused(404, "not-found");
    guest.get(TENANT).await.refused(404, "not-found");
    let tenant = app.tenant("$-a").await;
    assert_eq!((&tenant["spec"], &tenant["phase"], &tenant["revision"]), (&spec("a", 4), &json!("ready"), &json!(1)));

    relabel(&app, "red").await.succeeded();
    assert_eq!(app.cluster.bound("$-a", "admin").await, json!(["lead"]));
    assert_eq!(app.cluster.quota("$-a").await["requests.cpu"], "4");
}

#[tokio::test]
async fn a_grant_that_is_cancelled_while_queued_is_not_delivered_by_the_next_update() {
    let mut app = App::start().await;
    app.onboard(spec("a", 1)).await;
    app.stop_worker().await;
    let grant =
        app.lead.put("/v1/tenants/$-a/members/Group/crew?wait=0", &json!({"role": "admin"})).await.state("queued");
    app.lead.decide(&grant, "cancel").await.state("cancelled");

    let tenant = app.tenant("$-a").await;
    assert_eq!((&tenant["phase"], &tenant["spec"], &tenant["revision"]), (&json!("ready"), &spec("a", 1), &json!(1)));
    assert_eq!(app.lead.read("/v1/tenants/$-a/revisions").await["items"].each("/revision"), json!([1]));

    app.start_worker();
    assert!(!relabel(&app, "red").await.succeeded()["plan"].mentions("crew"));
    assert_eq!(app.cluster.bound("$-a", "admin").await, json!(["lead"]));
}

#[tokio::test]
async fn what_is_queued_behind_a_cancelled_operation_runs_without_it_unless_it_depends_on_it() {
    let mut app = App::start().await;
    app.onboard(spec("a", 1)).await;
    app.stop_worker().await;
    let addition = app.lead.post("/v1/tenants/$-a/namespaces?wait=0", &namespace("b", 1)).await.state("queued");
    let growth =
        app.lead.patch("/v1/tenants/$-a/namespaces/$-b?wait=0", &json!({"quota": {"cpu": 2}})).await.state("queued");
    let grant =
        app.lead.put("/v1/tenants/$-a/members/Group/crew?wait=0", &json!({"role": "viewer"})).await.state("queued");
    app.lead.decide(&addition, "cancel").await.state("cancelled");
    app.start_worker();

    app.lead.outcome(&grant).await.succeeded();
    assert!(!app.cluster.has("namespaces/$-b").await);
    assert!(app.lead.outcome(&growth).await.state("cancelled")["error"].is_object());
    assert_eq!(app.cluster.bound("$-a", "viewer").await, json!(["crew"]));
    assert_eq!([app.tenant("$-a").await["phase"].take(), app.cpu("reserved").await], ["ready", "1"]);
}

/// Answers with the deletion of `$-b`, which is approved and queued while no worker runs.
async fn queue_a_namespace_deletion(app: &mut App) -> Value {
    app.onboard(with_two_namespaces().with(json!({"storage": ["ssd"]}))).await;
    let deletion = app.lead.delete("/v1/tenants/$-a/namespaces/$-b").await.awaits();
    app.stop_worker().await;
    app.approver.decide(&deletion, "approve?wait=0").await.state("queued")
}

async fn remove_one_member_and_see_the_other_stay(app: &App) {
    app.lead.delete("/v1/tenants/$-a/members/User/leaver").await.succeeded();
    for name in ["$-a", "$-b"] {
        assert_eq!(app.cluster.bound(name, "admin").await, json!(["lead"]), "{name}");
    }
    let tenant = app.tenant("$-a").await;
    assert_eq!(tenant["spec"]["namespaces"].each("/name"), json!(["$-a", "$-b"]));
    assert_eq!([&tenant["phase"], &app.cpu("reserved").await], ["ready", "5"]);
}

#[tokio::test]
async fn a_removal_unbinds_nobody_else_in_a_namespace_whose_deletion_was_cancelled() {
    let mut app = App::start().await;
    let deletion = queue_a_namespace_deletion(&mut app).await;
    app.lead.decide(&deletion, "cancel").await.state("cancelled");
    app.start_worker();
    remove_one_member_and_see_the_other_stay(&app).await;
}

#[tokio::test]
async fn a_removal_unbinds_nobody_else_in_a_namespace_whose_deletion_was_sent_back_and_rejected() {
    let mut app = App::start().await;
    let deletion = queue_a_namespace_deletion(&mut app).await;
    app.cluster.create("$-b:persistentvolumeclaims", &claim("newer", "$-a-ssd")).await;
    app.start_worker();
    let returned = app.lead.outcome(&deletion).await.awaits();
    app.approver.decide(&returned, "reject").await.state("rejected");
    remove_one_member_and_see_the_other_stay(&app).await;
}
