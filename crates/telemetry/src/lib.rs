//! Logs, and OpenTelemetry traces and metrics. They are sent over OTLP/HTTP where the standard `OTEL_*` variables say so.

mod logs;
pub mod metrics;
mod supervisor;

use std::collections::HashMap;
use std::time::Duration;

use opentelemetry::KeyValue;
use opentelemetry::propagation::TextMapPropagator;
use opentelemetry::trace::{TraceContextExt, TracerProvider};
use opentelemetry_otlp::{ExporterBuildError, MetricExporter, SpanExporter};
use opentelemetry_sdk::Resource;
use opentelemetry_sdk::error::OTelSdkError;
use opentelemetry_sdk::metrics::SdkMeterProvider;
use opentelemetry_sdk::propagation::TraceContextPropagator;
use opentelemetry_sdk::resource::{EnvResourceDetector, TelemetryResourceDetector};
use opentelemetry_sdk::trace::{IdGenerator, RandomIdGenerator, SdkTracerProvider};
use tracing::{Level, Metadata, Span};
use tracing_opentelemetry::OpenTelemetrySpanExt;
use tracing_subscriber::Layer;
use tracing_subscriber::filter::{FilterExt, Targets, filter_fn};
use tracing_subscriber::layer::SubscriberExt;
use tracing_subscriber::util::SubscriberInitExt;

pub use crate::supervisor::{dead_loops, report_death, supervise};

const TRACEPARENT: &str = "traceparent";
/// A collector that is down is no reason to fail, or to linger.
const LAST_EXPORT: Duration = Duration::from_secs(2);

/// Sends what is still buffered when it is dropped.
pub struct Telemetry(SdkTracerProvider, SdkMeterProvider);

impl Drop for Telemetry {
    fn drop(&mut self) {
        let (traces, metrics) = (self.0.clone(), self.1.clone());
        let (done, ended) = std::sync::mpsc::channel();
        std::thread::spawn(move || done.send((traces.shutdown(), metrics.shutdown())).is_ok());
        let _ = ended.recv_timeout(LAST_EXPORT);
    }
}

/// Logs go to standard error, as text on a terminal and as JSON otherwise. `RUST_LOG` overrides `level`.
pub fn start(service: &'static str, level: &str) -> Result<Telemetry, OTelSdkError> {
    let unusable = |error: ExporterBuildError| OTelSdkError::InternalFailure(format!("an OTEL_* variable: {error}"));
    let resource = resource(service);
    let mut traces = SdkTracerProvider::builder().with_resource(resource.clone());
    let has_collector = is_exported("TRACES");
    if has_collector {
        traces = traces.with_batch_exporter(SpanExporter::builder().with_http().build().map_err(unusable)?);
    }
    let mut meters = SdkMeterProvider::builder().with_resource(resource).with_reader(metrics::for_scraping()?);
    if is_exported("METRICS") {
        meters = meters.with_periodic_exporter(MetricExporter::builder().with_http().build().map_err(unusable)?);
    }
    let (traces, meters) = (traces.build(), meters.build());
    opentelemetry::global::set_meter_provider(meters.clone());

    // Without a collector, spans only give the logs their ids, and the many small ones aren't worth their time.
    let is_wanted = move |what: &Metadata| *what.level() <= Level::INFO || (has_collector && what.is_span());
    let spans = tracing_opentelemetry::layer()
        .with_tracer(traces.tracer("tenantry"))
        .with_location(false)
        .with_threads(false)
        .with_filter(Targets::new().with_target("tenantry", Level::DEBUG).and(filter_fn(is_wanted)));
    tracing_subscriber::registry().with(spans).with(logs::layer(level)).init();
    Ok(Telemetry(traces, meters))
}

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

fn is_exported(signal: &str) -> bool {
    let is = |name: &str, wanted| variable(name).is_some_and(|value| value.eq_ignore_ascii_case(wanted));
    let endpoint =
        variable(&format!("OTEL_EXPORTER_OTLP_{signal}_ENDPOINT")).or(variable("OTEL_EXPORTER_OTLP_ENDPOINT"));
    endpoint.is_some() && !is("OTEL_SDK_DISABLED", "true") && !is(&format!("OTEL_{signal}_EXPORTER"), "none")
}

/// Later attributes override earlier ones. The instance's id keeps the metrics of replicas apart.
fn resource(service: &'static str) -> Resource {
    Resource::builder_empty()
        .with_service_name(service)
        .with_attribute(KeyValue::new("service.version", env!("CARGO_PKG_VERSION")))
        .with_attribute(KeyValue::new("service.instance.id", RandomIdGenerator::default().new_trace_id().to_string()))
        .with_detectors(&[Box::new(TelemetryResourceDetector), Box::new(EnvResourceDetector::new())])
        .with_attributes(variable("OTEL_SERVICE_NAME").map(|name| KeyValue::new("service.name", name)))
        .build()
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
