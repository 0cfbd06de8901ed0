//! A database of release 0.2.0 with operations in every state, where some `spec`s hold what was rejected or cancelled.

use domain::items;
use serde_json::{Value, json};

use crate::storage::open;
use crate::support::{App, Caller, Json};

/// Each tenant, its phase, and its operations' states from the oldest.
const TENANTS: [&str; 17] = [
    "awaiting ready: succeeded awaiting-approval",
    "cancelled-deletion ready: succeeded cancelled",
    "cancelled-grant ready: succeeded cancelled",
    "cancelled-removal failed: succeeded succeeded cancelled",
    "cancelled-then-queued updating: succeeded cancelled queued",
    "deleting deleting: succeeded queued",
    "failed failed: succeeded failed",
    "failed-removal failed: succeeded failed",
    "pending pending: awaiting-approval",
    "queued updating: succeeded queued queued",
    "ready ready: succeeded",
    "rejected ready: succeeded rejected",
    "removal-first updating: succeeded queued queued",
    "removal-second updating: succeeded queued queued",
    "running updating: succeeded running",
    "sent-back ready: succeeded awaiting-approval",
    "ticketed ready: succeeded awaiting-approval",
];

async fn upgraded() -> (App, Caller) {
    open(include_str!("../stored/0006-overlaps.sql"), json!({})).await
}

async fn tenant(admin: &Caller, name: &str) -> Value {
    admin.read(&format!("/v1/tenants/{name}")).await
}

/// Oldest first.
async fn operations(admin: &Caller, name: &str) -> Vec<Value> {
    items(&admin.read(&format!("/v1/operations?tenant={name}")).await["items"]).iter().rev().cloned().collect()
}

async fn latest(admin: &Caller, name: &str) -> Value {
    operations(admin, name).await.pop().unwrap()
}

/// The kinds of object that a change of the display name, which needs none, would write.
async fn unrelated_changes(admin: &Caller, name: &str) -> Value {
    let planned = admin.patch(&format!("/v1/tenants/{name}?dryRun=true"), &json!({"displayName": "New"})).await.is(200);
    planned["plan"]["changes"].each("/kind")
}

#[tokio::test]
async fn every_tenant_and_operation_is_there_in_its_true_state() {
    let (_app, admin) = upgraded().await;
    let mut found = Vec::new();
    for tenant in items(&admin.read("/v1/tenants").await["items"]) {
        let name = tenant["name"].as_str().unwrap();
        for part in ["resources", "revisions", "drift"] {
            admin.read(&format!("/v1/tenants/{name}/{part}")).await;
        }
        let states: Vec<_> = operations(&admin, name).await.iter().map(|it| it["state"].to_string()).collect();
        found.push(format!("{name} {}: {}", tenant["phase"], states.join(" ")).replace('"', ""));
    }
    assert_eq!(found, TENANTS);
    assert!(latest(&admin, "running").await["waitingFor"].is_string());
    assert_eq!(latest(&admin, "ticketed").await["ticket"], "RITM0000001");
}

#[tokio::test]
async fn what_was_queued_or_written_in_part_stays_in_the_spec() {
    let (app, admin) = upgraded().await;
    for name in ["queued", "running", "failed"] {
        assert_eq!(tenant(&admin, name).await["spec"]["namespaces"][0]["quota"]["cpu"], "300m", "{name}");
    }
    assert!(tenant(&admin, "queued").await["spec"].mentions("crew"));
    assert!(unrelated_changes(&admin, "failed").await.mentions("ResourceQuota"));
    assert_eq!(unrelated_changes(&admin, "ready").await, json!([]));

    let leaver = app.caller("leaver", "requester", &[]);
    leaver.read("/v1/tenants/ready").await;
    for name in ["removal-first", "removal-second", "failed-removal"] {
        assert_eq!(tenant(&admin, name).await["spec"]["members"].each("/name"), json!(["lead"]), "{name}");
        leaver.get(&format!("/v1/tenants/{name}")).await.refused(404, "not-found");
    }
    app.caller("hand", "requester", &["crew"]).get("/v1/tenants/queued").await.refused(404, "not-found");
}

