//! A removal takes its members away, and changes nothing else.

use futures::future::join_all;
use serde_json::json;

use super::{TENANT, approve_current_plan, fail_a_removal, with_leaver};
use crate::support::{App, Json, Proxy, namespace};

#[tokio::test]
async fn a_retried_removal_keeps_the_namespace_that_was_added_since_it_failed() {
    let app = App::start().await;
    app.onboard(with_leaver("a")).await;
    let addition = app.lead.post("/v1/tenants/$-a/namespaces?review=true", &namespace("b", 1)).await.awaits();
    let removal = fail_a_removal(&app).await;
    approve_current_plan(&app, &addition).await.succeeded();
    app.cluster.delete("$-a:rolebindings/old").await;
    app.lead.decide(&removal, "retry").await.succeeded();

    let tenant = app.tenant("$-a").await;
    assert_eq!(tenant["spec"]["namespaces"].each("/name"), json!(["$-a", "$-b"]));
    for name in ["$-a", "$-b"] {
        assert_eq!(app.cluster.bound(name, "admin").await, json!(["lead"]), "{name}");
    }
    assert!(app.cluster.has("$-b:rolebindings/tenantry-deployer").await);
    assert_eq!(tenant["phase"], "ready");
}

#[tokio::test]
async fn a_removal_that_is_cancelled_behind_a_running_update_leaves_the_member_listed_and_removable() {
    let (proxy, app) = Proxy::with_app(json!({})).await;
    app.onboard(with_leaver("a")).await;
    let gate = proxy.hold_next_write();
    let update = app.lead.patch("/v1/tenants/$-a?wait=0", &json!({"labels": {"team": "red"}})).await.is(202);
    gate.reached().await;
    let removal = app.lead.delete("/v1/tenants/$-a/members/User/leaver?wait=0").await.state("queued");
    app.lead.decide(&removal, "cancel").await.state("cancelled");
    gate.open();
    app.lead.outcome(&update).await.succeeded();

    let tenant = app.tenant("$-a").await;
    assert_eq!(tenant["spec"]["members"].each("/name"), json!(["lead", "leaver"]));
    assert_eq!([&tenant["phase"], &tenant["spec"]["labels"]["team"]], ["ready", "red"]);
    assert!(app.cluster.can("leaver", "get pods", "$-a").await);
    app.caller("leaver", "requester", &[]).read(TENANT).await;

    let offboarded = app.admin.delete("/v1/members/User/leaver").await.is(202);
    assert_eq!(offboarded["items"].each("/state"), json!(["succeeded"]));
    assert!(!app.cluster.can("leaver", "get pods", "$-a").await);
}

#[tokio::test]
async fn offboarding_from_twenty_tenants_reports_each_removal_as_it_ended() {
    let app = App::start().await;
    let tenant = |number: u32| with_leaver(&format!("n{number}")).with_namespace(json!({"quota": {"cpu": 1}}));
    join_all((0..20).map(|number| app.onboard(tenant(number)))).await;

    let offboarded = app.admin.delete("/v1/members/User/leaver?wait=30").await.is(202);
    assert_eq!(offboarded["items"].each("/state"), json!(vec!["succeeded"; 20]));
    for number in 0..20 {
        assert_eq!(app.cluster.bound(&format!("$-n{number}"), "admin").await, json!(["lead"]));
    }
}
