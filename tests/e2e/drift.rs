use serde_json::{Value, json};

use crate::support::*;

const NONE: [&str; 0] = [];

fn allow_all() -> Value {
    json!({"spec": {"podSelector": {}, "ingress": [{}]}})
}

#[tokio::test]
async fn changes_by_hand_are_reported_with_their_author_and_undone_after_an_approval() {
    let app = App::start().await;
    app.onboard(spec("a", 2)).await;
    let cluster = &app.cluster;
    cluster
        .patch("namespaces/$-a", json!({"metadata": {"labels": {"theirs": "kept"}, "annotations": {"note": "nul\0"}}}))
        .await;
    cluster
        .create("$-a:rolebindings", &binding("chart", "view", json!({"kind": "ServiceAccount", "name": "app"})))
        .await;
    cluster.patch("$-a:networkpolicies/tenantry-deny-all", allow_all()).await;
    cluster.edit_quota("$-a", json!({"requests.cpu": "9", "requests.memory": "1073741824"})).await;
    cluster.delete("$-a:limitranges/tenantry").await;
    cluster.create("$-a:networkpolicies", &allow_all().with(json!({"metadata": {"name": "open"}}))).await;
    cluster.create("$-a:rolebindings", &binding("friend", "view", json!({"kind": "User", "name": "friend"}))).await;
    let unmanaged = ["unmanaged NetworkPolicy/open", "unmanaged RoleBinding/friend"];
    let own =
        ["changed ResourceQuota/tenantry", "missing LimitRange/tenantry", "changed NetworkPolicy/tenantry-deny-all"];
    eventually([&own[..], &unmanaged].concat(), async || app.drift("$-a").await).await;
    let items = app.lead.read("/v1/drift").await["items"].take();
    assert_eq!(
        items[0]["fields"],
        json!([{"path": "/spec/hard/requests.cpu", "before": "2", "after": "9", "manager": "by-hand"}])
    );
    assert_eq!(items.each("/manager"), json!(["by-hand", null, "by-hand", "by-hand", "by-hand"]));
    assert_eq!((app.tenant("$-a").await["drifted"].take(), app.cpu("reserved").await), (json!(true), json!("9")));

    let elsewhere = app.lead.patch("/v1/tenants/$-a", &json!({"labels": {"team": "red"}})).await.succeeded();
    assert!(
        elsewhere["plan"]["warnings"].mentions("ResourceQuota $-a/tenantry has drifted")
            && cluster.quota("$-a").await["requests.cpu"] == "9"
    );
    app.lead.patch("/v1/tenants/$-a/namespaces/$-a", &json!({"quota": {"pods": 11}})).await.awaits();

    app.approve(app.lead.post("/v1/tenants/$-a/drift/repair", &Value::Null).await).await;
    assert_eq!(app.drift("$-a").await, unmanaged);
    assert!(
        cluster.get("$-a:networkpolicies/tenantry-deny-all").await["spec"]["ingress"].is_null()
            && cluster.has("$-a:limitranges/tenantry").await
    );
    assert!(cluster.has("$-a:networkpolicies/open").await && cluster.get("namespaces/$-a").await.mentions("kept"));
    assert_eq!(app.cpu("reserved").await, "2");
}

#[tokio::test]
async fn what_happened_while_no_worker_ran_is_found_and_a_lost_namespace_is_made_again() {
    let mut app = App::start().await;
    app.onboard(spec("a", 2)).await;
    app.onboard(spec("b", 2).with(json!({"deletionProtection": false}))).await;
    app.stop_worker().await;
    app.cluster.delete("$-a:rolebindings/tenantry-admin").await;
    app.cluster.delete("namespaces/$-b").await;
    eventually(false, async || app.cluster.has("namespaces/$-b").await).await;
    app.start_worker();
    eventually(["missing RoleBinding/tenantry-admin"], async || app.drift("$-a").await).await;
    eventually(8, async || app.drift("$-b").await.len()).await;

    app.admin.post("/v1/tenants/$-b/drift/repair", &Value::Null).await.succeeded();
    assert!(app.drift("$-b").await.is_empty() && app.cluster.can("lead", "get pods", "$-b").await);
}

