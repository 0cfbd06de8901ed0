use actix_web::http::header;
use actix_web::web::{Json, Path, Payload};
use actix_web::{HttpRequest, post};
use app::tickets::Credentials;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::context::{Routes, Service};
use crate::problem::Answer;

pub fn routes(config: &mut impl Routes) {
    config.service(deliver);
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Path)]
struct IntegrationPath {
    /// The integration's name in the configuration.
    name: String,
}

/// Names a ticket. Any other field is ignored.
#[derive(ToSchema)]
#[expect(dead_code, reason = "it describes the body, which is read loosely")]
struct TicketEvent {
    /// From ServiceNow: the requested item.
    #[schema(example = "9d385017c611228701d22104cc95c371")]
    sys_id: Option<String>,
    /// From Jira.
    #[schema(nullable = false)]
    issue: Option<JiraIssue>,
}

/// A Jira issue.
#[derive(ToSchema)]
#[expect(dead_code, reason = "as above")]
struct JiraIssue {
    /// Its number, and not its key.
    #[schema(example = "10042")]
    id: String,
}

/// What becomes of a ticket system's event.
#[derive(Serialize, ToSchema)]
struct TicketReceipt {
    /// Whether a worker will read the ticket. It won't for an event that can't change a request.
    queued: bool,
}

/// Have a ticket read again
///
/// For Jira and ServiceNow. In place of a JWT, send the integration's secret as the bearer token, or sign the body with
/// it in `X-Hub-Signature`. The outcome, also a refusal, is written on the ticket.
#[utoipa::path(
    operation_id = "deliverTicketEvent",
    tag = "integrations",
    params(IntegrationPath),
    request_body = TicketEvent,
    responses((status = 200, description = "The event is handled.", body = TicketReceipt)),
)]
#[post("/v1/integrations/{name}/events")]
async fn deliver(
    app: Service,
    path: Path<IntegrationPath>,
    request: HttpRequest,
    payload: Payload,
) -> Answer<Json<TicketReceipt>> {
    let body = crate::body::bytes(&request, payload).await?;
    let header = |name: &str| request.headers().get(name).and_then(|value| value.to_str().ok());
    let credentials =
        Credentials { signature: header("X-Hub-Signature"), authorization: header(header::AUTHORIZATION.as_str()) };
    Ok(Json(TicketReceipt { queued: app.receive_ticket_event(&path.name, credentials, &body).await? }))
}
