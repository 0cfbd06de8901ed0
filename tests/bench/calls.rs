//! The calls that a portal makes while someone waits, beside one that does a single indexed query.

use std::time::Duration;

use reqwest::Method;
use serde_json::{Value, json};

use crate::bench::Bench;
use crate::meter::{percentile, settle, show, time};
use crate::support::Json;

const TIMES: usize = 1000;

/// Prints the median and the 99th percentile of each call. `own` is a tenant of the requester `lead`.
pub async fn measure(bench: &Bench, own: &Value) {
    let (app, name) = (&bench.app, own["name"].as_str().unwrap());
    let empty = app.lead.put(&format!("/v1/tenants/{name}"), own).await.succeeded();
    let too_large = bench.tenant().with_namespace(json!({"quota": {"cpu": "900k"}}));
    let get = |path: &str| (Method::GET, path.to_owned(), String::new(), 200);
    let post = |path: &str, body: Value, status| (Method::POST, path.to_owned(), body.to_string(), status);
    let calls = [
        ("One indexed query", "auditor", get(&format!("/v1/operations/{}", empty["id"].as_str().unwrap()))),
        ("Refusal", "requester", post("/v1/tenants", too_large, 409)),
        ("Dry run", "requester", post("/v1/tenants?dryRun=true", bench.tenant(), 200)),
        ("Get", "auditor", get(&format!("/v1/tenants/{name}"))),
        ("A page of 50 tenants", "auditor", get("/v1/tenants?limit=50")),
        ("Pools", "requester", get("/v1/clusters/local/pools")),
        ("A requester's tenants", "lead", get("/v1/tenants")),
        ("A requester's operations", "lead", get("/v1/operations")),
    ];
    let client = reqwest::Client::builder().tls_certs_only([]).no_proxy().build().unwrap();
    let mut times = vec![Vec::<Duration>::new(); calls.len()];
    // Each call has a caller of its own, so that none meets the rate limit.
    let token = |(index, (_, who, _)): (usize, &(&str, &str, _))| match *who {
        "lead" => app.token("lead", "requester", &[]),
        role => app.token(&format!("caller-{index}"), role, &[]),
    };
    let tokens: Vec<_> = calls.iter().enumerate().map(token).collect();
    settle().await;
    for _ in 0..TIMES {
        for (index, (title, _, (method, path, body, status))) in calls.iter().enumerate() {
            let request = client.request(method.clone(), format!("{}{path}", app.admin.url).replace('$', &app.prefix));
            let request = request.bearer_auth(&tokens[index]).header("content-type", "application/json");
            let request = request.body(body.replace('$', &app.prefix));
            let call = async {
                let answer = request.send().await.unwrap();
                assert_eq!(answer.status(), *status, "{title}");
                answer.bytes().await.unwrap()
            };
            times[index].push(time(call).await);
        }
    }
    println!("  {:<26}{:>10}{:>10}", "", "median", "p99");
    for ((title, ..), taken) in calls.iter().zip(&times) {
        let ratio = percentile(taken, 99).div_duration_f64(percentile(&times[0], 99));
        println!("  {title:<26}{:>10}{:>10}{ratio:>8.1} ×", show(percentile(taken, 50)), show(percentile(taken, 99)));
    }
}
