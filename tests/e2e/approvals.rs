use serde_json::{Value, json};

use crate::support::*;

#[tokio::test]
async fn the_rules_say_what_needs_an_approval_and_from_whom() {
    let app = App::start().await;
    app.lead.create(&spec("a", 4).with(json!({"deletionProtection": false, "storage": ["ssd"]}))).await.succeeded();
    app.onboard(spec("peer", 1)).await;
    let egress = |peer: Value| json!({"network": {"egress": [peer]}});
    // A change to the namespace, the reason that a requester is given, and whether a platform-admin gets it too.
    for (patch, reason, for_admin) in [
        (json!({"quota": {"cpu": 10}}), None, false),
        (json!({"podSecurity": "restricted"}), None, false),
        (egress(json!({"cidr": "192.0.2.128/25"})), None, false),
        (egress(json!({"tenant": "$-peer"})), None, false),
        (egress(json!({"namespace": "$-peer"})), None, false),
        (json!({"network": {"allow": ["kube-api"], "ingress": [{"cidr": "0.0.0.0/0"}]}}), None, false),
        (json!({"quota": {"cpu": "10001m"}}), Some("past 25% of the pool"), false),
        (json!({"quota": {"loadBalancers": 1}}), Some("load balancers"), false),
        (json!({"quota": {"nodePorts": 1}}), Some("node ports"), false),
        (json!({"quota": {"pods": 9}}), Some("shrinks pods"), true),
        (json!({"quota": {"storageByProfile": {"ssd": "1Gi"}}}), Some("caps"), true),
        (json!({"pool": "memory", "quota": {"cpu": 4}}), Some("moves"), true),
        (json!({"podSecurity": "privileged"}), Some("loosens Pod Security"), true),
        (json!({"fences": "observe"}), Some("loosens the fences"), true),
        (json!({"name": "$-renamed"}), Some("deletes Namespace"), true),
        (egress(json!({"cidr": "192.0.0.0/16"})), Some("192.0.0.0/16"), true),
        (egress(json!({"namespace": "kube-system"})), Some("kube-system"), true),
    ] {
        for (caller, reason) in [(&app.lead, reason), (&app.admin, reason.filter(|_| for_admin))] {
            let reasons = caller.patch("/v1/tenants/$-a/namespaces/$-a?dryRun=true", &patch).await.is(200)["plan"]["approvalReasons"].take();
            assert!(reason.map_or(reasons == json!([]), |reason| reasons.mentions(reason)), "{patch}: {reasons}");
        }
    }
    assert!(
        app.admin.patch("/v1/tenants/$-a", &json!({"storage": []})).await.awaits()["plan"]["approvalReasons"]
            .mentions("deletes StorageClass")
    );
    app.lead.create(&spec("second", 7)).await.awaits();
}

#[tokio::test]
async fn an_approval_is_for_one_plan_and_from_someone_else() {
    let app = App::start().await;
    let operation = app.lead.create(&spec("a", 20)).await.awaits();
    let tenant = app.tenant("$-a").await;
    assert_eq!(
        (&tenant["phase"], &tenant["pendingOperation"], app.cpu("reserved").await),
        (&json!("pending"), &operation["id"], json!("20"))
    );
    assert!(!app.cluster.has("namespaces/$-a").await);

    app.caller("lead", "platform-admin", &[]).decide(&operation, "approve").await.refused(403, "forbidden");
    app.approver
        .decide(&operation.clone().with(json!({"plan": {"digest": "sha256:0"}})), "approve")
        .await
        .refused(409, "stale-plan");
    // Asking again isn't a way around it: what the first request holds doesn't count as granted.
    let again = app.lead.put("/v1/tenants/$-a", &spec("a", 19)).await.awaits();
    assert!(again["plan"]["warnings"].mentions(operation["id"].as_str().unwrap()));
    assert_eq!([&app.lead.look(&operation).await["error"]["code"], &app.cpu("reserved").await], ["superseded", "19"]);
    app.approver.decide(&operation, "approve").await.refused(409, "stale-plan");

    assert_eq!(app.approver.decide(&again, "approve").await.succeeded()["approvedBy"], "approver");
    assert_eq!(app.cluster.quota("$-a").await["requests.cpu"], "19");
}

