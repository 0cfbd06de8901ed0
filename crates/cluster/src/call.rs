//! One call to the API server, and what its failure means.

use std::time::Duration;

use http::{HeaderMap, Method, Request, Response, StatusCode, header};
use kube::client::Body;
use serde_json::Value;
use tracing::field::Empty;

use crate::Cluster;

/// The API server is told to give up after this too, so no write lands much later.
pub const CALL_TIMEOUT: Duration = Duration::from_secs(8);

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0}")]
    NotFound(String),
    /// The cluster isn't as it was read, so plan again.
    #[error("{0}")]
    Conflict(String),
    #[error("the API server is busy")]
    Throttled { retry_after: Duration },
    /// A write may or may not have landed.
    #[error("{0}")]
    Temporary(String),
    /// Like a temporary error, but other calls to this cluster will fare no better.
    #[error("no answer in time")]
    Silent,
    /// Trying again won't help.
    #[error("{0}")]
    Refused(String),
}

impl Error {
    /// Whether Tenantry's own admission policy refused a write to a Secret that isn't the tenant's. The API server
    /// gives the policy's name only in its message.
    pub fn is_foreign_secret(&self) -> bool {
        matches!(self, Self::Refused(message) if message.contains("'tenantry-worker-secrets'"))
    }
}

pub(crate) struct JsonResponse {
    pub body: Value,
    pub headers: HeaderMap,
}

/// Returns a temporary error with the root cause's message, since the outermost error seldom says what happened.
pub(crate) fn temporary(error: impl std::error::Error + 'static) -> Error {
    let causes = std::iter::successors(Some(&error as &dyn std::error::Error), |error| error.source());
    Error::Temporary(causes.last().map(ToString::to_string).unwrap_or_default())
}

impl Cluster {
    #[tracing::instrument(
        name = "kubernetes",
        level = "debug",
        skip_all,
        fields(
            otel.name = %format_args!("{method} {}", path.split('?').next().unwrap_or(path)),
            otel.kind = "client",
            http.response.status_code = Empty,
        ),
    )]
    pub(crate) async fn call(&self, method: Method, path: &str, body: Option<&Value>) -> Result<JsonResponse, Error> {
        let path = format!("{path}{}timeout={}s", if path.contains('?') { '&' } else { '?' }, CALL_TIMEOUT.as_secs());
        let exchange = async {
            let (parts, body) = self.open(method, &path, body).await?.into_parts();
            let body = serde_json::from_slice(&body.collect_bytes().await.map_err(temporary)?).map_err(temporary)?;
            Ok(JsonResponse { body, headers: parts.headers })
        };
        tokio::time::timeout(CALL_TIMEOUT, exchange).await.map_err(|_| Error::Silent)?
    }

    /// Returns a successful response, with its body still to be read.
    pub(crate) async fn open(&self, method: Method, path: &str, body: Option<&Value>) -> Result<Response<Body>, Error> {
        let (response, is_discovery) =
            (self.send(method, path, body).await?, path.matches('/').count() == 3 && path.starts_with("/apis/"));
        let status = response.status();
        tracing::Span::current().record("http.response.status_code", status.as_u16());
        if status.is_success() {
            return Ok(response);
        }
        if status == StatusCode::UNAUTHORIZED {
            self.forget_credentials().await;
        }
        let seconds = response.headers().get(header::RETRY_AFTER).and_then(|value| value.to_str().ok()?.parse().ok());
        let details: Value =
            serde_json::from_slice(&response.into_body().collect_bytes().await.map_err(temporary)?).unwrap_or_default();
        let message = details["message"].as_str().map_or_else(|| status.to_string(), Into::into);
        Err(match status {
            StatusCode::NOT_FOUND if details["kind"] == "Status" || is_discovery => Error::NotFound(message),
            StatusCode::CONFLICT | StatusCode::GONE => Error::Conflict(message),
            StatusCode::FORBIDDEN if details["details"]["causes"][0]["reason"] == "NamespaceTerminating" => {
                Error::Conflict(message)
            }
            // Admission sees the labels of an adopted namespace a moment late.
            StatusCode::FORBIDDEN if message.ends_with("isn't a tenant's yet.") => Error::Temporary(message),
            StatusCode::TOO_MANY_REQUESTS => {
                Error::Throttled { retry_after: Duration::from_secs(seconds.unwrap_or(1)) }
            }
            // An API server that has just started forbids everything until it has read its roles.
            StatusCode::FORBIDDEN if !self.is_ready().await => Error::Temporary("the API server isn't ready".into()),
            StatusCode::BAD_REQUEST
            | StatusCode::FORBIDDEN
            | StatusCode::UNPROCESSABLE_ENTITY
            | StatusCode::PAYLOAD_TOO_LARGE => Error::Refused(message),
            _ => Error::Temporary(message),
        })
    }

    /// Returns whether even a small read from the API server's storage times out.
    pub async fn is_silent(&self) -> bool {
        matches!(self.call(Method::GET, "/api/v1/namespaces/default", None).await, Err(Error::Silent))
    }

    async fn is_ready(&self) -> bool {
        self.send(Method::GET, "/readyz", None).await.is_ok_and(|response| response.status().is_success())
    }

    async fn send(&self, method: Method, path: &str, body: Option<&Value>) -> Result<Response<Body>, Error> {
        let format = match method {
            Method::PATCH if body.is_some_and(|body| body["kind"].is_null()) => "application/merge-patch+json",
            Method::PATCH => "application/apply-patch+yaml",
            _ => "application/json",
        };
        let request = Request::builder()
            .method(method)
            .uri(path)
            .header(header::CONTENT_TYPE, format)
            .header(header::USER_AGENT, domain::FIELD_MANAGER);
        let body = body.map_or_else(Body::empty, |body| body.to_string().into_bytes().into());
        self.client().await?.send(request.body(body).map_err(temporary)?).await.map_err(temporary)
    }
}
