use std::sync::{Arc, Mutex};

use actix_web::{HttpRequest, HttpServer, web};
use opentelemetry_proto::tonic::collector::metrics::v1::ExportMetricsServiceRequest;
use opentelemetry_proto::tonic::collector::trace::v1::ExportTraceServiceRequest;
use opentelemetry_proto::tonic::trace::v1::Span;
use prost::Message;
use rustix::process::Signal;
use serde_json::json;

use crate::deploy::*;
use crate::support::*;

const TRACE: &str = "abababababababababababababababab";
const PARENT: &str = "00-abababababababababababababababab-cdcdcdcdcdcdcdcd-01";

/// Receives OTLP, and keeps each export under its path.
#[derive(Clone, Default)]
struct Collector(Arc<Mutex<Vec<(String, web::Bytes)>>>);

impl Collector {
    fn start(app: &mut App) -> Self {
        let collector = Self::default();
        let data = web::ThinData(collector.clone());
        let keep = async |request: HttpRequest, body, collector: web::ThinData<Self>| {
            collector.0.0.lock().unwrap().push((request.path().into(), body));
            ""
        };
        let server = HttpServer::new(move || {
            actix_web::App::new()
                .app_data(data.clone())
                .app_data(web::PayloadConfig::new(1 << 24))
                .default_service(web::to(keep))
        });
        let server = server.workers(1).disable_signals().bind("127.0.0.1:0").unwrap();
        app.env.extend([
            ("OTEL_EXPORTER_OTLP_ENDPOINT", format!("http://{}", server.addrs()[0])),
            ("OTEL_BSP_SCHEDULE_DELAY", "50".into()),
            ("OTEL_METRIC_EXPORT_INTERVAL", "500".into()),
        ]);
        tokio::spawn(server.run());
        collector
    }

    fn exports<T: Message + Default>(&self, path: &str) -> Vec<T> {
        let all = self.0.lock().unwrap();
        all.iter().filter(|(to, _)| to == path).map(|(_, body)| T::decode(body.clone()).unwrap()).collect()
    }

    /// The names of the spans above one in the trace, from the nearest.
    fn ancestry(&self, is_it: impl Fn(&str) -> bool) -> Vec<String> {
        let resources =
            self.exports::<ExportTraceServiceRequest>("/v1/traces").into_iter().flat_map(|all| all.resource_spans);
        let spans = resources.flat_map(|resource| resource.scope_spans).flat_map(|scope| scope.spans);
        let spans: Vec<Span> = spans.filter(|span| hex::encode(&span.trace_id) == TRACE).collect();
        let parent = |child: &&Span| spans.iter().find(|span| span.span_id == child.parent_span_id);
        let line = std::iter::successors(spans.iter().find(|span| is_it(&span.name)), parent);
        line.skip(1).map(|span| span.name.clone()).collect()
    }

    fn has_metric(&self, name: &str) -> bool {
        let resources =
            self.exports::<ExportMetricsServiceRequest>("/v1/metrics").into_iter().flat_map(|all| all.resource_metrics);
        resources
            .flat_map(|resource| resource.scope_metrics)
            .flat_map(|scope| scope.metrics)
            .any(|metric| metric.name == name)
    }

    fn text(&self) -> String {
        self.0.lock().unwrap().iter().map(|(_, body)| String::from_utf8_lossy(body)).collect()
    }
}

#[tokio::test]
async fn one_trace_leads_from_the_request_through_the_queue_to_each_kubernetes_call() {
    let mut app = App::prepare(shared().await).await;
    let collector = Collector::start(&mut app);
    let app = app.launch(json!({})).await;

    app.admin.with_header("traceparent", PARENT).create(&spec("a", 1)).await.succeeded();
    for call in
        ["/namespaces", "/resourcequotas", "/limitranges", "/networkpolicies", "/serviceaccounts", "/rolebindings"]
    {
        let is_it = |name: &str| name.starts_with("POST /api") && name.ends_with(call);
        eventually(["operation", "intake", "POST /v1/tenants"], async || collector.ancestry(is_it)).await;
    }
    for process in ["api", "worker"] {
        assert!(
            app.log(process).iter().any(|line| line["trace_id"] == TRACE && line["span"]["trace_id"] == TRACE),
            "{process}"
        );
    }
    for metric in ["tenantry.request.duration", "tenantry.operation.duration", "tenantry.pool.available"] {
        eventually(true, async || collector.has_metric(metric)).await;
    }
}

#[tokio::test]
async fn the_trace_leads_on_to_tofu() {
    let Some(mut app) = crate::tofu::app(json!({})).await else { return };
    let collector = Collector::start(&mut app);
    app.reconfigure(json!({})).await;
    let asked =
        app.admin.with_header("traceparent", PARENT).create(&spec("a", 1).with(json!({"engine": "opentofu"}))).await;
    crate::tofu::outcome(&app, asked).await.succeeded();
    for command in ["tofu plan", "tofu apply"] {
        eventually(["operation", "intake", "POST /v1/tenants"], async || collector.ancestry(|name| name == command))
            .await;
    }
}

