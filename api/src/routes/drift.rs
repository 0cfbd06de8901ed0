use actix_web::web::{Json, Path, Query};
use actix_web::{get, post};
use app::ChangeRequest;
use domain::{Drift, Page};

use super::context::{Routes, Service, TenantPath, Who};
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
async fn all(caller: Who, app: Service, paging: Query<Paging>) -> Answer<Json<Page<Drift>>> {
    Ok(Json(app.all_drift(&caller, paging.cursor()?.as_ref(), paging.limit()?).await?))
}

/// List a tenant's drift
#[utoipa::path(
    operation_id = "getDrift",
    tag = "drift",
    params(TenantPath),
    responses((status = 200, description = "All of it.", body = Page<Drift>)),
)]
#[get("/v1/tenants/{tenant}/drift")]
async fn of_tenant(caller: Who, app: Service, path: Path<TenantPath>) -> Answer<Json<Page<Drift>>> {
    Ok(Json(app.drift_of(&caller, &path.tenant).await?))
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
