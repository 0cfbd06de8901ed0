//! Who may read, change, cancel and retry while operations are open.

use serde_json::{Value, json};

use super::{TENANT, with_leaver};
use crate::support::{App, Json, spec};

#[tokio::test]
async fn a_new_member_can_neither_read_nor_change_the_tenant_until_they_are_delivered() {
    let mut app = App::start().await;
    app.onboard(spec("a", 1)).await;
    app.stop_worker().await;
    let grant =
        app.lead.put("/v1/tenants/$-a/members/User/joiner?wait=0", &json!({"role": "admin"})).await.state("queued");

    let (joiner, rename) = (app.caller("joiner", "requester", &[]), json!({"displayName": "Mine"}));
    joiner.get(TENANT).await.refused(404, "not-found");
    joiner.patch("/v1/tenants/$-a?wait=0", &rename).await.refused(404, "not-found");
    joiner.decide(&grant, "cancel").await.refused(404, "not-found");
    assert_eq!(joiner.read("/v1/tenants").await["items"], json!([]));

    app.start_worker();
    app.lead.outcome(&grant).await.succeeded();
    assert_eq!(joiner.read("/v1/tenants").await["items"].each("/name"), json!(["$-a"]));
    joiner.patch(TENANT, &rename).await.succeeded();
}

#[tokio::test]
async fn until_its_first_delivery_a_tenant_belongs_to_whoever_asked_for_it() {
    let app = App::start().await;
    let asker = app.caller("asker", "requester", &[]);
    asker.post("/v1/tenants?review=true", &spec("a", 1)).await.awaits();

    app.lead.get(TENANT).await.refused(404, "not-found");
    app.lead.put(TENANT, &spec("a", 2)).await.refused(404, "not-found");
    app.approve(asker.put("/v1/tenants/$-a?review=true", &spec("a", 3)).await).await;

    app.lead.patch(TENANT, &json!({"displayName": "A"})).await.succeeded();
    asker.patch(TENANT, &json!({"displayName": "B"})).await.refused(403, "forbidden");
}

#[tokio::test]
async fn a_removal_takes_rights_at_once_and_only_someone_it_does_not_name_can_cancel_it() {
    let mut app = App::start().await;
    app.onboard(with_leaver("a")).await;
    app.stop_worker().await;
    let leaver = app.caller("leaver", "requester", &[]);
    // Having asked for the removal makes no difference.
    for asker in [&leaver, &app.lead] {
        let removal = asker.delete("/v1/tenants/$-a/members/User/leaver?wait=0").await.state("queued");
        leaver.get(TENANT).await.refused(404, "not-found");
        let refusal = leaver.decide(&removal, "cancel").await;
        assert!([403, 404].contains(&refusal.status), "{} {:#}", refusal.status, refusal.body);

        app.lead.decide(&removal, "cancel").await.state("cancelled");
        let tenant = leaver.read(TENANT).await;
        assert_eq!((&tenant["spec"], &tenant["phase"]), (&with_leaver("a"), &json!("ready")));
    }
    app.start_worker();
    leaver.patch(TENANT, &json!({"displayName": "Still here"})).await.succeeded();
}

#[tokio::test]
async fn only_a_platform_admin_can_retry_a_cancelled_rollout() {
    let mut app = App::start().await;
    app.onboard(spec("a", 1).with(json!({"blueprint": "small"})).with_namespace(json!({"quota": null}))).await;
    app.reconfigure(json!({"blueprints": {"small": {"quota": {"cpu": 3}}}})).await;
    app.stop_worker().await;
    let rollout = app.admin.post("/v1/tenants/$-a/rollout?wait=0", &Value::Null).await.state("queued");
    app.admin.decide(&rollout, "cancel").await.state("cancelled");
    app.start_worker();

    app.lead.decide(&rollout, "retry").await.refused(403, "forbidden");
    assert_eq!(app.cluster.quota("$-a").await["requests.cpu"], "2");
    app.admin.decide(&rollout, "retry").await.succeeded();
    assert_eq!(app.cluster.quota("$-a").await["requests.cpu"], "3");
}