#[tokio::test]
async fn what_was_rejected_or_cancelled_is_in_no_spec_and_no_plan_and_gives_no_rights() {
    let (app, admin) = upgraded().await;
    let guest = app.caller("guest", "requester", &["guests"]);
    for name in ["rejected", "sent-back", "cancelled-grant", "cancelled-then-queued"] {
        let spec = tenant(&admin, name).await["spec"].take();
        assert_eq!(spec["members"].each("/name"), json!(["lead", "leaver"]), "{name}");
        assert_eq!(spec["namespaces"][0]["quota"]["cpu"], "200m", "{name}");
        assert!(!admin.read(&format!("/v1/tenants/{name}/resources")).await.mentions("guests"), "{name}");
        assert_eq!(unrelated_changes(&admin, name).await, json!([]), "{name}");
        guest.get(&format!("/v1/tenants/{name}")).await.refused(404, "not-found");
        guest.patch(&format!("/v1/tenants/{name}?wait=0"), &json!({"displayName": "Ours"})).await.is(404);
    }
    assert_eq!(guest.read("/v1/tenants").await["items"], json!([]));

    let queued = latest(&admin, "cancelled-then-queued").await;
    assert_eq!(queued["plan"]["changes"].each("/kind"), json!(["Namespace"]));
    assert_eq!(tenant(&admin, "cancelled-then-queued").await["spec"]["labels"]["team"], "red");

    let namespaces = tenant(&admin, "cancelled-deletion").await["spec"]["namespaces"].each("/name");
    assert_eq!(namespaces, json!(["cancelled-deletion", "spared"]));
    assert_eq!(unrelated_changes(&admin, "cancelled-deletion").await, json!([]));
}

#[tokio::test]
async fn offboarding_finds_the_member_whom_a_cancelled_removal_left_bound() {
    let (_app, admin) = upgraded().await;
    let planned = admin.delete("/v1/members/User/leaver?dryRun=true").await.is(200);
    let removal = items(&planned["items"]).iter().find(|operation| operation["tenant"] == "cancelled-removal");
    assert_eq!(removal.map(|removal| removal["plan"]["changes"].each("/name")), Some(json!(["tenantry-admin"])));
}

#[tokio::test]
async fn what_awaited_approval_can_be_approved() {
    let (app, admin) = upgraded().await;
    let approver = app.caller("approver", "approver", &[]);
    for (name, cpu) in [("awaiting", "100m"), ("pending", "200m"), ("sent-back", "100m"), ("ticketed", "100m")] {
        approver.decide(&latest(&admin, name).await, "approve?wait=0").await.state("queued");
        assert_eq!(tenant(&admin, name).await["spec"]["namespaces"][0]["quota"]["cpu"], cpu, "{name}");
    }
    assert!(tenant(&admin, "sent-back").await["spec"].mentions("guests"));
}

#[tokio::test]
async fn what_was_queued_can_be_cancelled_and_then_leaves_no_trace() {
    let (_app, admin) = upgraded().await;
    for name in ["queued", "removal-first", "removal-second", "cancelled-then-queued", "deleting"] {
        for operation in operations(&admin, name).await.iter().filter(|operation| operation["state"] == "queued") {
            admin.decide(operation, "cancel").await.state("cancelled");
        }
        let created = admin.read(&format!("/v1/tenants/{name}/revisions")).await["items"].take();
        let created = items(&created).iter().find(|revision| revision["revision"] == 1).unwrap();
        let tenant = tenant(&admin, name).await;
        assert_eq!((&tenant["phase"], &tenant["spec"]), (&json!("ready"), &created["spec"]), "{name}");
    }
    admin.decide(&latest(&admin, "running").await, "cancel").await.state("cancelled");
    assert_eq!(tenant(&admin, "running").await["phase"], "failed");
}

#[tokio::test]
async fn the_latest_operation_that_did_not_succeed_can_be_retried_and_asks_for_the_same_again() {
    let (_app, admin) = upgraded().await;
    // The tenant, the state of its retry, and something that the retry's plan changes.
    for (name, state, subject) in [
        ("failed", "queued", Some("300m")),
        ("failed-removal", "queued", None),
        ("cancelled-grant", "queued", Some("guests")),
        ("cancelled-removal", "queued", Some("leaver")),
        ("cancelled-deletion", "awaiting-approval", Some("spared")),
        ("rejected", "awaiting-approval", Some("guests")),
    ] {
        let retry = admin.decide(&latest(&admin, name).await, "retry?wait=0").await.state(state);
        assert!(subject.is_none_or(|subject| retry["plan"]["changes"].mentions(subject)), "{name}: {retry:#}");
    }
}
