//! Two real control planes.

use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use crate::support::*;

/// The worker's kubeconfig for a sandbox, with its token coming from a plugin, expired on arrival.
fn through_plugin(shared: &Shared, app: &App) {
    let read = std::fs::read(shared.sandbox.dir().join("worker.kubeconfig")).unwrap();
    let mut kubeconfig = domain::document::one_yaml(&read).unwrap();
    let (version, plugin) = ("client.authentication.k8s.io/v1", app.dir.join("plugin"));
    let status =
        json!({"token": kubeconfig["users"][0]["user"]["token"], "expirationTimestamp": "2000-01-01T00:00:00Z"});
    let credential = json!({"apiVersion": version, "kind": "ExecCredential", "status": status});
    std::fs::write(&plugin, format!("#!/bin/sh\necho >> \"$0.runs\"\necho '{credential}'\n")).unwrap();
    std::fs::set_permissions(&plugin, PermissionsExt::from_mode(0o700)).unwrap();
    kubeconfig["users"][0]["user"] =
        json!({"exec": {"apiVersion": version, "command": plugin, "interactiveMode": "Never"}});
    std::fs::write(app.dir.join("far.kubeconfig"), kubeconfig.to_string()).unwrap();
}

#[tokio::test]
async fn a_tenant_spans_clusters_and_one_that_is_down_holds_up_neither_others_nor_removals() {
    let second = Shared::start("far", json!({})).await;
    let app = App::prepare(shared().await).await;
    through_plugin(&second, &app);
    let far = json!({"kubeconfig": "far.kubeconfig", "poolLabel": "workload", "prefixes": {"user": "oidc:", "group": "oidc-group:"}});
    let app = app.launch(json!({"defaultCluster": "local", "clusters": {"far": far}})).await;
    let there = second.cluster(&app.prefix).await;
    let members: Vec<_> =
        ["lead", "first", "second"].map(|name| json!({"kind": "User", "name": name, "role": "admin"})).into();
    let namespaces = [namespace("a", 1), namespace("a", 2).with(json!({"cluster": "far", "pool": "general"}))];
    app.onboard(spec("a", 1).with(json!({"members": members, "storage": ["ssd"], "namespaces": namespaces}))).await;
    assert!(
        there.can("oidc:lead", "get pods", "$-a").await
            && !there.can("lead", "get pods", "$-a").await
            && there.has("storageclasses/$-a-ssd").await
    );
    assert!(std::fs::read(app.dir.join("plugin.runs")).unwrap().len() > 1);
    app.lead.patch("/v1/tenants/$-a/namespaces/$-a", &json!({})).await.refused(400, "malformed");
    app.lead.patch("/v1/tenants/$-a/namespaces/$-a?cluster=far", &json!({"quota": {"cpu": 3}})).await.succeeded();
    assert_eq!(
        [&app.cluster.quota("$-a").await["requests.cpu"], &there.quota("$-a").await["requests.cpu"]],
        ["1", "3"]
    );

    second.sandbox.stop().await;
    let mut removals = Vec::<Value>::new();
    for name in ["first", "second"] {
        removals.push(app.lead.delete(&format!("/v1/tenants/$-a/members/User/{name}?wait=0")).await.is(202));
        eventually(false, async || app.cluster.can(name, "get pods", "$-a").await).await;
    }
    app.onboard(spec("b", 1)).await;
    eventually(true, async || app.lead.look(&removals[0]).await["waitingFor"].mentions("cluster far")).await;

    let second = Shared::start("far", json!({})).await;
    for removal in &removals {
        app.lead.outcome(removal).await.succeeded();
    }
    assert_eq!(second.cluster(&app.prefix).await.bound("$-a", "admin").await, json!(["oidc:lead"]));
    assert_eq!(app.tenant("$-a").await["phase"], "ready");
}

#[tokio::test]
async fn runs_that_hang_on_a_cluster_do_not_keep_the_worker_from_others() {
    let (proxy, app) = Proxy::with_app(json!({"worker": {"concurrency": 1}})).await;
    proxy.decide(|call| if call.mentions("$-slow") { Fate::Hang } else { Fate::Pass });
    let slow = app.lead.post("/v1/tenants?wait=0", &spec("slow", 1)).await.is(202);
    app.onboard(spec("quick", 1)).await;
    // Its first call hasn't even timed out yet.
    let meanwhile = app.lead.look(&slow).await;
    assert!(meanwhile["state"] == "running" && meanwhile["waitingFor"].is_null());
}

#[tokio::test]
async fn a_credential_plugin_that_fails_holds_up_only_its_own_cluster() {
    let mut app = App::start().await;
    through_plugin(app.shared, &app);
    let (plugin, aside) = (app.dir.join("plugin"), app.dir.join("aside"));
    std::fs::rename(&plugin, &aside).unwrap();
    app.stop_worker().await;
    app.write_config(json!({"clusters": {"far": {"kubeconfig": "far.kubeconfig", "poolLabel": "workload"}}}));
    app.start_worker();
    app.onboard(spec("a", 1)).await;

    std::fs::rename(&aside, &plugin).unwrap();
    let seen = "SELECT count(observation) FROM observers";
    eventually(2, async || sqlx::query_scalar::<_, i64>(seen).fetch_one(&mut app.database().await).await.unwrap())
        .await;
}
