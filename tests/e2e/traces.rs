use std::sync::{Arc, Mutex};

use actix_web::{HttpServer, web};
use opentelemetry_proto::tonic::collector::trace::v1::ExportTraceServiceRequest;
use opentelemetry_proto::tonic::trace::v1::Span;
use prost::Message;
use serde_json::json;

use crate::support::*;

#[tokio::test]
async fn one_trace_leads_from_the_request_through_the_queue_to_each_kubernetes_call() {
    let spans = Arc::new(Mutex::new(Vec::<Span>::new()));
    let received = web::Data::from(spans.clone());
    let collect = async |body: web::Bytes, spans: web::Data<Mutex<Vec<Span>>>| {
        let exported = ExportTraceServiceRequest::decode(body).unwrap().resource_spans.into_iter();
        spans.lock().unwrap().extend(exported.flat_map(|resource| resource.scope_spans).flat_map(|scope| scope.spans));
        ""
    };
    let collector = HttpServer::new(move || {
        actix_web::App::new().app_data(received.clone()).route("/v1/traces", web::post().to(collect))
    });
    let collector = collector.workers(1).disable_signals().bind("127.0.0.1:0").unwrap();
    let mut app = App::prepare(shared().await).await;
    app.env = vec![
        ("OTEL_EXPORTER_OTLP_ENDPOINT", format!("http://{}", collector.addrs()[0])),
        ("OTEL_BSP_SCHEDULE_DELAY", "50".into()),
    ];
    tokio::spawn(collector.run());
    let app = app.launch(json!({})).await;

    let trace = "ab".repeat(16);
    app.admin
        .with_header("traceparent", &format!("00-{trace}-{}-01", "cd".repeat(8)))
        .create(&spec("a", 1))
        .await
        .succeeded();
    let ancestry = |call: &str| {
        let spans = spans.lock().unwrap();
        let named = |span: &&Span| {
            span.name.starts_with("POST /api") && span.name.ends_with(call) && span.trace_id == [0xab; 16]
        };
        let line = std::iter::successors(spans.iter().find(named), |child| {
            spans.iter().find(|span| span.span_id == child.parent_span_id)
        });
        line.skip(1).map(|span| span.name.clone()).collect::<Vec<_>>()
    };
    for call in
        ["/namespaces", "/resourcequotas", "/limitranges", "/networkpolicies", "/serviceaccounts", "/rolebindings"]
    {
        eventually(["operation", "intake", "POST /v1/tenants"], async || ancestry(call)).await;
    }
    for process in ["api", "worker"] {
        assert!(app.log(process).iter().any(|line| line["span"]["trace_id"] == trace), "{process}");
    }
}
