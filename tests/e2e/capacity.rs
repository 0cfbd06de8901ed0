use futures::future::join_all;
use serde_json::json;

use crate::support::*;

#[tokio::test]
async fn of_fifty_racing_requests_to_two_apis_exactly_those_that_fit_are_granted() {
    let mut app = App::start().await;
    let mut second = app.admin.clone();
    second.url = app.start_api().await;
    let requests: Vec<_> = (0..50).map(|n| spec(&n.to_string(), 3)).collect();
    let answers =
        join_all(requests.iter().zip([&app.admin, &second].into_iter().cycle()).map(|(spec, api)| api.create(spec)))
            .await;

    let (granted, refused): (Vec<_>, Vec<_>) = answers.into_iter().partition(|answer| answer.status == 202);
    assert_eq!(granted.into_iter().map(Answer::succeeded).count(), 13);
    for answer in refused {
        let shortfall = json!({"cluster": "local", "pool": "$", "resource": "cpu", "requested": "3", "available": "1"});
        assert_eq!(answer.refused(409, "capacity-exceeded")["shortfalls"], json!([shortfall]));
    }
    let quotas = app.cluster.get("resourcequotas").await;
    let ours = domain::items(&quotas["items"]).iter().filter(|quota| quota["metadata"]["namespace"].mentions("$-"));
    assert_eq!(ours.map(|quota| &quota["spec"]["hard"]["requests.cpu"]).collect::<Vec<_>>(), ["3"; 13]);
    assert_eq!([app.cpu("reserved").await, app.cpu("available").await], ["39", "1"]);
}

