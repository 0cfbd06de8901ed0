//! Requests that await approval while the tenant, the policies or the pool change.

use domain::items;
use serde_json::{Value, json};

use super::{TENANT, approve_current_plan, with_two_namespaces};
use crate::support::{App, Json, eventually, spec};

/// Answers with a request to set a namespace's CPU, which must await approval.
async fn ask_to_resize(app: &App, namespace: &str, cpu: &str) -> Value {
    app.lead.patch(&format!("{TENANT}/namespaces/{namespace}"), &json!({"quota": {"cpu": cpu}})).await.awaits()
}

async fn state_of(app: &App, operation: &Value) -> Value {
    app.lead.look(operation).await["state"].take()
}

async fn use_policy(app: &mut App, rules: &str) {
    std::fs::write(app.dir.join("policy.rego"), format!("package later\n{rules}")).unwrap();
    app.reconfigure(json!({"policies": ["policy.rego"]})).await;
}

#[tokio::test]
async fn a_shrink_that_awaits_approval_survives_a_new_member_and_keeps_them() {
    let app = App::start().await;
    app.onboard(spec("a", 4)).await;
    let shrink = ask_to_resize(&app, "$-a", "2").await;
    app.lead.put("/v1/tenants/$-a/members/Group/crew", &json!({"role": "viewer"})).await.succeeded();
    assert_eq!(state_of(&app, &shrink).await, "awaiting-approval");
    assert_eq!(app.cluster.quota("$-a").await["requests.cpu"], "4");

    approve_current_plan(&app, &shrink).await.succeeded();
    assert_eq!(app.cluster.quota("$-a").await["requests.cpu"], "2");
    assert_eq!(app.cluster.bound("$-a", "viewer").await, json!(["crew"]));
    assert_eq!(app.tenant("$-a").await["spec"]["members"].each("/name"), json!(["lead", "crew"]));
}

#[tokio::test]
async fn several_requests_wait_at_once_and_only_an_edit_of_the_same_field_supersedes_one() {
    let app = App::start().await;
    app.onboard(with_two_namespaces()).await;
    let first = ask_to_resize(&app, "$-a", "3").await;
    let other = ask_to_resize(&app, "$-b", "500m").await;
    let grant =
        app.lead.put("/v1/tenants/$-a/members/Group/crew?review=true", &json!({"role": "admin"})).await.awaits();
    for operation in [&first, &other, &grant] {
        assert_eq!(state_of(&app, operation).await, "awaiting-approval");
    }

    let second = ask_to_resize(&app, "$-a", "2").await;
    assert_eq!(app.lead.outcome(&first).await.state("cancelled")["error"]["code"], "superseded");
    let cpus = async || json!([app.cluster.quota("$-a").await, app.cluster.quota("$-b").await]).each("/requests.cpu");
    approve_current_plan(&app, &second).await.succeeded();
    assert_eq!(cpus().await, json!(["2", "1"]));
    app.approver.decide(&grant, "reject").await.state("rejected");
    approve_current_plan(&app, &other).await.succeeded();
    assert_eq!(cpus().await, json!(["2", "500m"]));
    assert_eq!(app.cluster.bound("$-a", "admin").await, json!(["lead", "leaver"]));
    assert_eq!(app.cpu("reserved").await, "2500m");
}

#[tokio::test]
async fn a_whole_replacement_supersedes_every_request_that_waits() {
    let app = App::start().await;
    app.onboard(with_two_namespaces()).await;
    let waiting = [ask_to_resize(&app, "$-a", "3").await, ask_to_resize(&app, "$-b", "500m").await];
    let replacement = app.lead.put(TENANT, &with_two_namespaces().with(json!({"displayName": "A"}))).await.succeeded();
    for operation in &waiting {
        assert!(replacement["plan"]["warnings"].mentions(operation["id"].as_str().unwrap()), "{replacement:#}");
        assert_eq!(app.lead.outcome(operation).await.state("cancelled")["error"]["code"], "superseded");
    }
}

#[tokio::test]
async fn a_policy_that_came_after_a_request_refuses_its_approval_and_the_request_keeps_waiting() {
    let mut app = App::start().await;
    app.onboard(spec("a", 4)).await;
    let shrink = ask_to_resize(&app, "$-a", "2").await;
    use_policy(&mut app, r#"deny contains "changes are frozen" if input.kind == "update""#).await;

    assert!(approve_current_plan(&app, &shrink).await.refused(422, "policy-denied").mentions("changes are frozen"));
    assert_eq!(state_of(&app, &shrink).await, "awaiting-approval");
    assert_eq!(app.cluster.quota("$-a").await["requests.cpu"], "4");

    app.reconfigure(json!({"policies": []})).await;
    approve_current_plan(&app, &shrink).await.succeeded();
}

#[tokio::test]
async fn a_reason_that_the_approver_has_not_seen_makes_the_plan_stale() {
    let mut app = App::start().await;
    app.onboard(spec("a", 4)).await;
    let shrink = ask_to_resize(&app, "$-a", "2").await;
    use_policy(&mut app, r#"approval contains "finance must agree" if input.kind == "update""#).await;

    app.approver.decide(&shrink, "approve").await.refused(409, "stale-plan");
    let again = app.approver.outcome(&shrink).await.awaits();
    let plan = &again["plan"];
    assert_ne!(plan["digest"], shrink["plan"]["digest"]);
    assert!(plan["approvalReasons"].mentions("finance must agree") && plan["approvalReasons"].mentions("shrinks"));
    assert_eq!(items(&plan["approvalCodes"]).len(), items(&plan["approvalReasons"]).len());
    app.approver.decide(&again, "approve").await.succeeded();
}

#[tokio::test]
async fn growth_that_no_longer_fits_cannot_be_approved_until_the_pool_has_room_again() {
    let app = App::start().await;
    app.onboard(spec("a", 4)).await;
    let growth = ask_to_resize(&app, "$-a", "30").await;
    let cordon = async |unschedulable: bool, allocatable: &str| {
        app.cluster.patch("nodes/$-2", json!({"spec": {"unschedulable": unschedulable}})).await;
        eventually(allocatable, async || app.cpu("allocatable").await).await;
    };

    cordon(true, "20").await;
    approve_current_plan(&app, &growth).await.refused(409, "capacity-exceeded");
    assert_eq!(state_of(&app, &growth).await, "awaiting-approval");
    assert_eq!(app.cluster.quota("$-a").await["requests.cpu"], "4");

    cordon(false, "40").await;
    approve_current_plan(&app, &growth).await.succeeded();
    assert_eq!(app.cluster.quota("$-a").await["requests.cpu"], "30");
}
