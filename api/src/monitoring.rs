//! Each request's span, log line and metric, and the port that Prometheus scrapes.

use std::net::TcpListener;
use std::sync::LazyLock;
use std::time::Instant;

use actix_web::body::MessageBody;
use actix_web::dev::{ServiceRequest, ServiceResponse};
use actix_web::error::ErrorInternalServerError;
use actix_web::middleware::Next;
use actix_web::{App, HttpResponse, HttpServer, web};
use domain::Code;
use telemetry::metrics::{self, Durations};
use tracing::Instrument;
use tracing::field::Empty;

use crate::problem::{Answer, refusal};

const PROBES: [&str; 2] = ["/healthz", "/readyz"];
const METHODS: [&str; 7] = ["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"];

static DURATIONS: LazyLock<Durations> =
    LazyLock::new(|| Durations::new("tenantry.request.duration", "Time to answer a request, with its `wait`"));

/// Records no query, header or error text, since a caller may have put a secret in any of them. Each label comes from a
/// fixed set, whatever was asked.
pub async fn observe<B: MessageBody>(request: ServiceRequest, next: Next<B>) -> actix_web::Result<ServiceResponse<B>> {
    if PROBES.contains(&request.path()) {
        return next.call(request).await;
    }
    let method = METHODS.into_iter().find(|known| request.method() == known).unwrap_or("_OTHER");
    let (route, began) = (request.match_pattern().unwrap_or_else(|| "unknown".into()), Instant::now());
    let span = tracing::info_span!(
        "request",
        otel.name = format!("{method} {route}"),
        otel.kind = "server",
        otel.status_code = Empty,
        http.request.method = method,
        http.route = route,
        http.response.status_code = Empty,
        url.path = request.path(),
        trace_id = Empty,
    );
    telemetry::continue_trace(&span, request.headers().get("traceparent").and_then(|value| value.to_str().ok()));
    let outcome = next.call(request).instrument(span.clone()).await;

    let status = outcome.as_ref().map_or_else(|error| error.as_response_error().status_code(), ServiceResponse::status);
    let seconds = began.elapsed().as_secs_f64();
    span.record("http.response.status_code", i64::from(status.as_u16()));
    span.record("otel.status_code", status.is_server_error().then_some("ERROR"));
    span.in_scope(|| tracing::debug!(seconds, "answered"));
    DURATIONS.record(seconds, &[("method", method), ("route", &route), ("status", status.as_str())]);
    outcome
}

/// A loop that dies is restarted, and reported here for some seconds.
pub async fn health() -> Answer<&'static str> {
    match telemetry::dead_loops().join(", ") {
        dead if dead.is_empty() => Ok("ok\n"),
        dead => Err(refusal(Code::Unavailable, format!("These loops have just died, and were restarted: {dead}."))),
    }
}

/// Serves this process's `/metrics`, and `/healthz` for its probes, until it is dropped.
pub async fn serve_metrics(listener: TcpListener) -> std::io::Result<()> {
    let scrape = async || {
        let text = metrics::scrape().map_err(ErrorInternalServerError)?;
        actix_web::Result::<_>::Ok(HttpResponse::Ok().content_type(metrics::TEXT_FORMAT).body(text))
    };
    let app = move || App::new().route("/metrics", web::get().to(scrape)).route("/healthz", web::get().to(health));
    HttpServer::new(app).workers(1).disable_signals().listen(listener)?.run().await
}