#[tokio::test]
async fn a_request_fits_whole_or_is_refused_whole_and_is_told_where_it_would_fit() {
    let app = App::start().await;
    app.cluster.add_pool("$-small", 1, json!({"cpu": "2", "memory": "4Gi", "pods": "20"})).await;
    eventually(1, async || app.pool_named("$-small").await["nodes"].take()).await;
    let both = spec("a", 1)
        .with(json!({"namespaces": [namespace("a", 1), namespace("b", 35).with(json!({"pool": "$-small"}))]}));
    let problem = app.admin.create(&both).await.refused(409, "capacity-exceeded");
    let fits_in = problem["fitsIn"].each("/pool");
    assert!(fits_in.mentions("\"$\"") && !fits_in.mentions("\"gpu\""), "{fits_in}");
    assert_eq!(app.cpu("reserved").await, "0");

    app.lead.post("/v1/tenants?overbook=launch", &both).await.refused(403, "forbidden");
    app.admin.post("/v1/tenants?overbook=launch", &both).await.succeeded();
    assert_eq!(app.pool_named("$-small").await["available"]["cpu"], "-33");
    eventually(true, async || app.admin.read("/v1/events").await.mentions(r#""reason":"launch""#)).await;
}

#[tokio::test]
async fn only_usable_nodes_count_and_other_peoples_pods_and_headroom_are_taken_off() {
    let app = App::with(json!({"clusters": {"local": {"pools": {"$": {"headroom": {"cpu": 2}}}}}})).await;
    assert_eq!(app.pool_named("$").await["available"], json!({"cpu": "38", "memory": "80Gi", "pods": "220"}));
    app.cluster.make_namespace("$-theirs", json!({})).await;
    app.cluster.create("$-theirs:pods", &pod_of("one", "1500m").with(json!({"spec": {"nodeName": "$-1"}}))).await;
    app.cluster.create("$-theirs:pods", &pod_of("two", "3").with(json!({"spec": {"nodeName": "$-2"}}))).await;
    eventually("33500m", async || app.cpu("available").await).await;
    app.cluster.patch("$-theirs:pods/one/status", json!({"status": {"phase": "Succeeded"}})).await;
    eventually("3", async || app.cpu("unmanaged").await).await;

    let own = json!({"key": "dedicated", "value": app.prefix, "effect": "NoSchedule"});
    let ready = |status| json!({"status": {"conditions": [{"type": "Ready", "status": status}]}});
    for (path, off, on) in [
        ("nodes/$-2", json!({"spec": {"unschedulable": true}}), json!({"spec": {"unschedulable": false}})),
        (
            "nodes/$-2",
            json!({"spec": {"taints": [own, {"key": "repair", "effect": "NoExecute"}]}}),
            json!({"spec": {"taints": [own]}}),
        ),
        ("nodes/$-2/status", ready("False"), ready("True")),
    ] {
        app.cluster.patch(path, off).await;
        eventually("18", async || app.cpu("available").await).await;
        app.cluster.patch(path, on).await;
        eventually("40", async || app.cpu("allocatable").await).await;
    }
}

#[tokio::test]
async fn a_pool_that_lost_nodes_refuses_growth_but_takes_shrinks_and_members() {
    let app = App::with(json!({"capacity": {"shortFor": "1s"}})).await;
    app.onboard(spec("a", 30)).await;
    app.cluster.delete("nodes/$-2").await;
    eventually("-10", async || app.cpu("available").await).await;
    eventually(true, async || app.admin.read("/v1/events").await.mentions(r#""missing":{"cpu":"10"}"#)).await;

    let resize = async |cpu| app.admin.patch("/v1/tenants/$-a/namespaces/$-a", &json!({"quota": {"cpu": cpu}})).await;
    assert_eq!(resize(31).await.refused(409, "capacity-exceeded")["shortfalls"][0]["requested"], "1");
    app.admin.put("/v1/tenants/$-a/members/Group/crew", &json!({"role": "viewer"})).await.succeeded();
    app.approve(resize(25).await).await;
    assert_eq!(app.cpu("available").await, "-5");
    app.approve(resize(20).await).await;
    eventually(true, async || app.admin.read("/v1/events").await.mentions("pool.recovered")).await;
}

#[tokio::test]
async fn a_quota_lowered_under_its_use_warns_and_the_use_stays_counted() {
    let app = App::start().await;
    app.onboard(spec("a", 10)).await;
    app.cluster.create("$-a:pods", &pod_of("large", "8")).await;
    let shrink = async |query| {
        app.admin.patch(&format!("/v1/tenants/$-a/namespaces/$-a{query}"), &json!({"quota": {"cpu": 2}})).await
    };
    eventually(true, async || shrink("?dryRun=true").await.is(200)["plan"]["warnings"].mentions("in use (8 cpu)"))
        .await;
    let asked = shrink("").await;
    assert_eq!(app.cpu("reserved").await, "10");
    app.approve(asked).await;
    assert_eq!(app.cpu("reserved").await, "8");
    app.cluster.delete("$-a:pods/large").await;
    eventually("2", async || app.cpu("reserved").await).await;
}

#[tokio::test]
async fn a_frozen_watch_is_reopened_and_old_data_grants_nothing() {
    let (proxy, mut app) = Proxy::with_app(json!({"capacity": {"maxAge": "6s"}})).await;
    app.onboard(spec("a", 1)).await;
    proxy.decide(|call| if call.is_watch() && call.mentions("/nodes") { Fate::Hang } else { Fate::Pass });
    app.cluster.delete("nodes/$-2").await;
    eventually(503, async || app.admin.post("/v1/tenants?dryRun=true", &spec("b", 1)).await.status).await;
    proxy.heal();
    eventually("20", async || app.cpu("allocatable").await).await;
    eventually(200, async || app.admin.post("/v1/tenants?dryRun=true", &spec("b", 1)).await.status).await;

    app.stop_worker().await;
    eventually(503, async || app.admin.post("/v1/tenants?dryRun=true", &spec("b", 1)).await.status).await;
    assert!(app.admin.create(&spec("b", 1)).await.headers.contains_key("retry-after"));
    app.admin.delete("/v1/tenants/$-a/members/User/lead?wait=0").await.state("queued");
}