#[tokio::test]
async fn automatic_repair_can_be_paused_spares_a_request_and_does_not_fight() {
    let app = App::start().await;
    app.onboard(spec("a", 2).with(json!({"driftPolicy": "repair"}))).await;
    let request = app.lead.patch("/v1/tenants/$-a/namespaces/$-a", &json!({"quota": {"cpu": 1}})).await.awaits();
    let pods = async || app.cluster.quota("$-a").await["pods"].take();

    let until = chrono::Utc::now() + std::time::Duration::from_secs(4);
    app.cluster
        .patch("namespaces/$-a", json!({"metadata": {"annotations": {"tenantry.dev/pause-repair-until": until}}}))
        .await;
    app.cluster.edit_quota("$-a", json!({"pods": "50"})).await;
    eventually("10", pods).await;
    assert!(chrono::Utc::now() > until);

    for _ in 1..5 {
        eventually("ready", async || app.tenant("$-a").await["phase"].take()).await;
        app.cluster.edit_quota("$-a", json!({"pods": "50"})).await;
        eventually("10", pods).await;
    }
    eventually("ready", async || app.tenant("$-a").await["phase"].take()).await;
    app.cluster.edit_quota("$-a", json!({"pods": "50"})).await;
    eventually(true, async || app.admin.read("/v1/events").await.mentions("drift.repair-suspended")).await;
    app.cluster.delete("$-a:limitranges/tenantry").await;
    eventually(true, async || app.cluster.has("$-a:limitranges/tenantry").await).await;
    assert_eq!([pods().await, app.lead.look(&request).await["state"].take()], ["50", "awaiting-approval"]);
}

#[tokio::test]
async fn accepting_writes_a_hot_fix_back_if_it_fits_and_can_be_said() {
    let app = App::start().await;
    app.onboard(spec("a", 2).with_namespace(json!({"network": {"ingress": [{"tenant": "$-a"}]}}))).await;
    let accept = async || app.lead.post("/v1/tenants/$-a/drift/accept", &Value::Null).await;
    app.cluster.edit_quota("$-a", json!({"requests.cpu": "41"})).await;
    eventually("41", async || app.cpu("reserved").await).await;
    accept().await.refused(409, "capacity-exceeded");

    app.cluster.edit_quota("$-a", json!({"requests.cpu": "5", "count/secrets": "3"})).await;
    eventually(true, async || accept().await.body.mentions("express /spec/hard/count~1secrets")).await;

    app.cluster.edit_quota("$-a", json!({"count/secrets": null})).await;
    app.cluster
        .patch(
            "$-a:rolebindings/tenantry-admin",
            json!({"subjects": [{"kind": "User", "name": "lead"}, {"kind": "Group", "name": "on-call"}]}),
        )
        .await;
    let database = json!({"to": [{"ipBlock": {"cidr": "192.0.2.7/32"}}], "ports": [{"port": 5432}]});
    app.cluster.patch("$-a:networkpolicies/tenantry-requested", json!({"spec": {"egress": [database]}})).await;
    eventually(true, async || app.drift("$-a").await.len() == 3 && !app.lead.read("/v1/drift").await.mentions("count"))
        .await;
    assert_eq!(accept().await.succeeded()["revision"], 2);

    let namespace = &app.tenant("$-a").await["spec"]["namespaces"][0];
    assert_eq!(
        (&namespace["quota"]["cpu"], &namespace["members"]),
        (&json!("5"), &json!([{"kind": "Group", "name": "on-call", "role": "admin"}]))
    );
    assert_eq!(
        namespace["network"]["egress"],
        json!([{"cidr": "192.0.2.7/32", "ports": [{"port": 5432, "protocol": "TCP"}]}])
    );
    assert_eq!(app.drift("$-a").await, NONE);
    assert_eq!([&app.cluster.quota("$-a").await["requests.cpu"], &app.cpu("reserved").await], ["5", "5"]);
}

#[tokio::test]
async fn a_pause_that_cannot_be_read_still_protects_the_hot_fix_and_says_so() {
    let app = App::start().await;
    app.onboard(spec("a", 2).with(json!({"driftPolicy": "repair"}))).await;
    app.cluster
        .patch("namespaces/$-a", json!({"metadata": {"annotations": {"tenantry.dev/pause-repair-until": "2h"}}}))
        .await;
    app.cluster.edit_quota("$-a", json!({"pods": "50"})).await;
    eventually(true, async || app.admin.read("/v1/events").await.mentions("isn't a time")).await;
    assert_eq!(app.cluster.quota("$-a").await["pods"], "50");
}
