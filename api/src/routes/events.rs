use std::time::Duration;

use actix_web::http::header;
use actix_web::web::{Bytes, Query, ThinData};
use actix_web::{HttpMessage, HttpRequest, HttpResponse, get};
use app::{App, EventFilter};
use domain::{Caller, Code, Event, Page, TenantName};
use futures::{Stream, StreamExt, stream};
use serde::Deserialize;
use serde_json::json;
use tokio::time::{Instant, sleep};
use utoipa::IntoParams;

use super::context::{Routes, Service, Who};
use crate::drain::Drain;
use crate::paging::{Filtered, Paging};
use crate::problem::{Answer, refusal};

const STREAM: &str = "text/event-stream";
const POLL: Duration = Duration::from_millis(250);
/// Keeps proxies from closing a quiet stream.
const KEEP_ALIVE: Duration = Duration::from_secs(15);
/// A token is checked only when a stream opens, so a stream doesn't last.
const LIFETIME: Duration = Duration::from_mins(10);

pub fn routes(config: &mut impl Routes) {
    config.service(list);
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct Filter {
    /// Of the tenants that have had this name.
    tenant: Option<TenantName>,
}

/// Read the audit trail
///
/// The oldest first. A reader that follows the cursor misses nothing. An empty page has no `nextCursor`: keep the last.
/// With `Accept: text/event-stream` it streams for ten minutes, from `cursor` or `Last-Event-ID`.
#[utoipa::path(
    operation_id = "listEvents",
    tag = "events",
    params(
        Filter,
        Paging,
        ("Last-Event-ID" = Option<String>, Header, description = "In place of `cursor`, when a stream reconnects."),
    ),
    responses(
        (
            status = 200,
            description = "The events.",
            content((Page<Event> = "application/json"), (String = "text/event-stream")),
        ),
    ),
)]
#[get("/v1/events")]
async fn list(
    request: HttpRequest,
    caller: Who,
    app: Service,
    Filtered(filter): Filtered<Filter>,
    paging: Query<Paging>,
    drain: ThinData<Drain>,
) -> Answer<HttpResponse> {
    let text = |name| request.headers().get(name).and_then(|value| value.to_str().ok());
    let resumed =
        text("last-event-id").map(str::parse).transpose().map_err(|error: String| refusal(Code::Malformed, error))?;
    let filter = EventFilter { tenant: filter.tenant, after: resumed.or(paging.cursor()?).unwrap_or_default() };
    if wants_stream(&request) {
        let events = follow(App::clone(&app), caller.into_inner(), filter).take_until(drain.0.due());
        return Ok(HttpResponse::Ok()
            .content_type(STREAM)
            .insert_header((header::CACHE_CONTROL, "no-store"))
            .streaming(events));
    }
    let items = app.events(&caller, &filter, paging.limit()?).await?;
    Ok(HttpResponse::Ok().json(Page { next_cursor: items.last().map(|event| event.id.clone()), items }))
}

/// A generated client accepts every type that the document lists, and can read only JSON.
fn wants_stream(request: &HttpRequest) -> bool {
    let accepted = request.get_header::<header::Accept>().map(|accept| accept.ranked()).unwrap_or_default();
    accepted.iter().map(|kind| kind.essence_str()).find(|kind| [STREAM, "application/json"].contains(kind))
        == Some(STREAM)
}

fn follow(app: App, caller: Caller, filter: EventFilter) -> impl Stream<Item = Result<Bytes, app::Error>> {
    let end = Instant::now() + LIFETIME;
    stream::try_unfold((app, caller, filter), move |(app, caller, mut filter)| async move {
        let quiet_until = Instant::now() + KEEP_ALIVE;
        let text = loop {
            if Instant::now() > end {
                return Ok(None);
            }
            let events = app.events(&caller, &filter, 500).await?;
            if let Some(last) = events.last() {
                filter.after = last.id.parse().unwrap_or(filter.after);
                break events
                    .iter()
                    .map(|event| format!("id: {}\nevent: {}\ndata: {}\n\n", event.id, event.name, json!(event)))
                    .collect();
            }
            if Instant::now() > quiet_until {
                break ":\n\n".to_owned();
            }
            sleep(POLL).await;
        };
        Ok(Some((text.into(), (app, caller, filter))))
    })
}
