//! Logs and OpenTelemetry traces. Traces are exported over OTLP/HTTP where the standard `OTEL_*` variables say so.

use std::collections::HashMap;
use std::io::IsTerminal;

use opentelemetry::propagation::TextMapPropagator;
use opentelemetry::trace::{TraceContextExt, TracerProvider};
use opentelemetry_otlp::{ExporterBuildError, SpanExporter};
use opentelemetry_sdk::Resource;
use opentelemetry_sdk::propagation::TraceContextPropagator;
use opentelemetry_sdk::trace::SdkTracerProvider;
use tracing::{Level, Span};
use tracing_opentelemetry::OpenTelemetrySpanExt;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::layer::SubscriberExt;
use tracing_subscriber::util::SubscriberInitExt;
use tracing_subscriber::{EnvFilter, Layer, fmt};

const TRACEPARENT: &str = "traceparent";

/// Sends the spans that are still buffered when it is dropped.
pub struct Telemetry(SdkTracerProvider);

impl Drop for Telemetry {
    fn drop(&mut self) {
        // A collector that is down is no reason to fail, or to linger.
        let _ = self.0.shutdown_with_timeout(std::time::Duration::from_secs(2));
    }
}

/// Logs go to standard error, as text on a terminal and as JSON otherwise. `RUST_LOG` overrides `level`.
pub fn start(service: &'static str, level: &str) -> Result<Telemetry, ExporterBuildError> {
    let is_set = |name| std::env::var(name).is_ok_and(|value| !value.is_empty());
    let mut resource = Resource::builder();
    if !is_set("OTEL_SERVICE_NAME") {
        resource = resource.with_service_name(service);
    }
    let mut provider = SdkTracerProvider::builder().with_resource(resource.build());
    if is_set("OTEL_EXPORTER_OTLP_ENDPOINT") || is_set("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT") {
        provider = provider.with_batch_exporter(SpanExporter::builder().with_http().build()?);
    }
    let provider = provider.build();
    opentelemetry::global::set_text_map_propagator(TraceContextPropagator::new());

    let ours = Targets::new().with_target("tenantry", Level::INFO).with_target("tracing_actix_web", Level::INFO);
    let traces = tracing_opentelemetry::layer()
        .with_tracer(provider.tracer("tenantry"))
        .with_location(false)
        .with_threads(false);
    let logs = fmt::layer().with_writer(std::io::stderr);
    let logs = if std::io::stderr().is_terminal() {
        logs.compact().boxed()
    } else {
        logs.json().with_span_list(false).boxed()
    };
    let filter = EnvFilter::try_from_default_env().unwrap_or_else(|_| {
        format!("warn,kube_client=off,sqlx::postgres::notice=off,tenantry={level},tracing_actix_web={level}").into()
    });
    tracing_subscriber::registry().with(traces.with_filter(ours)).with(logs.with_filter(filter)).init();
    Ok(Telemetry(provider))
}

/// The current span, in the form that continues its trace somewhere else.
pub fn traceparent() -> Option<String> {
    let mut headers = HashMap::new();
    TraceContextPropagator::new().inject_context(&Span::current().context(), &mut headers);
    headers.remove(TRACEPARENT)
}

/// Makes a span that hasn't been entered part of another's trace, and fills in its `trace_id` field for the logs.
pub fn continue_trace(span: &Span, traceparent: Option<&str>) {
    let headers: HashMap<_, _> =
        traceparent.map(|value| (TRACEPARENT.to_owned(), value.to_owned())).into_iter().collect();
    // This fails only where tracing is off.
    let _ = span.set_parent(TraceContextPropagator::new().extract(&headers));
    span.record("trace_id", trace_id(span));
}

pub fn trace_id(span: &Span) -> String {
    span.context().span().span_context().trace_id().to_string()
}
