use std::io::IsTerminal;

use opentelemetry::trace::TraceContextExt;
use tracing::{Event, Subscriber};
use tracing_subscriber::filter::{FilterExt, LevelFilter, dynamic_filter_fn};
use tracing_subscriber::fmt::format::{JsonFields, Writer};
use tracing_subscriber::fmt::{FmtContext, FormatEvent};
use tracing_subscriber::registry::LookupSpan;
use tracing_subscriber::{EnvFilter, Layer, fmt};

/// These quote what may be a secret, such as a database URL's parameters, so no `RUST_LOG` turns them on.
const INDISCREET: [&str; 1] = ["sqlx_postgres::options"];

pub fn layer<S: Subscriber + for<'a> LookupSpan<'a>>(level: &str) -> impl Layer<S> + use<S> {
    let logs = fmt::layer().with_writer(std::io::stderr);
    let logs = if std::io::stderr().is_terminal() {
        logs.compact().boxed()
    } else {
        logs.json().with_span_list(false).map_event_format(WithTraceId).boxed()
    };
    let wanted = EnvFilter::try_from_default_env()
        .unwrap_or_else(|_| format!("warn,kube_client=off,sqlx::postgres::notice=off,tenantry={level}").into());
    // Dynamic, because a verdict that is cached loses the line that follows a library's `enabled!`.
    let discreet = dynamic_filter_fn(|line, _| !INDISCREET.iter().any(|target| line.target().starts_with(target)));
    logs.with_filter(wanted.and(discreet.with_max_level_hint(LevelFilter::TRACE)))
}

/// Puts the ids of the current trace and span first in a JSON line, whichever spans the log's filter lets through.
struct WithTraceId<Json>(Json);

impl<S, Json> FormatEvent<S, JsonFields> for WithTraceId<Json>
where
    S: Subscriber + for<'a> LookupSpan<'a>,
    Json: FormatEvent<S, JsonFields>,
{
    fn format_event(&self, context: &FmtContext<S, JsonFields>, mut out: Writer, event: &Event) -> std::fmt::Result {
        let span = opentelemetry::Context::map_current(|current| current.span().span_context().clone());
        if !span.is_valid() {
            return self.0.format_event(context, out, event);
        }
        let mut line = String::new();
        self.0.format_event(context, Writer::new(&mut line), event)?;
        let rest = line.trim_start_matches('{');
        write!(out, r#"{{"trace_id":"{}","span_id":"{}",{rest}"#, span.trace_id(), span.span_id())
    }
}