#[tokio::test]
async fn a_collector_that_never_answers_holds_nothing_up() {
    let silent = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let mut app = App::prepare(shared().await).await;
    app.env = vec![
        ("OTEL_EXPORTER_OTLP_ENDPOINT", format!("http://{}", silent.local_addr().unwrap())),
        ("OTEL_EXPORTER_OTLP_TIMEOUT", "3600000".into()),
        ("OTEL_BSP_SCHEDULE_DELAY", "1".into()),
        ("OTEL_METRIC_EXPORT_INTERVAL", "1".into()),
    ];
    let app = app.launch(json!({})).await;
    app.onboard(spec("a", 1)).await;

    let mut api = Process::start(&app, tenantry(&app, "api").envs(app.env.clone()));
    fetch(&format!("http://{}/v1/me", api.logged("address").await)).await;
    signal(&api.child, Signal::TERM);
    let ended = tokio::time::timeout(std::time::Duration::from_mins(1), api.child.wait()).await;
    assert!(ended.unwrap().unwrap().success());
}

#[tokio::test]
async fn tokens_and_secrets_reach_no_log_trace_event_or_error() {
    let mut app = App::prepare(shared().await).await;
    let collector = Collector::start(&mut app);
    app.env.extend([("RUST_LOG", "trace".into()), ("OTEL_EXPORTER_OTLP_HEADERS", "api-key=collector-secret".into())]);
    let url =
        reqwest::Url::parse(&format!("{}&sslpassword=key-secret", app.config["database"]["url"].as_str().unwrap()))
            .unwrap();
    let (_port, down) = refusing();
    std::fs::write(app.dir.join("desk.token"), "desk-secret").unwrap();
    let config = json!({
        "database": {"url": url.as_str()},
        "integrations": {"desk": ticket_system(&down).with(json!({"tokenFile": "desk.token"}))},
    });
    let app = app.launch(config).await;
    let webhook = app.admin.post("/v1/webhooks", &json!({"url": format!("{down}/hook-secret")})).await.is(201);
    let key = std::fs::read_to_string(app.dir.join("secrets.key")).unwrap();
    let desk = app.bearer(&key).with_header("traceparent", PARENT);
    desk.post("/v1/integrations/desk/events", &json!({"issue": {"id": "10001"}})).await.is(200);

    let token = app.token("lead", "requester", &[]);
    let stranger = app.shared.issuer.sign(&json!({"iss": "other", "sub": "lead"})).unwrap();
    let mut told = vec![app.bearer(&token).with_header("traceparent", PARENT).create(&spec("a", 1)).await.succeeded()];
    for header in
        [format!("Bearer {stranger}"), format!("Basic {token}"), format!("Bearer {token} {token}"), token.clone()]
    {
        told.push(app.admin.with_header("authorization", &header).get("/v1/me").await.is(401));
    }
    told.push(app.bearer(&token).get(&format!("/v1/tenants?access_token={token}")).await.is(400));
    told.push(app.admin.with_header("traceparent", &PARENT.replace("ab", "ef")).read("/v1/events").await);
    let wrong = url.as_str().replacen('@', "-wrong@", 1);
    let refused = run(tenantry(&app, "worker").env("TENANTRY_DATABASE_URL", wrong).env("RUST_LOG", "trace")).await;
    told.push(refused.all.as_str().into());
    refused.ends(1, &["password authentication failed"]);

    let log = |process| std::fs::read_to_string(app.dir.join(format!("{process}.log"))).unwrap();
    eventually(false, async || collector.ancestry(|name| name == "operation").is_empty()).await;
    let to_the_ticket = ["ticket", "POST /v1/integrations/{name}/events"];
    eventually(to_the_ticket, async || collector.ancestry(|name| name == "ticket system")).await;
    eventually(true, async || collector.text().contains("GET /v1/events") && log("worker").contains("attempted")).await;
    let kubeconfig = domain::document::one_yaml(&std::fs::read(app.dir.join("../worker.kubeconfig")).unwrap()).unwrap();
    let worker = kubeconfig["users"][0]["user"]["token"].as_str().unwrap();
    let signatures = [&token, &stranger, worker].map(|token| token.rsplit('.').next().unwrap());
    let everything = [log("api"), log("worker"), log("migrate"), collector.text(), json!(told).to_string()].join("\n");
    let made = [url.password().unwrap(), &key, webhook["secret"].as_str().unwrap()];
    for secret in
        signatures.into_iter().chain(made).chain(["key-secret", "collector-secret", "desk-secret", "hook-secret"])
    {
        assert_eq!(everything.lines().find(|line| line.contains(secret)), None);
    }
}
