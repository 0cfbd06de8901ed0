//! Taking access away goes first.

use serde_json::{Value, json};

use crate::support::*;

fn with_leaver(name: &str, cpu: u32) -> Value {
    let members =
        json!([{"kind": "User", "name": "lead", "role": "admin"}, {"kind": "User", "name": "leaver", "role": "admin"}]);
    spec(name, cpu).with(json!({"deletionProtection": false, "members": members}))
}

#[tokio::test]
async fn a_removal_passes_a_request_that_awaits_approval_which_then_does_not_undo_it() {
    let app = App::start().await;
    app.onboard(with_leaver("a", 4)).await;
    let bigger = with_leaver("a", 4).with(json!({"namespaces": [namespace("a", 2), namespace("b", 1)]}));
    let waiting = app.lead.put("/v1/tenants/$-a", &bigger).await.awaits();
    let subjects = ["lead", "leaver", "on-call"].map(|name| json!({"kind": "User", "name": name}));
    app.cluster.patch("$-a:rolebindings/tenantry-admin", json!({"subjects": subjects})).await;

    let removal = app.lead.delete("/v1/tenants/$-a/members/User/leaver").await.succeeded();
    assert_eq!(removal["checks"].each("/name"), json!(["access-revoked"]));
    assert_eq!(app.cluster.bound("$-a", "admin").await, json!(["lead", "on-call"]));
    assert_eq!(app.tenant("$-a").await["appliedRevision"], 2);

    app.approver.decide(&waiting, "approve").await.refused(409, "stale-plan");
    app.approver.decide(&app.approver.look(&waiting).await, "approve").await.succeeded();
    assert_eq!(app.cluster.bound("$-b", "admin").await, json!(["lead"]));
    assert!(!app.tenant("$-a").await["spec"].mentions("leaver"));
}

#[tokio::test]
async fn a_removal_passes_an_operation_that_waits_for_the_cluster() {
    let (proxy, app) = Proxy::with_app(json!({})).await;
    app.onboard(with_leaver("a", 1)).await;
    proxy.decide(|call| if call.mentions("$-b") { Fate::Status(503) } else { Fate::Pass });
    let stuck = app.lead.post("/v1/tenants/$-a/namespaces?wait=0", &namespace("b", 1)).await.is(202);
    eventually(true, async || app.lead.look(&stuck).await["waitingFor"].is_string()).await;

    let mut spec = app.tenant("$-a").await["spec"].take();
    spec["members"].as_array_mut().unwrap().pop();
    app.lead.put("/v1/tenants/$-a", &spec).await.succeeded();
    assert!(!app.cluster.can("leaver", "get pods", "$-a").await);
    assert_eq!(app.tenant("$-a").await["appliedRevision"], 1);

    proxy.heal();
    app.lead.outcome(&stuck).await.succeeded();
    let tenant = app.tenant("$-a").await;
    assert_eq!(
        (&tenant["phase"], &tenant["appliedRevision"], app.cluster.bound("$-b", "admin").await),
        (&json!("ready"), &json!(3), json!(["lead"]))
    );
}

#[tokio::test]
async fn in_a_mixed_request_the_removal_waits_with_the_rest_and_then_goes_first() {
    let (proxy, app) = Proxy::with_app(json!({})).await;
    app.onboard(with_leaver("a", 4)).await;
    let asked = app.lead.put("/v1/tenants/$-a", &spec("a", 2)).await;
    assert!(
        asked.body["plan"]["warnings"].mentions("waits for the approval too")
            && app.cluster.can("leaver", "get pods", "$-a").await
    );
    proxy.calls();
    app.approve(asked).await;
    assert!(proxy.calls().iter().find(|call| call.is_write()).unwrap().path.contains("rolebindings/tenantry-admin"));
}

#[tokio::test]
async fn one_command_removes_a_person_from_every_tenant_even_one_that_does_not_exist_yet() {
    let app = App::start().await;
    app.onboard(with_leaver("a", 1)).await;
    app.onboard(
        spec("b", 1).with_namespace(json!({"members": [{"kind": "User", "name": "leaver", "role": "viewer"}]})),
    )
    .await;
    app.onboard(spec("c", 1)).await;
    let joining =
        app.lead.put("/v1/tenants/$-c/members/User/leaver?review=true", &json!({"role": "editor"})).await.awaits();
    let creating = app.lead.post("/v1/tenants?review=true", &with_leaver("d", 1)).await.awaits();

    app.terminal(&app.admin, "offboard leaver", "no\n").await.ends(1, &["is in 4 tenants", "nothing was done"]);
    app.terminal(&app.admin, "offboard leaver --yes", "").await.ends(0, &["access-revoked"]);
    for operation in [joining, creating] {
        app.approver.decide(&app.approver.look(&operation).await, "approve").await.succeeded();
    }
    for namespace in ["$-a", "$-b", "$-c", "$-d"] {
        assert!(!app.cluster.can("leaver", "get pods", namespace).await, "{namespace}");
    }
}

#[tokio::test]
async fn a_removal_fails_while_someone_elses_binding_keeps_the_access_and_a_rollback_says_who_returns() {
    let app = App::start().await;
    app.onboard(with_leaver("a", 1)).await;
    app.cluster.create("$-a:rolebindings", &binding("old", "view", json!({"kind": "User", "name": "leaver"}))).await;
    eventually(1, async || app.drift("$-a").await.len()).await;
    let failed = app.lead.delete("/v1/tenants/$-a/members/User/leaver").await.state("failed");
    assert!(
        failed["plan"]["warnings"].mentions("keeps access")
            && failed["error"].mentions("$-a/old still binds the User leaver")
    );
    assert_eq!(app.cluster.bound("$-a", "admin").await, json!(["lead"]));
    let again = app.lead.decide(&failed, "retry").await.state("failed");
    app.cluster.delete("$-a:rolebindings/old").await;
    app.lead.decide(&again, "retry").await.succeeded();
    assert_eq!(app.tenant("$-a").await["phase"], "ready");

    let rollback = app.lead.post("/v1/tenants/$-a/rollback?dryRun=true", &json!({"revision": 1})).await.is(200);
    assert!(rollback["plan"]["warnings"].mentions("The User leaver gets the role admin back"));
}

#[tokio::test]
async fn a_binding_that_keeps_someone_added_by_hand_stays_tenantrys_and_offboarding_finds_them() {
    let app = App::start().await;
    app.onboard(spec("a", 1)).await;
    app.cluster
        .patch(
            "$-a:rolebindings/tenantry-admin",
            json!({"subjects": [{"kind": "User", "name": "lead"}, {"kind": "User", "name": "on-call"}]}),
        )
        .await;
    eventually(1, async || app.drift("$-a").await.len()).await;
    assert_eq!(
        app.admin.delete("/v1/tenants/$-a/members/User/lead").await.succeeded()["plan"]["changes"].each("/action"),
        json!(["update"])
    );
    assert_eq!(
        (app.cluster.bound("$-a", "admin").await, app.tenant("$-a").await["phase"].take()),
        (json!(["on-call"]), json!("ready"))
    );
    eventually(["changed RoleBinding/tenantry-admin"], async || app.drift("$-a").await).await;
    app.admin.patch("/v1/tenants/$-a", &json!({"labels": {"team": "red"}})).await.succeeded();

    app.terminal(&app.admin, "offboard on-call --yes", "").await.ends(1, &["still binds the User on-call"]);
    app.approve(app.admin.put("/v1/tenants/$-a/members/User/new", &json!({"role": "admin"})).await).await;
    assert_eq!(app.cluster.bound("$-a", "admin").await, json!(["new"]));
}
