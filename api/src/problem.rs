//! Every refusal leaves as a problem document.

use actix_web::error::{PathError, QueryPayloadError};
use actix_web::http::{StatusCode, header};
use actix_web::{HttpRequest, HttpResponse, ResponseError, web};
use domain::{Code, Faults, Problem};
use serde_json::{Value, json};

pub const PROBLEM: &str = "application/problem+json";

#[derive(Debug, thiserror::Error)]
#[error(transparent)]
pub struct Refusal(Box<Problem>);

pub type Answer<T> = Result<T, Refusal>;

pub fn refusal(code: Code, detail: impl Into<String>) -> Refusal {
    Problem::new(code, detail).into()
}

impl From<Problem> for Refusal {
    fn from(problem: Problem) -> Self {
        Self(problem.into())
    }
}

impl From<Faults> for Refusal {
    fn from(faults: Faults) -> Self {
        Problem::from(faults).into()
    }
}

impl From<app::Error> for Refusal {
    fn from(error: app::Error) -> Self {
        Self(error.into_problem())
    }
}

impl ResponseError for Refusal {
    fn status_code(&self) -> StatusCode {
        StatusCode::from_u16(self.0.status).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR)
    }

    fn error_response(&self) -> HttpResponse {
        let mut response = HttpResponse::build(self.status_code());
        match self.0.code {
            Code::Unauthenticated => response.insert_header((header::WWW_AUTHENTICATE, "Bearer")),
            Code::Unavailable => response.insert_header((header::RETRY_AFTER, 5)),
            Code::RateLimited => response.insert_header((header::RETRY_AFTER, 1)),
            _ => &mut response,
        };
        let mut body = json!(self.0);
        (body["type"], body["title"]) = (json!("about:blank"), json!(self.status_code().canonical_reason()));
        response.content_type(PROBLEM).body(body.to_string())
    }
}

/// What can't be a name or an id names nothing.
pub fn bad_path(error: PathError, _: &HttpRequest) -> actix_web::Error {
    let cause = error.to_string();
    refusal(
        Code::NotFound,
        format!("Nothing is at this path: {}", cause.trim_start_matches("Path deserialize error: ")),
    )
    .into()
}

pub fn bad_query(error: QueryPayloadError, _: &HttpRequest) -> actix_web::Error {
    let cause = error.to_string();
    refusal(
        Code::Malformed,
        format!("The query can't be read: {}", cause.trim_start_matches("Query deserialize error: ")),
    )
    .into()
}

pub async fn no_route(request: HttpRequest, document: web::Data<Value>) -> HttpResponse {
    let Some(methods) = request.match_pattern().and_then(|pattern| document["paths"][pattern].as_object()) else {
        return refusal(Code::NotFound, "Nothing is at this path. /docs lists the endpoints.").error_response();
    };
    let allowed = methods.keys().map(|method| method.to_uppercase()).collect::<Vec<_>>().join(", ");
    let mut response = refusal(Code::MethodNotAllowed, format!("This path takes {allowed}.")).error_response();
    if let Ok(allowed) = allowed.try_into() {
        response.headers_mut().insert(header::ALLOW, allowed);
    }
    response
}
