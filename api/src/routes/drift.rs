use actix_web::web::{Json, Path, Query};
use actix_web::{get, post};
use domain::{Drift, Page};
use intake::ChangeRequest;

use super::{Routes, Service, TenantPath, Who};
use crate::change::{Change, ChangeHeaders, ChangeQuery, Submitted};
use crate::paging::Paging;
use crate::problem::Answer;

pub fn routes(config: &mut impl Routes) {
    config.service(all).service(of_tenant).service(repair).service(accept);
}

/// List the drift of all tenants
#[utoipa::path(
    operation_id = "listDrift",
    tag = "drift",
    params(Paging),
    responses((status = 200, description = "By tenant. `limit` counts tenants.", body = Page<Drift>)),
)]
#[get("/v1/drift")]
async fn all(caller: Who, intake: Service, paging: Query<Paging>) -> Answer<Json<Page<Drift>>> {
    Ok(Json(intake.store.drift(caller.scope(), None, paging.cursor()?.as_ref(), paging.limit()?).await?))
}

/// List a tenant's drift
#[utoipa::path(
    operation_id = "getDrift",
    tag = "drift",
    params(TenantPath),
    responses((status = 200, description = "All of it.", body = Page<Drift>)),
)]
#[get("/v1/tenants/{tenant}/drift")]
async fn of_tenant(caller: Who, intake: Service, path: Path<TenantPath>) -> Answer<Json<Page<Drift>>> {
    let tenant = path.read(&intake, &caller).await?;
    Ok(Json(intake.store.drift(caller.scope(), Some(&tenant.name), None, 1).await?))
}

/// Undo changes that were made by hand
#[utoipa::path(
    operation_id = "repairDrift",
    tag = "drift",
    params(TenantPath, ChangeQuery, ChangeHeaders),
    responses(Submitted)
)]
#[post("/v1/tenants/{tenant}/drift/repair")]
async fn repair(change: Change, path: Path<TenantPath>) -> Answer<Submitted> {
    change.submit(path.name(), ChangeRequest::Repair).await
}

/// Write changes that were made by hand back into the tenant
#[utoipa::path(
    operation_id = "acceptDrift",
    tag = "drift",
    params(TenantPath, ChangeQuery, ChangeHeaders),
    responses(Submitted)
)]
#[post("/v1/tenants/{tenant}/drift/accept")]
async fn accept(change: Change, path: Path<TenantPath>) -> Answer<Submitted> {
    change.submit(path.name(), ChangeRequest::Accept).await
}
