//! Crashes and a cluster that misbehaves.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex};

use futures::future::join_all;
use reqwest::Method;
use serde_json::{Value, json};
use tokio::io::copy_bidirectional;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::Notify;

use crate::support::*;

fn first(name: &str) -> Value {
    let members = json!([{"kind": "User", "name": "lead", "role": "admin"}, {"kind": "User", "name": "leaver", "role": "viewer"}]);
    let network = json!({"ingress": [{"namespace": "ingress-nginx"}]});
    spec(name, "100m")
        .with(json!({"deletionProtection": false, "storage": ["ssd"], "members": members}))
        .with_namespace(json!({"network": network, "quota": {"pods": 1}}))
}

/// Revokes, relabels, replaces the class, grows, binds and prunes.
fn second(name: &str) -> Value {
    let members = json!([{"kind": "User", "name": "joiner", "role": "admin"}]);
    first(name)
        .with(json!({"costCenter": "cc-2", "members": members}))
        .with_namespace(json!({"network": null, "quota": {"cpu": "200m"}}))
}

/// Has a tenant for each step, and for each side of it. Stops each at its step, kills the worker, and starts another.
async fn interrupt(
    proxy: &Proxy,
    app: &mut App,
    names: &[String],
    method: Method,
    body: fn(&str) -> Value,
    writes: usize,
) {
    let (stopped, mut counts) = (Arc::new(Mutex::new(BTreeSet::new())), BTreeMap::new());
    let (all, noted) = (names.to_vec(), stopped.clone());
    proxy.decide(move |call| {
        let Some(index) = all.iter().position(|name| call.is_write() && call.mentions(&format!("$-{name}"))) else {
            return Fate::Pass;
        };
        let (count, step) = (counts.entry(index).and_modify(|count| *count += 1).or_insert(0), index / 2 % writes);
        if *count < step {
            return Fate::Pass;
        }
        noted.lock().unwrap().insert(index);
        if *count == step && index % 2 == 1 { Fate::LandAndHang } else { Fate::Hang }
    });
    let ask = async |name: &String| {
        let operation =
            app.admin.change(method.clone(), &format!("/v1/tenants/$-{name}?wait=0"), &body(name)).await.is(202);
        if operation["state"] == "queued" {
            operation
        } else {
            app.approver.decide(&operation, "approve?wait=0").await.is(202)
        }
    };
    let operations = join_all(names.iter().map(ask)).await;
    eventually(names.len(), async || stopped.lock().unwrap().len()).await;
    app.kill_worker().await;
    proxy.heal();
    app.start_worker();
    for operation in &operations {
        app.admin.outcome(operation).await.succeeded();
    }
}

#[tokio::test]
async fn a_create_an_update_and_a_delete_each_survive_a_killed_worker_at_every_step() {
    let (proxy, mut app) =
        Proxy::with_app(json!({"worker": {"concurrency": 50}, "clusters": {"local": {"concurrency": 200}}})).await;
    let writes = || proxy.calls().iter().filter(|call| call.is_write()).count();
    app.onboard(first("count")).await;
    let create = writes();
    app.approve(app.admin.put("/v1/tenants/$-count", &second("count")).await).await;
    let update = writes();
    app.approve(app.admin.delete("/v1/tenants/$-count").await).await;
    let delete = writes();
    assert_eq!((create, update, delete), (11, 9, 4));
    let names: Vec<_> = (0..create * 2).map(|index| format!("n{index:02}")).collect();

    interrupt(&proxy, &mut app, &names, Method::PUT, first, create).await;
    for name in &names {
        assert_eq!(app.tenant(&format!("$-{name}")).await["phase"], "ready");
        assert_eq!(app.cluster.bound(&format!("$-{name}"), "viewer").await, json!(["leaver"]));
    }
    assert_eq!(app.cpu("reserved").await, "2200m");

    interrupt(&proxy, &mut app, &names, Method::PUT, second, update).await;
    for name in names.iter().map(|name| format!("$-{name}")) {
        assert_eq!(
            (app.cluster.bound(&name, "admin").await, app.cluster.bound(&name, "viewer").await),
            (json!(["joiner"]), json!([]))
        );
        assert_eq!(app.cluster.quota(&name).await["requests.cpu"], "200m");
        assert_eq!(app.cluster.get(&format!("storageclasses/{name}-ssd")).await["parameters"]["costCenter"], "cc-2");
        assert!(!app.cluster.has(&format!("{name}:networkpolicies/tenantry-requested")).await);
    }
    eventually(json!([]), async || app.admin.read("/v1/drift").await["items"].take()).await;
    assert_eq!(app.cpu("reserved").await, "4400m");

    interrupt(&proxy, &mut app, &names, Method::DELETE, |_| Value::Null, delete).await;
    for list in ["namespaces", "storageclasses"] {
        assert!(!app.cluster.get(list).await.mentions("$-"), "{list}");
    }
    assert_eq!(
        (app.admin.read("/v1/tenants").await["items"].take(), app.cpu("reserved").await),
        (json!([]), json!("0"))
    );
}

