//! The middleware that authenticates and rate-limits each request.

use actix_web::body::MessageBody;
use actix_web::dev::{ServiceRequest, ServiceResponse};
use actix_web::http::Method;
use actix_web::middleware::Next;
use actix_web::{HttpMessage, web};
use app::App;

use super::authenticator::Authenticator;
use super::rate::Rates;
use crate::problem::Answer;

/// Requires an authenticated caller under `/v1`, except for a ticket system's events, which their route authenticates.
pub async fn guard(
    authenticator: web::Data<Authenticator>,
    rates: web::Data<Rates>,
    app: web::Data<App>,
    request: ServiceRequest,
    next: Next<impl MessageBody + 'static>,
) -> actix_web::Result<ServiceResponse> {
    let admission = async {
        if let Some(name) = ticket_system(&request) {
            let configured = app.config.integrations.get_key_value(name).map(|(name, _)| name);
            rates.admit_ticket_system(configured, request.peer_addr().map(|peer| peer.ip()))?;
        } else if request.match_info().as_str().starts_with("/v1") {
            let caller = authenticator.caller(request.headers()).await?;
            rates.admit(&caller)?;
            request.extensions_mut().insert(caller);
        }
        Answer::Ok(())
    };
    match admission.await {
        Ok(()) => Ok(next.call(request).await?.map_into_boxed_body()),
        Err(refusal) => Ok(request.error_response(refusal)),
    }
}

/// Returns the name in `POST /v1/integrations/{name}/events`, if this is such a request.
fn ticket_system(request: &ServiceRequest) -> Option<&str> {
    let name = request.match_info().as_str().strip_prefix("/v1/integrations/")?.strip_suffix("/events")?;
    (request.method() == Method::POST && !name.is_empty() && !name.contains('/')).then_some(name)
}
