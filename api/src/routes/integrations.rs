use actix_web::http::header;
use actix_web::web::{Json, Path, Payload};
use actix_web::{HttpRequest, post};
use domain::Code;
use integrations::tickets::{Credentials, authenticate, named_ticket};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::{Routes, Service};
use crate::problem::{Answer, refusal};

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
    intake: Service,
    path: Path<IntegrationPath>,
    request: HttpRequest,
    payload: Payload,
) -> Answer<Json<TicketReceipt>> {
    let stranger = || {
        let detail =
            "Name an integration, and send its secret as the bearer token or sign the body in X-Hub-Signature.";
        refusal(Code::Unauthenticated, detail)
    };
    let (name, settings) = intake.config.integrations.get_key_value(path.name.as_str()).ok_or_else(stranger)?;
    let body = crate::body::bytes(&request, payload).await?;
    let header = |name: &str| request.headers().get(name).and_then(|value| value.to_str().ok());
    let credentials =
        Credentials { signature: header("X-Hub-Signature"), authorization: header(header::AUTHORIZATION.as_str()) };
    let is_authentic = authenticate(settings, credentials, &body).await.map_err(|error| {
        tracing::error!(integration = %name, %error, "a delivery can't be checked");
        refusal(Code::Unavailable, "The integration's secret can't be used. The server's log has the cause.")
    })?;
    if !is_authentic {
        return Err(stranger());
    }
    let event = serde_json::from_slice(&body)
        .map_err(|error| refusal(Code::Malformed, format!("The JSON can't be read: {error}")))?;
    let ticket = named_ticket(settings.system, &event)?;
    if let Some(id) = &ticket {
        intake.store.ask_visit(name, id, telemetry::traceparent()).await?;
    }
    Ok(Json(TicketReceipt { queued: ticket.is_some() }))
}