#[tokio::test]
async fn a_rejection_or_an_expiry_frees_what_was_held() {
    let mut app = App::start().await;
    app.lead.create(&spec("a", 2)).await.succeeded();
    let growth = app.lead.put("/v1/tenants/$-a", &spec("a", 30)).await.awaits();
    assert_eq!((app.tenant("$-a").await["spec"].take(), app.cpu("reserved").await), (spec("a", 2), json!("30")));
    app.approver.decide(&growth, "reject").await.state("rejected");
    assert_eq!([app.tenant("$-a").await["phase"].take(), app.cpu("reserved").await], ["ready", "2"]);

    app.reconfigure(json!({"approvals": {"expireAfter": "1s"}})).await;
    let creation = app.lead.create(&spec("b", 30)).await.awaits();
    eventually("expired", async || app.lead.look(&creation).await["error"]["code"].take()).await;
    app.lead.get("/v1/tenants/$-b").await.refused(404, "not-found");
    assert_eq!(app.cpu("reserved").await, "2");
}

#[tokio::test]
async fn a_plan_that_has_gone_stale_goes_back_for_approval_before_any_write() {
    let mut app = App::start().await;
    app.onboard(spec("a", 4)).await;
    let shrink = app.lead.put("/v1/tenants/$-a", &spec("a", 2).with(json!({"labels": {"team": "red"}}))).await.awaits();
    app.stop_worker().await;
    app.cluster.edit_quota("$-a", json!({"pods": "50"})).await;
    app.approver.decide(&shrink, "approve?wait=0").await.state("queued");
    let behind =
        app.lead.put("/v1/tenants/$-a/members/Group/crew?wait=0", &json!({"role": "viewer"})).await.state("queued");
    app.start_worker();

    app.lead.outcome(&behind).await.succeeded();
    let returned = app.lead.outcome(&shrink).await.awaits();
    assert!(returned["plan"]["approvalReasons"].mentions("by hand") && returned["approvedBy"].is_null());
    assert_eq!(returned["plan"]["approvalCodes"], json!(["overwrites-drift", "shrinks-quota", "plan-changed"]));
    assert!(!app.cluster.get("namespaces/$-a").await.mentions("red") && app.cluster.quota("$-a").await["pods"] == "50");
    app.approver.decide(&shrink, "approve").await.refused(409, "stale-plan");
    app.approver.decide(&returned, "approve").await.succeeded();
    let tenant = app.tenant("$-a").await;
    assert!(tenant["phase"] == "ready" && tenant["spec"].mentions("crew") && tenant["spec"].mentions("red"));
    assert_eq!(app.cluster.quota("$-a").await["pods"], "10");
}

#[tokio::test]
async fn the_configuration_can_allow_self_approval_and_tie_groups_to_cost_centres() {
    let app =
        App::with(json!({"approvals": {"selfApproval": true}, "costCenters": {"red": ["cc-1"], "blue": ["cc-2"]}}))
            .await;
    let asked = app.admin.post("/v1/tenants?review=true", &spec("a", 1)).await.awaits();
    app.admin.decide(&asked, "approve").await.succeeded();

    let blue = app.caller("lead", "requester", &["blue"]);
    assert_eq!(blue.create(&spec("b", 1)).await.refused(422, "policy-denied")["errors"][0]["pointer"], "/costCenter");
    blue.create(&spec("b", 1).with(json!({"costCenter": "cc-2"}))).await.succeeded();
    blue.patch("/v1/tenants/$-b", &json!({"costCenter": "cc-1"})).await.refused(422, "policy-denied");
    blue.patch("/v1/tenants/$-b", &json!({"driftPolicy": "repair"})).await.refused(403, "forbidden");
}

#[tokio::test]
async fn a_retry_does_not_get_around_a_review_or_a_rejection() {
    let app = App::start().await;
    let asked = app.lead.post("/v1/tenants?review=true", &spec("a", 1)).await.awaits();
    app.approver.decide(&asked, "reject").await.state("rejected");
    let again = app.lead.decide(&asked, "retry").await.awaits();
    app.lead.decide(&again, "cancel").await.state("cancelled");
    app.lead.decide(&again, "retry").await.awaits();
}
