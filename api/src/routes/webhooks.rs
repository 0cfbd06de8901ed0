use actix_web::web::{Json, Path, Query};
use actix_web::{HttpResponse, delete, get, patch, post};
use domain::config::Period;
use domain::webhooks::{Delivery, DeliveryState, Webhook, WebhookChange, WebhookRequest};
use domain::{Page, Role};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use uuid::Uuid;

use super::context::{Routes, Service, Who};
use crate::body::Document;
use crate::paging::{Filtered, Paging};
use crate::problem::Answer;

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
async fn list(caller: Who, app: Service, paging: Query<Paging>) -> Answer<Json<Page<Webhook>>> {
    Ok(Json(app.webhooks(&caller, paging.cursor()?, paging.limit()?).await?))
}

/// Subscribe to events
#[utoipa::path(
    operation_id = "createWebhook",
    tag = "webhooks",
    request_body = WebhookRequest,
    responses((status = 201, description = "With its `secret`, which is never shown again.", body = Webhook)),
)]
#[post("/v1/webhooks")]
async fn create(caller: Who, app: Service, body: Document) -> Answer<HttpResponse> {
    // Someone who may not subscribe is told that, and not what is wrong with their body.
    caller.require(Role::PlatformAdmin)?;
    let webhook = app.subscribe(&caller, body.parse()?).await?;
    Ok(HttpResponse::Created().insert_header(("location", format!("/v1/webhooks/{}", webhook.id))).json(webhook))
}

/// Read a subscription
#[utoipa::path(
    operation_id = "getWebhook",
    tag = "webhooks",
    params(WebhookPath),
    responses((status = 200, description = "Without its secret.", body = Webhook)),
)]
#[get("/v1/webhooks/{id}")]
async fn read(caller: Who, app: Service, path: Path<WebhookPath>) -> Answer<Json<Webhook>> {
    Ok(Json(app.webhook(&caller, path.id).await?))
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
async fn change(caller: Who, app: Service, path: Path<WebhookPath>, body: Document) -> Answer<Json<Webhook>> {
    Ok(Json(app.change_webhook(&caller, path.id, &body.parse()?).await?))
}

/// Remove a subscription and its delivery log
#[utoipa::path(
    operation_id = "deleteWebhook",
    tag = "webhooks",
    params(WebhookPath),
    responses((status = 204, description = "It is gone.")),
)]
#[delete("/v1/webhooks/{id}")]
async fn remove(caller: Who, app: Service, path: Path<WebhookPath>) -> Answer<HttpResponse> {
    app.unsubscribe(&caller, path.id).await?;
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
async fn rotate(caller: Who, app: Service, path: Path<WebhookPath>, body: Document) -> Answer<Json<Webhook>> {
    let Rotation { keep_old_for } = body.parse()?;
    Ok(Json(app.rotate_secret(&caller, path.id, keep_old_for.map(|period| period.0)).await?))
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
    app: Service,
    path: Path<WebhookPath>,
    Filtered(filter): Filtered<Filter>,
    paging: Query<Paging>,
) -> Answer<Json<Page<Delivery>>> {
    Ok(Json(app.deliveries(&caller, path.id, filter.state, paging.cursor()?, paging.limit()?).await?))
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
async fn replay(caller: Who, app: Service, path: Path<WebhookPath>, body: Document) -> Answer<HttpResponse> {
    let Replay { delivery } = body.parse()?;
    Ok(HttpResponse::Accepted().json(Replayed { deliveries: app.replay_deliveries(&caller, path.id, delivery).await? }))
}
