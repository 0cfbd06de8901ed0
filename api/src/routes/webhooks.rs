use std::time::Duration;

use actix_web::web::{Json, Path, Query};
use actix_web::{HttpResponse, delete, get, patch, post};
use domain::config::Period;
use domain::webhooks::*;
use domain::{Caller, Code, Faults, Page, Problem, Role};
use intake::Intake;
use integrations::webhooks::{Guard, KeyError, Keys, Secret};
use serde::{Deserialize, Serialize};
use serde_json::json;
use store::Tx;
use utoipa::{IntoParams, ToSchema};
use uuid::Uuid;

use super::{Routes, Service, Who};
use crate::body::Document;
use crate::paging::{Filtered, Paging};
use crate::problem::{Answer, refusal};

const DAY: Duration = Duration::from_hours(24);

pub fn routes(config: &mut impl Routes) {
    config.service(list).service(create).service(read).service(change).service(remove);
    config.service(rotate).service(deliveries).service(replay);
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Path)]
struct WebhookPath {
    /// The subscription's id.
    id: Uuid,
}

impl WebhookPath {
    fn found(&self, webhook: Option<Webhook>) -> Answer<Webhook> {
        Ok(webhook.ok_or_else(|| Problem::not_found("webhook", self.id))?)
    }
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct Filter {
    /// Only the deliveries in this state.
    #[param(inline)]
    state: Option<DeliveryState>,
}

/// How to replace a subscription's secret.
#[derive(Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct Rotation {
    /// How long the old secret signs too: `24h` by default, and at most `30d`.
    keep_old_for: Option<Period>,
}

/// What to send again.
#[derive(Deserialize, ToSchema)]
struct Replay {
    /// One delivery's id. Without it, all that haven't been delivered.
    delivery: Option<Uuid>,
}

/// What a replay has set off.
#[derive(Serialize, ToSchema)]
struct Replayed {
    /// How many are sent again.
    deliveries: u64,
}

/// List the subscriptions
#[utoipa::path(
    operation_id = "listWebhooks",
    tag = "webhooks",
    params(Paging),
    responses((status = 200, description = "The oldest first.", body = Page<Webhook>)),
)]
#[get("/v1/webhooks")]
async fn list(caller: Who, intake: Service, paging: Query<Paging>) -> Answer<Json<Page<Webhook>>> {
    caller.require(Role::Auditor)?;
    Ok(Json(intake.store.webhooks(paging.cursor()?, paging.limit()?).await?))
}

/// Subscribe to events
#[utoipa::path(
    operation_id = "createWebhook",
    tag = "webhooks",
    request_body = WebhookRequest,
    responses((status = 201, description = "With its `secret`, which is never shown again.", body = Webhook)),
)]
#[post("/v1/webhooks")]
async fn create(caller: Who, intake: Service, body: Document) -> Answer<HttpResponse> {
    caller.require(Role::PlatformAdmin)?;
    let (id, WebhookRequest { url, events }) = (Uuid::now_v7(), body.parse()?);
    let (secret, sealed) = new_secret(&intake, id)?;
    check(&intake, Some(&url), events.as_deref()).await?;
    let mut tx = intake.store.begin().await?;
    let webhook = tx.subscribe(id, &url, &events.unwrap_or(vec!["*".into()]), &sealed, &caller.subject).await?;
    audit(tx, "webhook.created", &caller, &webhook).await?;
    let location = ("location", format!("/v1/webhooks/{id}"));
    Ok(HttpResponse::Created().insert_header(location).json(Webhook { secret: Some(secret), ..webhook }))
}

/// Read a subscription
#[utoipa::path(
    operation_id = "getWebhook",
    tag = "webhooks",
    params(WebhookPath),
    responses((status = 200, description = "Without its secret.", body = Webhook)),
)]
#[get("/v1/webhooks/{id}")]
async fn read(caller: Who, intake: Service, path: Path<WebhookPath>) -> Answer<Json<Webhook>> {
    caller.require(Role::Auditor)?;
    Ok(Json(path.found(intake.store.webhook(path.id).await?)?))
}

/// Change a subscription, or turn it on or off
#[utoipa::path(
    operation_id = "changeWebhook",
    tag = "webhooks",
    params(WebhookPath),
    request_body = WebhookChange,
    responses((status = 200, description = "As it is now.", body = Webhook)),
)]
#[patch("/v1/webhooks/{id}")]
async fn change(caller: Who, intake: Service, path: Path<WebhookPath>, body: Document) -> Answer<Json<Webhook>> {
    caller.require(Role::PlatformAdmin)?;
    let wanted: WebhookChange = body.parse()?;
    check(&intake, wanted.url.as_deref(), wanted.events.as_deref()).await?;
    let mut tx = intake.store.begin().await?;
    let webhook = path.found(tx.change_webhook(path.id, &wanted).await?)?;
    audit(tx, "webhook.changed", &caller, &webhook).await?;
    Ok(Json(webhook))
}

