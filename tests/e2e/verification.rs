//! Nobody is bound until the cluster has shown the fences, through a watch or to a read.

use serde_json::json;

use crate::support::*;

const FENCES: [&str; 3] = ["/resourcequotas", "/limitranges", "/networkpolicies"];

#[tokio::test]
async fn a_fence_that_neither_a_watch_nor_a_read_shows_keeps_the_members_out() {
    let (proxy, app) = Proxy::with_app(json!({})).await;
    for (name, fence) in ["a", "b", "c"].into_iter().zip(FENCES) {
        proxy.decide(move |call| match call.method == "GET" && call.path.contains(fence) {
            true if call.is_watch() => Fate::Hang,
            true => Fate::Status(503),
            false => Fate::Pass,
        });
        let operation = app.admin.post("/v1/tenants?wait=0", &spec(name, 1)).await.is(202);
        eventually("cluster local: injected", async || app.admin.look(&operation).await["waitingFor"].take()).await;
        assert_eq!(app.admin.look(&operation).await["stage"], "fence");
        assert_eq!(app.cluster.bound(&format!("$-{name}"), "admin").await, json!([]), "{fence}");
        proxy.heal();
        app.admin.outcome(&operation).await.succeeded();
    }
}

#[tokio::test]
async fn a_watch_that_shows_nothing_is_made_up_for_by_reads() {
    let (proxy, app) = Proxy::with_app(json!({})).await;
    proxy.decide(|call| if call.is_watch() { Fate::Hang } else { Fate::Pass });
    proxy.calls();
    assert!(app.onboard(spec("a", 1)).await["checks"].mentions("quota-enforced"));

    let calls: Vec<_> = proxy.calls().into_iter().filter(|call| call.mentions("$-a")).collect();
    let binding = calls.iter().position(|call| call.is_write() && call.path.contains("/rolebindings")).unwrap();
    for fence in FENCES {
        assert_eq!(calls[..binding].iter().rfind(|call| call.path.contains(fence)).unwrap().method, "GET", "{fence}");
    }
}
