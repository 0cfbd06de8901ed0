//! A tenant after an operation that ended part-way.

use serde_json::json;

use super::{TENANT, fail_a_removal, relabel, with_leaver};
use crate::support::{App, Fate, Json, Proxy, eventually};

/// Leaves `$-a` with an update that raised its quota to 5 CPU, and then couldn't bind the group `crew`.
async fn fail_part_way() -> App {
    let (proxy, app) = Proxy::with_app(json!({})).await;
    app.onboard(with_leaver("a")).await;
    proxy.decide(|call| if call.is_write() && call.mentions("crew") { Fate::Status(403) } else { Fate::Pass });
    let update = json!({"quota": {"cpu": 5}, "members": [{"kind": "Group", "name": "crew", "role": "viewer"}]});
    app.lead.put(TENANT, &with_leaver("a").with_namespace(update)).await.state("failed");
    assert_eq!(app.cluster.quota("$-a").await["requests.cpu"], "5");
    proxy.heal();
    app
}

#[tokio::test]
async fn a_failed_tenant_stays_failed_while_a_request_awaits_approval() {
    let app = fail_part_way().await;
    let phase = async || app.tenant("$-a").await["phase"].take();
    app.lead.delete("/v1/tenants/$-a/members/User/leaver").await.succeeded();
    assert_eq!(phase().await, "failed");

    let asked = app.lead.patch("/v1/tenants/$-a?review=true", &json!({"displayName": "A"})).await.awaits();
    assert_eq!(phase().await, "failed");
    assert!(asked["plan"]["changes"].mentions("crew"), "the plan shows what was left unwritten: {asked:#}");

    app.approver.decide(&asked, "approve").await.succeeded();
    assert_eq!((phase().await, app.cluster.bound("$-a", "viewer").await), (json!("ready"), json!(["crew"])));
}

#[tokio::test]
async fn a_hot_fix_to_what_a_failed_update_wrote_fails_no_later_update_and_stays() {
    let app = fail_part_way().await;
    app.cluster.edit_quota("$-a", json!({"pods": "50"})).await;
    eventually(["changed ResourceQuota/tenantry"], async || app.drift("$-a").await).await;

    for team in ["red", "blue"] {
        assert!(!relabel(&app, team).await.succeeded()["plan"]["changes"].mentions("ResourceQuota"));
    }
    assert_eq!([&app.tenant("$-a").await["phase"], &app.cluster.quota("$-a").await["pods"]], ["ready", "50"]);
    eventually(["changed ResourceQuota/tenantry"], async || app.drift("$-a").await).await;
}

#[tokio::test]
async fn a_hot_fix_to_a_binding_that_a_failed_removal_wrote_fails_no_later_update_and_stays() {
    let app = App::start().await;
    app.onboard(with_leaver("a")).await;
    fail_a_removal(&app).await;
    app.cluster.delete("$-a:rolebindings/old").await;
    let subjects = ["lead", "on-call"].map(|name| json!({"kind": "User", "name": name}));
    app.cluster.patch("$-a:rolebindings/tenantry-admin", json!({"subjects": subjects})).await;
    eventually(["changed RoleBinding/tenantry-admin"], async || app.drift("$-a").await).await;

    for team in ["red", "blue"] {
        relabel(&app, team).await.succeeded();
    }
    assert_eq!(app.cluster.bound("$-a", "admin").await, json!(["lead", "on-call"]));
    assert_eq!(app.tenant("$-a").await["phase"], "ready");
}