/// Remove a subscription and its delivery log
#[utoipa::path(
    operation_id = "deleteWebhook",
    tag = "webhooks",
    params(WebhookPath),
    responses((status = 204, description = "It is gone.")),
)]
#[delete("/v1/webhooks/{id}")]
async fn remove(caller: Who, intake: Service, path: Path<WebhookPath>) -> Answer<HttpResponse> {
    caller.require(Role::PlatformAdmin)?;
    let mut tx = intake.store.begin().await?;
    let webhook = path.found(tx.unsubscribe(path.id).await?)?;
    audit(tx, "webhook.deleted", &caller, &webhook).await?;
    Ok(HttpResponse::NoContent().finish())
}

/// Replace a subscription's secret
#[utoipa::path(
    operation_id = "rotateWebhookSecret",
    tag = "webhooks",
    params(WebhookPath),
    request_body = Option<Rotation>,
    responses((status = 200, description = "With its new `secret`, which is never shown again.", body = Webhook)),
)]
#[post("/v1/webhooks/{id}/rotate")]
async fn rotate(caller: Who, intake: Service, path: Path<WebhookPath>, body: Document) -> Answer<Json<Webhook>> {
    caller.require(Role::PlatformAdmin)?;
    let overlap = body.parse::<Rotation>()?.keep_old_for.map_or(DAY, |period| period.0);
    if overlap > 30 * DAY {
        return Err(Faults::one("/keepOldFor", "must be at most 30d").into());
    }
    let (secret, sealed) = new_secret(&intake, path.id)?;
    let mut tx = intake.store.begin().await?;
    let webhook = path.found(tx.rotate_secret(path.id, &sealed, overlap).await?)?;
    audit(tx, "webhook.rotated", &caller, &webhook).await?;
    Ok(Json(Webhook { secret: Some(secret), ..webhook }))
}

/// Read a subscription's delivery log
#[utoipa::path(
    operation_id = "listDeliveries",
    tag = "webhooks",
    params(WebhookPath, Filter, Paging),
    responses((status = 200, description = "The newest first, from the last 30 days.", body = Page<Delivery>)),
)]
#[get("/v1/webhooks/{id}/deliveries")]
async fn deliveries(
    caller: Who,
    intake: Service,
    path: Path<WebhookPath>,
    Filtered(filter): Filtered<Filter>,
    paging: Query<Paging>,
) -> Answer<Json<Page<Delivery>>> {
    caller.require(Role::Auditor)?;
    path.found(intake.store.webhook(path.id).await?)?;
    Ok(Json(intake.store.deliveries(path.id, filter.state, paging.cursor()?, paging.limit()?).await?))
}

/// Send deliveries again
#[utoipa::path(
    operation_id = "replayDeliveries",
    tag = "webhooks",
    params(WebhookPath),
    request_body = Option<Replay>,
    responses((status = 202, description = "They are due now, with all their retries ahead.", body = Replayed)),
)]
#[post("/v1/webhooks/{id}/replay")]
async fn replay(caller: Who, intake: Service, path: Path<WebhookPath>, body: Document) -> Answer<HttpResponse> {
    caller.require(Role::PlatformAdmin)?;
    let Replay { delivery } = body.parse()?;
    let webhook = path.found(intake.store.webhook(path.id).await?)?;
    if !webhook.enabled {
        return Err(refusal(Code::Conflict, "The subscription is off. Set `enabled` to true first."));
    }
    let mut tx = intake.store.begin().await?;
    let count = tx.replay(path.id, delivery).await?;
    if let (Some(delivery), 0) = (delivery, count) {
        return Err(Problem::not_found("delivery", delivery).into());
    }
    audit(tx, "webhook.replayed", &caller, &webhook).await?;
    Ok(HttpResponse::Accepted().json(Replayed { deliveries: count }))
}

async fn check(intake: &Intake, url: Option<&str>, events: Option<&[String]>) -> Result<(), Faults> {
    let mut faults = Faults::default();
    if let Some(url) = url.and_then(|url| faults.note("/url", receiver(url)))
        && let Err(refused) = Guard::new(&intake.config.webhooks).check(&url).await
    {
        faults.add("/url", refused.to_string());
    }
    if let Some(events) = events {
        check_events(events, &mut faults);
    }
    faults.into_result()
}

/// As it is shown, and as it is stored.
fn new_secret(intake: &Intake, webhook: Uuid) -> Answer<(String, Vec<u8>)> {
    let make = || {
        let secret = Secret::generate()?;
        Ok((secret.reveal(), Keys::read(&intake.config.webhooks)?.seal(webhook, &secret)?))
    };
    make().map_err(|error: KeyError| refusal(Code::Conflict, format!("No secret can be made: {error}.")))
}

/// Commits. The event has only the receiver's host, because the rest of its URL can hold a token.
async fn audit(mut tx: Tx, event: &str, caller: &Caller, webhook: &Webhook) -> store::Result<()> {
    let host = receiver(&webhook.url).ok().and_then(|url| url.host_str().map(String::from));
    let data = json!({"webhook": webhook.id, "host": host, "events": webhook.events, "enabled": webhook.enabled});
    tx.event(event, &caller.subject, None, data);
    tx.commit().await
}
