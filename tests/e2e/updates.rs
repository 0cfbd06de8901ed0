use serde_json::{Value, json};

use crate::support::*;

#[tokio::test]
async fn an_update_shows_each_field_prunes_what_went_and_leaves_an_empty_plan() {
    let app = App::start().await;
    let network = json!({"ingress": [{"namespace": "ingress-nginx"}]});
    let quota = json!({"storageByProfile": {"ssd": "5Gi"}});
    app.onboard(
        spec("a", 2)
            .with(json!({"storage": ["ssd"], "labels": {"team": "red"}}))
            .with_namespace(json!({"network": network, "quota": quota})),
    )
    .await;
    app.cluster.patch("namespaces/$-a", json!({"metadata": {"labels": {"theirs": "kept"}}})).await;

    let next =
        spec("a", "3000m").with(json!({"storage": ["ssd"]})).with_namespace(json!({"quota": {"memory": "1.5Gi"}}));
    let changes = app.lead.put("/v1/tenants/$-a", &next).await.succeeded()["plan"]["changes"].take();
    assert_eq!(changes.each("/action"), json!(["update", "update", "update", "delete"]));
    assert_eq!(changes.each("/kind"), json!(["Namespace", "ResourceQuota", "LimitRange", "NetworkPolicy"]));
    assert!(
        domain::items(&changes[1]["fields"])
            .contains(&json!({"path": "/spec/hard/requests.cpu", "before": "2", "after": "3"}))
    );
    assert!(
        !app.cluster.quota("$-a").await.mentions("storageclass")
            && !app.cluster.has("$-a:networkpolicies/tenantry-requested").await
    );
    let labels = &app.cluster.get("namespaces/$-a").await["metadata"]["labels"];
    assert_eq!((&labels["team"], &labels["theirs"]), (&Value::Null, &json!("kept")));

    let respelled = next.with_namespace(json!({"quota": {"cpu": 3, "memory": "1536Mi"}}));
    assert_eq!(app.lead.put("/v1/tenants/$-a", &respelled).await.succeeded()["plan"]["changes"], json!([]));
    assert_eq!(app.tenant("$-a").await["revision"], 2);
    assert_eq!(
        app.lead.patch("/v1/tenants/$-a", &json!({"displayName": "A"})).await.succeeded()["plan"]["changes"],
        json!([])
    );
    assert_eq!(app.tenant("$-a").await["appliedRevision"], 3);
}

#[tokio::test]
async fn a_field_that_cannot_change_is_replaced_after_an_approval() {
    let app = App::start().await;
    app.onboard(spec("a", 1).with(json!({"storage": ["ssd"]}))).await;
    let before = app.cluster.get("storageclasses/$-a-ssd").await;
    let done = app.approve(app.admin.patch("/v1/tenants/$-a", &json!({"costCenter": "cc-2"})).await).await;
    assert_eq!(done["plan"]["changes"].each("/action"), json!(["update", "replace"]));
    let after = app.cluster.get("storageclasses/$-a-ssd").await;
    assert!(after["parameters"]["costCenter"] == "cc-2" && after["metadata"]["uid"] != before["metadata"]["uid"]);
}

#[tokio::test]
async fn one_namespace_or_member_changes_without_resending_the_rest_and_etags_guard_it() {
    let app = App::start().await;
    app.onboard(spec("a", 1)).await;
    let read = app.lead.get("/v1/tenants/$-a").await;
    let as_read = app.lead.with_header("if-match", read.headers["etag"].to_str().unwrap());
    as_read.post("/v1/tenants/$-a/namespaces", &namespace("b", 2)).await.succeeded();
    as_read.put("/v1/tenants/$-a", &read.body["spec"]).await.refused(412, "precondition-failed");
    app.lead.post("/v1/tenants/$-a/namespaces", &namespace("b", 2)).await.refused(409, "already-exists");

    let faulty = app
        .lead
        .patch("/v1/tenants/$-a/namespaces/$-b", &json!({"quota": {"cpu": "lots"}}))
        .await
        .refused(422, "invalid");
    assert_eq!(faulty["errors"].each("/pointer"), json!(["/quota/cpu"]));
    app.lead.patch("/v1/tenants/$-a", &json!({"tiket": null})).await.refused(422, "invalid");
    app.lead.patch("/v1/tenants/$-a", &json!({"name": "other"})).await.refused(422, "invalid");
    app.lead.delete("/v1/tenants/$-a/namespaces/$-b?release=true").await.refused(400, "malformed");
    app.lead.patch("/v1/tenants/$-a/namespaces/$-b", &json!({"quota": {"cpu": 4}})).await.succeeded();
    assert_eq!([&app.cluster.quota("$-b").await["requests.cpu"], &app.cpu("reserved").await], ["4", "5"]);

    app.lead.put("/v1/tenants/$-a/members/User/a%2Fb@example.com", &json!({"role": "editor"})).await.succeeded();
    app.lead.put("/v1/tenants/$-a/members/User/a%2Fb@example.com", &json!({"role": "viewer"})).await.succeeded();
    assert_eq!(
        (app.cluster.bound("$-b", "editor").await, app.cluster.bound("$-b", "viewer").await),
        (json!([]), json!(["a/b@example.com"]))
    );
    app.lead
        .put("/v1/tenants/$-a/members/Group/system:masters", &json!({"role": "admin"}))
        .await
        .refused(422, "invalid");
    app.lead.delete("/v1/tenants/$-a/members/User/nobody").await.refused(404, "not-found");
}

