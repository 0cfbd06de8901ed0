//! Reading tenants.

use actix_web::http::header::{ETag, EntityTag};
use actix_web::web::{Json, Path, Query};
use actix_web::{HttpResponse, get};
use app::TenantFilter;
use domain::{
    ClusterName, Code, Identity, LabelKey, LabelValue, MemberKind, MemberName, Page, Phase, PoolName, Revision, Tenant,
    etag,
};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::{IntoParams, ToSchema};

use super::context::{Routes, Service, TenantPath, Who};
use crate::paging::{Filtered, Paging};
use crate::problem::{Answer, refusal};

pub fn routes(config: &mut impl Routes) {
    config.service(list).service(read).service(resources).service(revisions);
}

#[derive(Deserialize, IntoParams)]
#[serde(rename_all = "camelCase")]
#[into_params(parameter_in = Query)]
struct Filter {
    /// Has a namespace in this cluster.
    cluster: Option<ClusterName>,
    /// Has a namespace in this pool.
    pool: Option<PoolName>,
    /// Is charged to this cost centre.
    cost_center: Option<LabelValue>,
    /// Is in this phase.
    phase: Option<Phase>,
    /// Has this user or group as a member: `name`, `User:name` or `Group:name`.
    member: Option<MemberName>,
    /// Has all of these labels: `key` or `key=value`, separated by commas.
    label: Option<String>,
}

/// List tenants
#[utoipa::path(
    operation_id = "listTenants",
    tag = "tenants",
    params(Filter, Paging),
    responses((status = 200, description = "By name.", body = Page<Tenant>)),
)]
#[get("/v1/tenants")]
async fn list(
    caller: Who,
    app: Service,
    Filtered(filter): Filtered<Filter>,
    paging: Query<Paging>,
) -> Answer<Json<Page<Tenant>>> {
    let labels: Vec<_> = filter.label.iter().flat_map(|labels| labels.split(',')).map(str::trim).collect();
    for (key, value) in labels.iter().map(|label| label.split_once('=').unwrap_or((label, "any"))) {
        if key.parse::<LabelKey>().is_err() || value.parse::<LabelValue>().is_err() {
            return Err(refusal(Code::Malformed, "`label` takes only `key` or `key=value`, separated by commas."));
        }
    }
    let identities = |name: &MemberName| {
        let qualified = name
            .split_once(':')
            .and_then(|(kind, name)| Some(Identity { kind: kind.parse().ok()?, name: name.parse().ok()? }));
        qualified
            .into_iter()
            .chain([MemberKind::User, MemberKind::Group].map(|kind| Identity { kind, name: name.clone() }))
            .collect()
    };
    let after = paging.cursor()?;
    let filter = TenantFilter {
        cluster: filter.cluster.as_ref(),
        pool: filter.pool.as_ref(),
        cost_center: filter.cost_center.as_ref(),
        labels,
        members: filter.member.as_ref().map(identities).unwrap_or_default(),
        phase: filter.phase,
        after: after.as_ref(),
    };
    Ok(Json(app.tenants(&caller, &filter, paging.limit()?).await?))
}

/// Read a tenant
#[utoipa::path(
    operation_id = "getTenant",
    tag = "tenants",
    params(TenantPath),
    responses(
        (
            status = 200,
            description = "The tenant.",
            body = Tenant,
            headers(("ETag" = String, description = "For `If-Match`")),
        ),
    ),
)]
#[get("/v1/tenants/{tenant}")]
async fn read(caller: Who, app: Service, path: Path<TenantPath>) -> Answer<HttpResponse> {
    let tenant = app.tenant(&caller, &path.tenant).await?;
    Ok(HttpResponse::Ok()
        .insert_header(ETag(EntityTag::new_strong(etag(tenant.id, tenant.revision, tenant.pending_operation))))
        .json(tenant))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct InCluster {
    /// Only those in this cluster.
    cluster: Option<ClusterName>,
}

/// A Kubernetes object.
#[derive(Serialize, ToSchema)]
#[schema(value_type = Object)]
struct Manifest(Value);

/// List a tenant's Kubernetes objects
#[utoipa::path(
    operation_id = "listResources",
    tag = "tenants",
    params(TenantPath, InCluster),
    responses(
        (status = 200, description = "All of them as rendered, in the order of applying.", body = Page<Manifest>),
    ),
)]
#[get("/v1/tenants/{tenant}/resources")]
async fn resources(
    caller: Who,
    app: Service,
    path: Path<TenantPath>,
    only: Query<InCluster>,
) -> Answer<Json<Page<Manifest>>> {
    let objects = app.resources(&caller, &path.tenant, only.cluster.as_ref()).await?;
    Ok(Json(objects.into_iter().map(Manifest).collect::<Vec<_>>().into()))
}

/// List a tenant's revisions
#[utoipa::path(
    operation_id = "listRevisions",
    tag = "tenants",
    params(TenantPath, Paging),
    responses((status = 200, description = "The newest first.", body = Page<Revision>)),
)]
#[get("/v1/tenants/{tenant}/revisions")]
async fn revisions(
    caller: Who,
    app: Service,
    path: Path<TenantPath>,
    paging: Query<Paging>,
) -> Answer<Json<Page<Revision>>> {
    Ok(Json(app.revisions(&caller, &path.tenant, paging.cursor()?, paging.limit()?).await?))
}
