//! What the platform has and offers.

use actix_web::get;
use actix_web::web::{Json, Path, Query};
use domain::config::{Blueprint, Named, StorageProfile};
use domain::*;
use intake::DraftQuery;
use serde::Deserialize;
use utoipa::IntoParams;

use super::{Routes, Service, Who};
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

impl ClusterPath {
    fn known(&self, intake: &Service) -> Answer<&ClusterName> {
        let name = Some(&self.cluster).filter(|name| intake.config.clusters.contains_key(*name));
        Ok(name.ok_or_else(|| Problem::not_found("cluster", &self.cluster))?)
    }
}

/// List clusters
#[utoipa::path(
    operation_id = "listClusters",
    tag = "platform",
    params(Paging),
    responses((status = 200, description = "By name.", body = Page<ClusterStatus>)),
)]
#[get("/v1/clusters")]
async fn clusters(intake: Service, paging: Query<Paging>) -> Answer<Json<Page<ClusterStatus>>> {
    let observations = intake.store.overview().await?.observations;
    let all = intake.config.clusters.iter().map(|(name, cluster)| ClusterStatus {
        name: name.clone(),
        default: intake.config.default_cluster() == Some(name),
        pool_label: cluster.pool_label().into(),
        missing_policies: observations.get(name).map(|seen| seen.missing_policies.clone()).unwrap_or_default(),
        network_rules: cluster
            .network_rules
            .iter()
            .filter(|(_, rule)| !rule.always)
            .map(|(name, _)| name.clone())
            .collect(),
        observed_at: observations.get(name).map(|seen| seen.time),
    });
    Ok(Json(paging.of(all, |cluster| cluster.name.to_string())?))
}

/// List a cluster's pools
#[utoipa::path(
    operation_id = "listPools",
    tag = "platform",
    params(ClusterPath, Paging),
    responses((status = 200, description = "By name.", body = Page<Pool>)),
)]
#[get("/v1/clusters/{cluster}/pools")]
async fn pools(intake: Service, path: Path<ClusterPath>, paging: Query<Paging>) -> Answer<Json<Page<Pool>>> {
    let cluster = path.known(&intake)?;
    let overview = intake.store.overview().await?;
    let observed_at = overview.observations.get(cluster).map(|seen| seen.time);
    let balances = overview.pools.into_iter().filter(|(key, _)| key.cluster == *cluster);
    let all = balances.map(|(key, balance)| Pool::new(key.pool, &balance, observed_at));
    Ok(Json(paging.of(all, |pool| pool.name.to_string())?))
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
    intake: Service,
    path: Path<ClusterPath>,
    query: Query<Drafting>,
) -> Answer<Json<Page<TenantSpec>>> {
    let Drafting { selector, group_by, cost_center, pool } = query.into_inner();
    let query = DraftQuery { selector: selector.unwrap_or_default(), group_by, cost_center, pool };
    Ok(Json(intake.drafts(&caller, path.known(&intake)?, &query).await?.into()))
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
async fn blueprints(intake: Service, paging: Query<Paging>) -> Answer<Json<Page<Named<Blueprint>>>> {
    named(&intake.config.blueprints, &paging)
}

/// List storage profiles
#[utoipa::path(
    operation_id = "listStorageProfiles",
    tag = "platform",
    params(Paging),
    responses((status = 200, description = "By name.", body = Page<Named<StorageProfile>>)),
)]
#[get("/v1/storage-profiles")]
async fn storage_profiles(intake: Service, paging: Query<Paging>) -> Answer<Json<Page<Named<StorageProfile>>>> {
    named(&intake.config.storage_profiles, &paging)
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
    responses((status = 200, description = "It is up.", body = String)),
)]
#[get("/healthz")]
async fn health() -> &'static str {
    "ok\n"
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
async fn readiness(intake: Service) -> Answer<&'static str> {
    intake.store.ping().await?;
    Ok("ok\n")
}
