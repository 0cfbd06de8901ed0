use actix_web::web::{Data, Json, Path, Query};
use actix_web::{get, post};
use app::ChangeRequest;
use app::OperationFilter;
use domain::{Approval, Operation, Page, State, TenantName};
use serde::Deserialize;
use utoipa::{IntoParams, ToSchema};
use uuid::Uuid;

use super::context::{Routes, Service, Who};
use crate::body::Document;
use crate::change::{Change, ChangeHeaders, ChangeQuery, Submitted};
use crate::paging::{Filtered, Paging};
use crate::problem::Answer;
use crate::waiting::Waiting;

pub fn routes(config: &mut impl Routes) {
    config.service(list).service(read).service(approve).service(reject).service(cancel).service(retry);
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct Filter {
    /// Of the tenants that have had this name.
    tenant: Option<TenantName>,
    /// In this state.
    state: Option<State>,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Path)]
struct OperationPath {
    /// The operation's id.
    id: Uuid,
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
struct WaitQuery {
    /// Answer when the operation ends or needs an approval, or after this many seconds.
    #[param(maximum = 60)]
    wait: Option<u64>,
}

/// Why an operation is rejected or cancelled.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct Remark {
    #[schema(max_length = 2000)]
    comment: Option<String>,
    /// Taken so that one body serves for approving and rejecting, and not looked at.
    #[expect(dead_code)]
    digest: Option<String>,
}

/// List operations
#[utoipa::path(
    operation_id = "listOperations",
    tag = "operations",
    params(Filter, Paging),
    responses((status = 200, description = "The newest first.", body = Page<Operation>)),
)]
#[get("/v1/operations")]
async fn list(
    caller: Who,
    app: Service,
    Filtered(filter): Filtered<Filter>,
    paging: Query<Paging>,
) -> Answer<Json<Page<Operation>>> {
    let filter = OperationFilter { tenant: filter.tenant.as_ref(), state: filter.state, before: paging.cursor()? };
    Ok(Json(app.operations(&caller, &filter, paging.limit()?).await?))
}

/// Read an operation
#[utoipa::path(
    operation_id = "getOperation",
    tag = "operations",
    params(OperationPath, WaitQuery),
    responses((status = 200, description = "The operation.", body = Operation)),
)]
#[get("/v1/operations/{id}")]
async fn read(
    caller: Who,
    app: Service,
    waiting: Data<Waiting>,
    path: Path<OperationPath>,
    query: Query<WaitQuery>,
) -> Answer<Json<Operation>> {
    let wait = waiting.begin(query.wait)?;
    Ok(Json(wait.on(&caller, app.operation(&caller, path.id).await?).await))
}

/// Approve an operation's plan
#[utoipa::path(
    operation_id = "approveOperation",
    tag = "operations",
    params(OperationPath, WaitQuery),
    request_body = Approval,
    responses((status = 202, description = "The operation, queued.", body = Operation)),
)]
#[post("/v1/operations/{id}/approve")]
async fn approve(
    caller: Who,
    app: Service,
    waiting: Data<Waiting>,
    path: Path<OperationPath>,
    query: Query<WaitQuery>,
    body: Document,
) -> Answer<Submitted> {
    let wait = waiting.begin(query.wait)?;
    let approved = app.approve(&caller, path.id, body.parse()?).await?;
    Ok(Submitted::Accepted(wait.on(&caller, approved).await))
}

/// Reject an operation
#[utoipa::path(
    operation_id = "rejectOperation",
    tag = "operations",
    params(OperationPath, WaitQuery),
    request_body = Option<Remark>,
    responses((status = 202, description = "The operation, rejected.", body = Operation)),
)]
#[post("/v1/operations/{id}/reject")]
async fn reject(
    caller: Who,
    app: Service,
    path: Path<OperationPath>,
    _: Query<WaitQuery>,
    body: Document,
) -> Answer<Submitted> {
    Ok(Submitted::Accepted(app.reject(&caller, path.id, body.parse::<Remark>()?.comment).await?))
}

/// Cancel an operation that waits
#[utoipa::path(
    operation_id = "cancelOperation",
    tag = "operations",
    params(OperationPath, WaitQuery),
    request_body = Option<Remark>,
    responses((status = 202, description = "The operation, cancelled.", body = Operation)),
)]
#[post("/v1/operations/{id}/cancel")]
async fn cancel(
    caller: Who,
    app: Service,
    path: Path<OperationPath>,
    _: Query<WaitQuery>,
    body: Document,
) -> Answer<Submitted> {
    Ok(Submitted::Accepted(app.cancel(&caller, path.id, body.parse::<Remark>()?.comment).await?))
}

/// Ask again for what a tenant's latest operation asked for
#[utoipa::path(
    operation_id = "retryOperation",
    tag = "operations",
    params(OperationPath, ChangeQuery, ChangeHeaders),
    responses(Submitted)
)]
#[post("/v1/operations/{id}/retry")]
async fn retry(change: Change, path: Path<OperationPath>) -> Answer<Submitted> {
    let operation = change.app.operation(&change.caller, path.id).await?;
    change.submit(Some(operation.tenant), ChangeRequest::Retry(operation.id)).await
}