#[tokio::test]
async fn changes_that_arrive_during_a_run_wait_their_turn_and_build_on_each_other() {
    let mut app = App::start().await;
    app.stop_worker().await;
    let mut operations = vec![app.lead.post("/v1/tenants?wait=0", &spec("a", 1)).await.state("queued")];
    for cpu in [2, 3] {
        let operation = app
            .lead
            .patch("/v1/tenants/$-a/namespaces/$-a?wait=0", &json!({"quota": {"cpu": cpu}}))
            .await
            .state("queued");
        assert_eq!(operation["plan"]["changes"][0]["fields"][0]["before"], (cpu - 1).to_string());
        operations.push(operation);
    }
    assert_eq!([app.tenant("$-a").await["phase"].take(), app.cpu("reserved").await], ["pending", "3"]);
    app.start_worker();
    app.lead.outcome(&operations[2]).await.succeeded();
    let expected: Vec<_> =
        operations.iter().flat_map(|operation| [operation["id"].clone(), operation["id"].clone()]).collect();
    eventually(json!(expected), async || {
        let events = app.admin.read("/v1/events").await;
        let runs = domain::items(&events["items"]).iter().filter(|event| event["type"] != "operation.requested");
        runs.map(|event| event["operation"].clone()).collect::<Value>()
    })
    .await;
    assert_eq!(app.cluster.quota("$-a").await["requests.cpu"], "3");
}

#[tokio::test]
async fn a_move_holds_both_pools_until_it_is_done() {
    let app = App::start().await;
    app.cluster.add_pool("$-new", 1, json!({"cpu": "8", "memory": "8Gi", "pods": "20"})).await;
    eventually(1, async || app.pool_named("$-new").await["nodes"].take()).await;
    app.onboard(spec("a", 4)).await;
    let reserved = async || [app.cpu("reserved").await, app.pool_named("$-new").await["reserved"]["cpu"].take()];
    let asked = app.admin.patch("/v1/tenants/$-a/namespaces/$-a", &json!({"pool": "$-new", "quota": {"cpu": 6}})).await;
    assert_eq!(reserved().await, ["4", "6"]);
    assert!(app.approve(asked).await["plan"]["warnings"].mentions("stay on their nodes"));
    assert_eq!(reserved().await, ["0", "6"]);
}

#[tokio::test]
async fn a_rollback_is_planned_checked_and_approved_like_any_change() {
    let app = App::start().await;
    app.onboard(spec("a", 30)).await;
    app.approve(app.admin.put("/v1/tenants/$-a", &spec("a", 5)).await).await;
    app.onboard(spec("b", 20)).await;
    let rollback = async |revision| app.admin.post("/v1/tenants/$-a/rollback", &json!({"revision": revision})).await;
    rollback(1).await.refused(409, "capacity-exceeded");
    rollback(9).await.refused(422, "invalid");

    app.admin.put("/v1/tenants/$-a", &spec("a", 8)).await.succeeded();
    assert!(app.approve(rollback(2).await).await["plan"]["warnings"].mentions("doesn't come back"));
    assert_eq!(app.cluster.quota("$-a").await["requests.cpu"], "5");
    let revisions = app.lead.read("/v1/tenants/$-a/revisions").await["items"].take();
    assert_eq!(
        (revisions.each("/revision"), revisions.each("/spec/namespaces/0/quota/cpu")),
        (json!([4, 3, 2, 1]), json!([5, 8, 5, 30]))
    );
}

#[tokio::test]
async fn changed_settings_reach_tenants_only_by_a_rollout_which_stops_at_the_first_failure() {
    let mut app = App::start().await;
    for name in ["a", "b", "c"] {
        app.onboard(spec(name, 1).with(json!({"blueprint": "small"})).with_namespace(json!({"quota": null}))).await;
    }
    app.onboard(spec("plain", 1)).await;
    app.reconfigure(json!({"blueprints": {"small": {"quota": {"cpu": 20}}}})).await;
    app.admin.put("/v1/tenants/$-a/members/Group/crew", &json!({"role": "viewer"})).await.succeeded();
    let quotas = async || {
        futures::future::join_all(
            ["$-a", "$-b", "$-c"].map(async |name| app.cluster.quota(name).await["requests.cpu"].take()),
        )
        .await
    };
    assert_eq!(quotas().await, ["2", "2", "2"]);

    app.terminal(&app.admin, "rollout --dry-run", "")
        .await
        .ends(2, &["3 of 4 tenants would change", "requests.cpu: 2 → 20"]);
    app.terminal(&app.admin, "rollout --batch-size 1", "")
        .await
        .ends(1, &["capacity-exceeded", "with 1 tenant not started"]);
    assert_eq!(quotas().await, ["20", "2", "2"]);
    app.admin.post("/v1/tenants/$-a/rollback", &json!({"revision": 2})).await.awaits();
    app.terminal(&app.admin, "rollout $-a $-plain", "").await.ends(0, &["$-a is left out", "0 of 1"]);
}

#[tokio::test]
async fn not_even_a_rollout_opens_a_rule_to_a_stranger_who_took_a_tenants_name() {
    let app = App::start().await;
    let peer = spec("peer", 1).with(json!({"deletionProtection": false}));
    app.onboard(peer.clone()).await;
    app.onboard(
        spec("a", 1).with_namespace(json!({"network": {"ingress": [{"tenant": "$-peer"}, {"namespace": "$-peer"}]}})),
    )
    .await;
    app.approve(app.admin.delete("/v1/tenants/$-peer").await).await;
    app.onboard(peer).await;
    let rollout = app.admin.post("/v1/tenants/$-a/rollout?dryRun=true", &Value::Null).await.is(200);
    assert!(!rollout["plan"]["changes"].mentions("NetworkPolicy"));
}
