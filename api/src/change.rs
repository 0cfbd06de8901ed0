//! What all calls that change a tenant have in common.

use std::future::{Ready, ready};

use actix_web::dev::Payload;
use actix_web::http::header;
use actix_web::{FromRequest, HttpMessage, HttpRequest, HttpResponse, web};
use app::{App, ChangeRequest, SubmitOptions};
use domain::{Caller, ClusterName, Code, Operation, State, TenantName};
use serde::Deserialize;
use utoipa::{IntoParams, IntoResponses};

use crate::problem::{Answer, refusal};
use crate::waiting::Waiting;

/// An unknown parameter is refused: a misspelled `dryRun` must not run.
#[derive(Deserialize, IntoParams)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct ChangeQuery {
    /// Answer when the operation ends or needs an approval, or after this many seconds.
    #[param(maximum = 60)]
    wait: Option<u64>,
    /// Run every check and keep nothing.
    dry_run: Option<bool>,
    /// Await an approval even though no rule asks for one.
    review: Option<bool>,
    /// The reason to grant what doesn't fit. Only for a `platform-admin`.
    #[param(min_length = 1, max_length = 500)]
    overbook: Option<String>,
    #[param(ignore)]
    pub release: Option<bool>,
    #[param(ignore)]
    pub cluster: Option<ClusterName>,
}

#[derive(IntoParams)]
#[into_params(parameter_in = Header)]
pub struct ChangeHeaders {
    /// The same key and request from the same caller gives the same operation, for a day.
    #[param(rename = "Idempotency-Key", min_length = 1, max_length = 255)]
    idempotency_key: Option<String>,
    /// The tenant's `ETag`, as it was last read.
    #[param(rename = "If-Match")]
    if_match: Option<String>,
    /// `*` refuses the change if the tenant exists.
    #[param(rename = "If-None-Match")]
    if_none_match: Option<String>,
}

/// The answers of a call that changes a tenant.
#[derive(IntoResponses)]
pub enum Submitted {
    /// A dry run's plan.
    #[response(status = 200)]
    Planned(Operation),
    /// The operation.
    #[response(status = 202, headers(("Location" = String, description = "Where to read the operation")))]
    Accepted(Operation),
}

impl actix_web::Responder for Submitted {
    type Body = actix_web::body::BoxBody;

    fn respond_to(self, _: &HttpRequest) -> HttpResponse {
        match self {
            Self::Planned(operation) => HttpResponse::Ok().json(operation),
            Self::Accepted(operation) => HttpResponse::Accepted()
                .insert_header((header::LOCATION, format!("/v1/operations/{}", operation.id)))
                .json(operation),
        }
    }
}

/// Who asks for a change, and on what terms. A handler takes out of `query` what only its endpoint knows.
pub struct Change {
    pub caller: Caller,
    pub app: web::Data<App>,
    pub query: ChangeQuery,
    waiting: web::Data<Waiting>,
    headers: ChangeHeaders,
}

impl FromRequest for Change {
    type Error = actix_web::Error;
    type Future = Ready<actix_web::Result<Self>>;

    fn from_request(request: &HttpRequest, _: &mut Payload) -> Self::Future {
        let text = |name: &str| {
            request.headers().get(name).map(|value| String::from_utf8_lossy(value.as_bytes()).into_owned())
        };
        let extract = || -> actix_web::Result<Self> {
            Ok(Self {
                caller: request
                    .extensions()
                    .get()
                    .cloned()
                    .ok_or_else(|| refusal(Code::Unauthenticated, "No token was sent."))?,
                app: web::Data::extract(request).into_inner()?,
                query: web::Query::<ChangeQuery>::extract(request).into_inner()?.into_inner(),
                waiting: web::Data::extract(request).into_inner()?,
                headers: ChangeHeaders {
                    idempotency_key: text("Idempotency-Key"),
                    if_match: text("If-Match"),
                    if_none_match: text("If-None-Match"),
                },
            })
        };
        ready(extract())
    }
}

impl Change {
    pub async fn submit(self, tenant: Option<TenantName>, request: ChangeRequest) -> Answer<Submitted> {
        let ChangeQuery { wait, dry_run, review, overbook, release, cluster } = self.query;
        let ChangeHeaders { idempotency_key, if_match, if_none_match } = self.headers;
        if let Some(name) = release.and(Some("release")).or(cluster.and(Some("cluster"))) {
            return Err(refusal(Code::Malformed, format!("This endpoint doesn't take `{name}`.")));
        }
        if overbook
            .as_ref()
            .is_some_and(|reason| reason.trim().is_empty() || reason.len() > 500 || reason.contains('\0'))
        {
            return Err(refusal(Code::Malformed, "`overbook` takes the reason, in at most 500 bytes."));
        }
        if idempotency_key.as_ref().is_some_and(|key| !(1..=255).contains(&key.len())) {
            return Err(refusal(Code::Malformed, "An Idempotency-Key has 1 to 255 bytes."));
        }
        // A proxy that compresses an answer makes its tag weak, and people leave the quotes off.
        let bare = |tag: &str| tag.trim().trim_start_matches("W/").trim_matches('"').to_owned();
        let options = SubmitOptions {
            dry_run: dry_run.unwrap_or_default(),
            review: review.unwrap_or_default(),
            overbook,
            idempotency_key,
            if_match: if_match.map(|tags| tags.split(',').map(bare).collect()),
            only_new: if_none_match.is_some_and(|tags| tags == "*"),
        };
        let wait = self.waiting.begin(wait)?;
        let operation = self.app.submit(&self.caller, tenant, request, &options).await?;
        let operation = wait.on(&self.caller, operation).await;
        Ok(if operation.state == State::Planned {
            Submitted::Planned(operation)
        } else {
            Submitted::Accepted(operation)
        })
    }
}
