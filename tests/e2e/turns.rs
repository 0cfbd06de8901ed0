//! Those who ask for much don't hold up those who ask for little.

use futures::future::join_all;
use serde_json::{Value, json};

use crate::support::*;

#[tokio::test]
async fn one_caller_s_backlog_doesn_t_keep_another_s_request_waiting() {
    let mut app = App::with(json!({"worker": {"concurrency": 1}})).await;
    app.stop_worker().await;
    let small = |name: &str| spec(name, "100m").with_namespace(json!({"quota": {"memory": "128Mi", "pods": 1}}));
    let ask = async |who: &Caller, name: &str| who.post("/v1/tenants?wait=0", &small(name)).await.state("queued");
    let names: Vec<_> = (0..40).map(|index| format!("bulk{index}")).collect();
    join_all(names.iter().map(|name| ask(&app.admin, name))).await;
    ask(&app.lead, "single").await;

    app.start_worker();
    let started = async || {
        let events = app.admin.read("/v1/events?limit=500").await["items"].take();
        let starts = domain::items(&events).iter().filter(|event| event["type"] == "operation.started");
        starts.map(|event| event["tenant"].clone()).collect::<Vec<_>>()
    };
    eventually(true, async || started().await.len() >= 2).await;
    assert!(started().await[..2].contains(&json!("$-single")), "{:?}", started().await);
}

#[tokio::test]
async fn a_large_tenant_s_calls_don_t_keep_a_member_s_removal_waiting() {
    let (proxy, mut app) = Proxy::with_app(json!({"clusters": {"local": {"concurrency": 1}}})).await;
    let members = ["lead", "leaver"].map(|name| json!({"kind": "User", "name": name, "role": "admin"}));
    app.onboard(spec("small", 1).with(json!({"members": members}))).await;
    app.stop_worker().await;
    let tiny = json!({"quota": {"memory": "128Mi", "pods": 1}});
    let all: Value = (0..60).map(|index| namespace(&format!("large-{index}"), "100m").with(tiny.clone())).collect();
    app.admin.post("/v1/tenants?wait=0", &spec("large", 1).with(json!({"namespaces": all}))).await.state("queued");
    let removal = app.admin.delete("/v1/tenants/$-small/members/User/leaver?wait=0").await.state("queued");
    proxy.calls();

    app.start_worker();
    app.admin.outcome(&removal).await.succeeded();
    let calls: Vec<_> = proxy.calls().into_iter().filter(|call| call.mentions("$-")).collect();
    let own: Vec<_> = (0..calls.len()).filter(|index| calls[*index].mentions("$-small")).collect();
    // In order of arrival, each of its calls would come after a whole stage of the other's: 60 to 300.
    assert!(own[own.len() - 1] - own[0] < 100, "{own:?}");
}
