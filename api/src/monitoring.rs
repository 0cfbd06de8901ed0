//! Each request's span, log line and metric, and the port that Prometheus scrapes.

use std::net::TcpListener;
use std::sync::LazyLock;
use std::time::Instant;

use actix_web::body::MessageBody;
use actix_web::dev::{ServiceRequest, ServiceResponse};
use actix_web::error::ErrorInternalServerError;
use actix_web::{App, HttpMessage, HttpResponse, HttpServer, web};
use telemetry::metrics::{self, Durations};
use tracing::Span;
use tracing::field::Empty;
use tracing_actix_web::RootSpanBuilder;

const PROBES: [&str; 2] = ["/healthz", "/readyz"];
const METHODS: [&str; 7] = ["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"];

static DURATIONS: LazyLock<Durations> =
    LazyLock::new(|| Durations::new("tenantry.request.duration", "Time to answer a request, with its `wait`"));

/// Records no query, header or error text, since a caller may have put a secret in any of them.
pub struct Requests;

/// Both labels come from a fixed set, whatever was asked.
struct Begun {
    at: Instant,
    method: &'static str,
    route: String,
}

impl RootSpanBuilder for Requests {
    fn on_request_start(request: &ServiceRequest) -> Span {
        if PROBES.contains(&request.path()) {
            return Span::none();
        }
        let method = METHODS.into_iter().find(|known| request.method() == known).unwrap_or("_OTHER");
        let route = request.match_pattern().unwrap_or_else(|| "unknown".into());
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
        request.extensions_mut().insert(Begun { at: Instant::now(), method, route });
        span
    }

    fn on_request_end<B: MessageBody>(span: Span, outcome: &actix_web::Result<ServiceResponse<B>>) {
        let Ok(response) = outcome else { return };
        let Some(Begun { at, method, route }) = response.request().extensions_mut().remove() else { return };
        let (status, seconds) = (response.status(), at.elapsed().as_secs_f64());
        span.record("http.response.status_code", i64::from(status.as_u16()));
        if status.is_server_error() {
            span.record("otel.status_code", "ERROR");
        }
        span.in_scope(|| tracing::debug!(seconds, "answered"));
        DURATIONS.record(seconds, &[("method", method), ("route", &route), ("status", status.as_str())]);
    }
}

/// Serves this process's `/metrics`, and `/healthz` for its probes, until it is dropped.
pub async fn serve_metrics(listener: TcpListener) -> std::io::Result<()> {
    let scrape = async || {
        let text = metrics::scrape().map_err(ErrorInternalServerError)?;
        actix_web::Result::<_>::Ok(HttpResponse::Ok().content_type(metrics::TEXT_FORMAT).body(text))
    };
    let app =
        move || App::new().route("/metrics", web::get().to(scrape)).route("/healthz", web::get().to(async || "ok\n"));
    HttpServer::new(app).workers(1).disable_signals().listen(listener)?.run().await
}
