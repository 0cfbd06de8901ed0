//! What the platform has and offers.

use actix_web::get;
use actix_web::web::{Json, Path, Query};
use app::DraftQuery;
use domain::config::{Blueprint, Named, StorageProfile};
use domain::{
    Caller, ClusterName, ClusterStatus, LabelKey, LabelValue, Page, Pool, PoolName, Problem, Selector, TenantSpec,
};
use serde::Deserialize;
use utoipa::IntoParams;

use super::context::{Routes, Service, Who};
use crate::paging::Paging;
use crate::problem::Answer;

pub fn routes(config: &mut impl Routes) {
    config.service(clusters).service(pools).service(drafts).service(blueprints).service(storage_profiles);
    config.service(me).service(health).service(readiness);
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Path)]
struct ClusterPath {
    /// The cluster's name.
    cluster: ClusterName,
}

/// List clusters
#[utoipa::path(
    operation_id = "listClusters",
    tag = "platform",
    params(Paging),
    responses((status = 200, description = "By name.", body = Page<ClusterStatus>)),
)]
#[get("/v1/clusters")]
async fn clusters(app: Service, paging: Query<Paging>) -> Answer<Json<Page<ClusterStatus>>> {
    Ok(Json(paging.of(app.clusters().await?.into_iter(), |cluster| cluster.name.to_string())?))
}

/// List a cluster's pools
#[utoipa::path(
    operation_id = "listPools",
    tag = "platform",
    params(ClusterPath, Paging),
    responses((status = 200, description = "By name.", body = Page<Pool>)),
)]
#[get("/v1/clusters/{cluster}/pools")]
async fn pools(app: Service, path: Path<ClusterPath>, paging: Query<Paging>) -> Answer<Json<Page<Pool>>> {
    Ok(Json(paging.of(app.pools(&path.cluster).await?.into_iter(), |pool| pool.name.to_string())?))
}

#[derive(Deserialize, IntoParams)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[into_params(parameter_in = Query)]
struct Drafting {
    /// Which namespaces, as a label selector.
    #[param(value_type = Option<String>)]
    selector: Option<Selector>,
    /// The label whose value names the tenant.
    group_by: Option<LabelKey>,
    /// For tenants whose namespaces have no `cost-center` label.
    cost_center: Option<LabelValue>,
    /// For namespaces with no pods.
    pool: Option<PoolName>,
}

/// Draft the requests that would adopt a cluster's namespaces
#[utoipa::path(
    operation_id = "listDrafts",
    tag = "platform",
    params(ClusterPath, Drafting),
    responses((status = 200, description = "All of them. Nothing is stored.", body = Page<TenantSpec>)),
)]
#[get("/v1/clusters/{cluster}/drafts")]
async fn drafts(
    caller: Who,
    app: Service,
    path: Path<ClusterPath>,
    query: Query<Drafting>,
) -> Answer<Json<Page<TenantSpec>>> {
    let Drafting { selector, group_by, cost_center, pool } = query.into_inner();
    let query = DraftQuery { selector: selector.unwrap_or_default(), group_by, cost_center, pool };
    Ok(Json(app.drafts(&caller, &path.cluster, &query).await?.into()))
}

fn named<'a, T: Clone + 'a>(
    entries: impl IntoIterator<Item = (impl ToString, &'a T)>,
    paging: &Paging,
) -> Answer<Json<Page<Named<T>>>> {
    let all = entries.into_iter().map(|(name, entry)| Named { name: name.to_string(), entry: entry.clone() });
    Ok(Json(paging.of(all, |entry| entry.name.clone())?))
}

/// List blueprints
#[utoipa::path(
    operation_id = "listBlueprints",
    tag = "platform",
    params(Paging),
    responses((status = 200, description = "By name.", body = Page<Named<Blueprint>>)),
)]
#[get("/v1/blueprints")]
async fn blueprints(app: Service, paging: Query<Paging>) -> Answer<Json<Page<Named<Blueprint>>>> {
    named(&app.config.blueprints, &paging)
}

/// List storage profiles
#[utoipa::path(
    operation_id = "listStorageProfiles",
    tag = "platform",
    params(Paging),
    responses((status = 200, description = "By name.", body = Page<Named<StorageProfile>>)),
)]
#[get("/v1/storage-profiles")]
async fn storage_profiles(app: Service, paging: Query<Paging>) -> Answer<Json<Page<Named<StorageProfile>>>> {
    named(&app.config.storage_profiles, &paging)
}

/// Say who the caller is
#[utoipa::path(
    operation_id = "getMe",
    tag = "platform",
    responses((status = 200, description = "The caller.", body = Caller)),
)]
#[get("/v1/me")]
async fn me(caller: Who) -> Json<Caller> {
    Json(caller.into_inner())
}

/// Say that the process is up
#[utoipa::path(
    operation_id = "getHealth",
    tag = "health",
    responses(
        (status = 200, description = "It is up.", body = String),
        (status = 503, description = "One of its loops has just died.", body = Problem, content_type = "application/problem+json"),
    ),
)]
#[get("/healthz")]
async fn health() -> Answer<&'static str> {
    crate::monitoring::health().await
}

/// Say whether the database answers
#[utoipa::path(
    operation_id = "getReadiness",
    tag = "health",
    responses(
        (status = 200, description = "It does.", body = String),
        (status = 503, description = "It doesn't.", body = Problem, content_type = "application/problem+json"),
    ),
)]
#[get("/readyz")]
async fn readiness(app: Service) -> Answer<&'static str> {
    app.ping().await?;
    Ok("ok\n")
}
