//! How many queries and calls to the cluster each kind of request takes.

use std::collections::BTreeSet;

use reqwest::Method;
use serde_json::{Value, json};

use crate::support::*;

/// For each request: its queries in the API and in the worker's run, and for one namespace and for five, its writes to
/// the cluster and its other calls.
const EXPECTED: [(&str, Pair, [Pair; 2]); 12] = [
    ("refusal", [7, 0], [[0, 0], [0, 0]]),
    ("dry run", [7, 0], [[0, 0], [0, 0]]),
    ("create", [11, 10], [[8, 4], [40, 20]]),
    ("no change", [12, 0], [[0, 0], [0, 0]]),
    ("grow", [11, 10], [[1, 3], [1, 3]]),
    ("add a member", [10, 8], [[1, 3], [5, 15]]),
    ("remove a member", [8, 9], [[1, 3], [5, 15]]),
    ("get", [3, 0], [[0, 0], [0, 0]]),
    ("list", [1, 0], [[0, 0], [0, 0]]),
    ("pools", [1, 0], [[0, 0], [0, 0]]),
    ("drift", [1, 0], [[0, 0], [0, 0]]),
    ("events", [2, 0], [[0, 0], [0, 0]]),
];

type Pair = [usize; 2];
type Counts = (Pair, Pair);

/// A read is repeated for as long as the cluster takes, so that doesn't count. Nor do the queries that take a task's lease,
/// start the run and give the lease up, which are outside its trace.
async fn count(app: &App, proxy: &Proxy, method: Method, path: &str, body: Value) -> Counts {
    let trace = uuid::Uuid::new_v4().simple().to_string();
    proxy.calls();
    let caller = app.lead.with_header("traceparent", &format!("00-{trace}-00f067aa0ba902b7-01"));
    let body = (!body.is_null()).then(|| body.to_string().replace('$', &app.prefix).into());
    let answer = caller.send(method, path, body).await;
    if answer.status == 202 {
        app.admin.outcome(&answer.body).await.succeeded();
    }
    let queries = |process| {
        let own =
            app.log(process).into_iter().filter(|line| line["trace_id"] == trace && line["target"] == "sqlx::query");
        own.filter(|line| !line.mentions("COMMIT")).count()
    };
    let calls =
        proxy.calls().into_iter().filter(|call| call.mentions("$-") && !call.mentions("serviceaccounts/default"));
    let (writes, others): (Vec<_>, Vec<_>) = calls.partition(Call::is_write);
    let others: BTreeSet<_> = others.iter().map(|call| (&call.path, &call.body)).collect();
    ([queries("api"), queries("worker")], [writes.len(), others.len()])
}

async fn story(app: &App, proxy: &Proxy, name: &str, namespaces: usize) -> Vec<(&'static str, Counts)> {
    let all: Value = (0..namespaces).map(|index| namespace(&format!("{name}-{index}"), "100m")).collect();
    let (tenant, own) = (spec(name, 1).with(json!({"namespaces": all})), format!("/v1/tenants/$-{name}"));
    let mut lines = Vec::new();
    for (title, method, path, body) in [
        ("refusal", Method::POST, "/v1/tenants", tenant.clone().with_namespace(json!({"quota": {"cpu": 99}}))),
        ("dry run", Method::POST, "/v1/tenants?dryRun=true", tenant.clone()),
        ("create", Method::POST, "/v1/tenants", tenant.clone()),
        ("no change", Method::PUT, &own, tenant.clone()),
        ("grow", Method::PUT, &own, tenant.clone().with_namespace(json!({"quota": {"pods": 11}}))),
        ("add a member", Method::PUT, &format!("{own}/members/User/guest"), json!({"role": "viewer"})),
        ("remove a member", Method::DELETE, &format!("{own}/members/User/guest"), Value::Null),
        ("get", Method::GET, &own, Value::Null),
        ("list", Method::GET, "/v1/tenants", Value::Null),
        ("pools", Method::GET, "/v1/clusters/local/pools", Value::Null),
        ("drift", Method::GET, "/v1/drift", Value::Null),
        ("events", Method::GET, "/v1/events", Value::Null),
    ] {
        lines.push((title, count(app, proxy, method, path, body).await));
    }
    lines
}

#[tokio::test]
async fn queries_don_t_grow_with_a_tenant_and_calls_only_with_its_objects() {
    let mut app = App::prepare(shared().await).await;
    app.env.push(("RUST_LOG", "info,sqlx::query=debug".into()));
    let proxy = Proxy::before(&mut app).await;
    let app = app.launch(json!({"approvals": {"poolSharePercent": 100}})).await;
    for (index, namespaces) in [1, 5].into_iter().enumerate() {
        let expected = EXPECTED.map(|(title, queries, calls)| (title, (queries, calls[index])));
        // On a busy machine a run may have to wait and start again, or a new connection be set up. That only adds.
        let mut counted = Vec::new();
        for attempt in 0..5 {
            if counted != expected {
                counted = story(&app, &proxy, &format!("n{namespaces}{attempt}"), namespaces).await;
            }
        }
        assert_eq!(counted, expected);
    }
}

#[tokio::test]
async fn a_worker_that_starts_again_lists_once_and_then_only_watches() {
    let (proxy, mut app) = Proxy::with_app(json!({})).await;
    app.onboard(spec("a", 1)).await;
    app.stop_worker().await;
    proxy.calls();
    app.reconfigure(json!({})).await;
    // Every chore has had its turn by then.
    tokio::time::sleep(std::time::Duration::from_secs(6)).await;
    let calls = proxy.calls().into_iter().filter(|call| !call.is_watch() && !call.path.contains("continue="));
    let calls: Vec<_> = calls.map(|call| format!("{} {}", call.method, call.path)).collect();
    assert!(calls.iter().all(|call| call.starts_with("GET") && call.contains("limit=500")), "{calls:#?}");
    assert_eq!((calls.len(), BTreeSet::from_iter(&calls).len()), (13, 13), "{calls:#?}");
}