#[tokio::test]
async fn what_is_temporary_is_retried() {
    let (proxy, app) = Proxy::with_app(json!({})).await;
    let mut trouble = vec![
        ("/limitranges", Fate::Status(429)),
        ("/resourcequotas", Fate::LandAndFail),
        ("/rolebindings", Fate::Status(503)),
    ];
    proxy.decide(move |call| {
        let found = trouble.iter().position(|(path, _)| call.is_write() && call.path.contains(path));
        found.map_or(Fate::Pass, |index| trouble.remove(index).1)
    });
    proxy.calls();
    app.onboard(spec("a", 1)).await;

    let calls: Vec<_> = proxy.calls().into_iter().filter(|call| call.mentions("$-a")).collect();
    let writes = |path: &str| calls.iter().filter(|call| call.is_write() && call.path.contains(path)).count();
    assert_eq!([writes("/limitranges"), writes("/resourcequotas"), writes("/rolebindings")], [2, 1, 3]);
}

#[tokio::test]
async fn what_the_cluster_refuses_fails_at_once_keeps_what_it_has_and_can_be_retried() {
    let (proxy, app) = Proxy::with_app(json!({})).await;
    proxy.decide(|call| {
        if call.is_write() && call.path.contains("/networkpolicies") { Fate::Status(403) } else { Fate::Pass }
    });
    let failed = app.lead.create(&spec("a", 2)).await.state("failed");
    assert_eq!(
        [&failed["error"]["code"], &failed["stage"], &app.tenant("$-a").await["phase"]],
        ["refused-by-cluster", "fence", "failed"]
    );
    assert_eq!(
        proxy.calls().iter().filter(|call| call.is_write() && call.path.contains("/networkpolicies")).count(),
        2
    );
    assert_eq!((app.cluster.bound("$-a", "admin").await, app.cpu("reserved").await), (json!([]), json!("2")));

    proxy.heal();
    let retried = app.lead.decide(&failed, "retry").await.succeeded();
    assert!(retried["checks"].mentions("quota-enforced") && !retried["plan"]["changes"].mentions("ResourceQuota"));
    let tenant = app.tenant("$-a").await;
    assert_eq!(
        (&tenant["phase"], &tenant["revision"], &tenant["appliedRevision"]),
        (&json!("ready"), &json!(1), &json!(1))
    );
    app.lead.decide(&failed, "retry").await.refused(409, "conflict");
}

#[tokio::test]
async fn a_create_whose_first_write_is_refused_leaves_nothing_of_what_it_had_in_mind() {
    let (proxy, app) = Proxy::with_app(json!({})).await;
    proxy.decide(|call| if call.is_write() { Fate::Status(403) } else { Fate::Pass });
    assert_eq!(app.lead.create(&spec("a", 2)).await.state("failed")["stage"], "place");
    app.lead.get("/v1/tenants/$-a").await.refused(404, "not-found");
    assert_eq!(app.cpu("reserved").await, "0");
}

