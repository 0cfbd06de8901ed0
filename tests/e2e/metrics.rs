use domain::items;
use serde_json::{Value, json};
use tokio::process::Command;

use crate::deploy::*;
use crate::support::*;

fn read(file: &str) -> String {
    std::fs::read_to_string(format!("{ROOT}/{file}")).unwrap()
}

fn alerts() -> Value {
    domain::document::one_yaml(read("deploy/monitoring/alerts.yaml").as_bytes()).unwrap()["groups"][0]["rules"].take()
}

fn metrics_in(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| c != '_' && !c.is_alphanumeric()).filter(|word| word.starts_with("tenantry_"))
}

#[tokio::test]
async fn the_alerts_pass_their_tests_and_each_has_a_runbook_entry() {
    let Some(promtool) = tool("promtool") else { return };
    let tests = format!("{ROOT}/deploy/monitoring/alerts.test.yaml");
    run(Command::new(promtool).args(["test", "rules", &tests])).await.ends(0, &["SUCCESS"]);
    for name in items(&alerts()).iter().map(|rule| rule["alert"].as_str().unwrap()) {
        assert!(read("docs/runbook.md").contains(&format!("\n## {name}\n")), "{name} has no entry");
        assert!(read("deploy/monitoring/alerts.test.yaml").contains(name), "{name} has no test");
    }
}

#[tokio::test]
async fn prometheus_scrapes_true_figures_and_answers_every_shipped_query() {
    let Some(prometheus) = tool("prometheus") else { return };
    let (_port, down) = refusing();
    let app = App::with(json!({
        "metrics": {"listen": "127.0.0.1:0"},
        "integrations": {"desk": ticket_system(&down)},
    }))
    .await;
    let targets = ["api", "worker"].map(|process| {
        app.log(process).iter().find_map(|line| line["fields"]["metrics"].as_str().map(String::from)).unwrap()
    });
    let job = json!({"job_name": "tenantry", "scrape_interval": "500ms", "static_configs": [{"targets": targets}]});
    std::fs::write(app.dir.join("prometheus.yml"), json!({"scrape_configs": [job]}).to_string()).unwrap();
    let address = format!("127.0.0.1:{}", free_port());
    let options = ["--config.file=prometheus.yml", "--storage.tsdb.path=series", "--web.listen-address", &address];
    let _prometheus = Process::start(&app, Command::new(prometheus).args(options));
    let values = async |query: &str| {
        let query = [("query", query.replace("$__rate_interval", "1m").replace('$', &app.prefix))];
        let url = reqwest::Url::parse_with_params(&format!("http://{address}/api/v1/query"), query).unwrap();
        let answer: Value = serde_json::from_str(&fetch(url.as_str()).await).unwrap_or_default();
        answer["data"]["result"].each("/value/1")
    };

    app.cluster.add_pool("$-spare", 1, json!({"cpu": "2", "memory": "4Gi", "pods": "10"})).await;
    app.admin.post("/v1/webhooks", &json!({"url": down, "events": ["operation.succeeded"]})).await.is(201);
    app.onboard(spec("a", "2500m")).await;
    app.cluster.edit_quota("$-a", json!({"pods": "9"})).await;
    let rejected = app.admin.post("/v1/tenants?review=true", &spec("b", 1)).await.awaits();
    app.approver.decide(&rejected, "reject").await.state("rejected");
    app.admin.post("/v1/tenants?review=true", &spec("c", 1)).await.awaits();
    app.admin.get("/v1/tenants/$-none").await.is(404);
    let desk = app.bearer(&std::fs::read_to_string(app.dir.join("secrets.key")).unwrap());
    desk.post("/v1/integrations/desk/events", &json!({"issue": {"id": "10001"}})).await.is(200);
    for (query, expected) in [
        (r#"tenantry_request_duration_seconds_count{route="/v1/tenants/{tenant}", status="404"}"#, "1"),
        (r#"tenantry_operations_open{state="awaiting-approval"}"#, "1"),
        (r#"tenantry_operations_oldest_seconds{state="awaiting-approval"} > bool 0"#, "1"),
        (r#"tenantry_operations_open{state="queued"}"#, "0"),
        (r#"tenantry_operations_ended_total{state="rejected"}"#, "1"),
        (r#"tenantry_operation_duration_seconds_count{kind="create"}"#, "1"),
        ("tenantry_tenants", "2"),
        ("tenantry_tenants_drifted", "1"),
        (r#"tenantry_pool_available{cluster="local", pool="$", resource="cpu"}"#, "36.5"),
        (r#"tenantry_pool_reserved{pool="$", resource="memory"}"#, "2147483648"),
        (r#"tenantry_pool_nodes{pool="$-spare"}"#, "1"),
        (r#"tenantry_deliveries_pending{state="retrying"}"#, "1"),
        (r#"tenantry_tickets_pending{integration="desk", state="retrying"}"#, "1"),
    ] {
        eventually((query, json!([expected])), async || (query, values(query).await)).await;
    }

    let dashboard: Value = serde_json::from_str(&read("deploy/monitoring/dashboard.json")).unwrap();
    let panels: Vec<_> = items(&dashboard["panels"]).iter().flat_map(|panel| items(&panel["targets"])).collect();
    let panels = panels.iter().map(|target| target["expr"].as_str().unwrap());
    let others = alerts().each("/expr").to_string().replace("\\n", " ") + &read("docs/observability.md");
    for query in panels.chain(metrics_in(&others)) {
        // A histogram is documented by the name that its series begin with.
        let query = if query.ends_with("duration_seconds") { format!("{query}_count") } else { query.into() };
        eventually((&query, false), async || (&query, values(&query).await == json!([]))).await;
    }
    for target in &targets {
        let text = fetch(&format!("http://{target}/metrics")).await;
        assert!(text.contains("tenantry_") && !text.contains(&format!("{}-a", app.prefix)), "{text}");
    }

    app.cluster.send("DELETE", "nodes?labelSelector=workload=$-spare", &Value::Null).await.is(200);
    eventually(json!([]), async || values(r#"tenantry_pool_nodes{pool="$-spare"}"#).await).await;
}