#[tokio::test]
async fn a_silent_cluster_is_spared_the_runs_calls_and_gets_them_again_once_it_answers() {
    let (proxy, app) = Proxy::with_app(json!({})).await;
    proxy.decide(|call| if call.is_watch() { Fate::Pass } else { Fate::Hang });
    let mut operations = Vec::new();
    for name in ["a", "b"] {
        let tenant = spec(name, 1).with(json!({"storage": ["ssd"]}));
        let operation = app.admin.post("/v1/tenants?wait=0", &tenant).await.is(202);
        let waits_for = async || app.admin.look(&operation).await["waitingFor"].take();
        eventually("cluster local: no answer in time", waits_for).await;
        operations.push(operation);
    }
    assert!(!proxy.calls().iter().any(|call| call.mentions("$-b")));
    proxy.heal();
    for operation in &operations {
        app.admin.outcome(operation).await.succeeded();
    }
}

#[tokio::test]
async fn an_operation_that_waits_for_its_cluster_says_so_and_can_be_cancelled() {
    let (proxy, app) = Proxy::with_app(json!({})).await;
    proxy.decide(|call| if call.mentions("$-a") { Fate::Status(503) } else { Fate::Pass });
    let operation = app.lead.post("/v1/tenants?wait=0", &spec("a", 2)).await.is(202);
    eventually("cluster local: injected", async || app.lead.look(&operation).await["waitingFor"].take()).await;
    assert_eq!(app.tenant("$-a").await["phase"], "provisioning");
    app.onboard(spec("b", 1)).await;

    app.lead.decide(&operation, "cancel").await.state("cancelled");
    app.lead.get("/v1/tenants/$-a").await.refused(404, "not-found");
    assert_eq!(app.cpu("reserved").await, "1");
    proxy.heal();
    app.lead.decide(&operation, "retry").await.succeeded();
}

#[tokio::test]
async fn both_processes_carry_on_when_their_database_connections_are_cut() {
    let app = App::start().await;
    let cut = "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()";
    sqlx::raw_sql(cut).execute(&mut app.database().await).await.unwrap();
    app.onboard(spec("a", 1)).await;
    app.cluster.edit_quota("$-a", json!({"pods": "11"})).await;
    eventually(["changed ResourceQuota/tenantry"], async || app.drift("$-a").await).await;
}

#[tokio::test]
async fn both_processes_carry_on_when_their_database_connections_fall_silent() {
    let app = App::prepare(shared().await).await;
    let mut url: reqwest::Url = app.config["database"]["url"].as_str().unwrap().parse().unwrap();
    let (relay, server) = (TcpListener::bind("127.0.0.1:0").await.unwrap(), url.port().unwrap());
    url.set_port(Some(relay.local_addr().unwrap().port())).unwrap();
    let failover = Arc::new(Notify::new());
    let silence = failover.clone();
    tokio::spawn(async move {
        while let Ok((mut client, _)) = relay.accept().await {
            let silence = silence.clone();
            tokio::spawn(async move {
                let mut server = TcpStream::connect(("127.0.0.1", server)).await.unwrap();
                tokio::select! { _ = copy_bidirectional(&mut client, &mut server) => return, () = silence.notified() => {} }
                drop(server);
                std::future::pending().await
            });
        }
    });
    let app = app.launch(json!({"database": {"url": url.as_str()}})).await;
    failover.notify_waiters();
    eventually(200, async || app.admin.get("/readyz").await.status).await;
    let asked = async || app.admin.post("/v1/tenants?wait=0", &spec("a", 1)).await.status;
    eventually(202, asked).await;
    eventually("ready", async || app.admin.get("/v1/tenants/$-a").await.body["phase"].take()).await;
    app.cluster.edit_quota("$-a", json!({"pods": "11"})).await;
    eventually(true, async || app.admin.get("/v1/drift").await.body.mentions("ResourceQuota")).await;
}

#[tokio::test]
async fn a_worker_that_is_told_to_stop_finishes_what_it_has_begun() {
    let (proxy, mut app) = Proxy::with_app(json!({})).await;
    let mut throttled = 0;
    proxy.decide(move |call| {
        throttled += usize::from(call.is_write());
        if call.is_write() && throttled <= 2 { Fate::Status(429) } else { Fate::Pass }
    });
    let operation = app.admin.post("/v1/tenants?wait=0", &spec("a", 1)).await.is(202);
    eventually(true, async || app.admin.look(&operation).await["state"] != "queued").await;
    app.stop_worker().await;
    assert_eq!(app.admin.look(&operation).await["state"], "succeeded");
}
