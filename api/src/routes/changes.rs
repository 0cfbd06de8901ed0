//! Changing tenants.

use actix_web::web::{Data, Path, Query};
use actix_web::{HttpResponse, delete, patch, post, put};
use app::{ChangeRequest, NamespaceRef};
use domain::{
    ClusterName, Faults, Identity, Member, MemberKind, MemberName, MemberRole, NamespaceName, NamespaceSpec, Operation,
    Page, TenantName, TenantSpec, quoted,
};
use serde::Deserialize;
use utoipa::{IntoParams, ToSchema};

use super::context::{Routes, Service, TenantPath, Who};
use crate::body::Document;
use crate::change::{Change, ChangeHeaders, ChangeQuery, Submitted};
use crate::problem::Answer;
use crate::waiting::Waiting;

pub fn routes(config: &mut impl Routes) {
    config.service(create).service(replace).service(amend).service(remove).service(rollback).service(rollout);
    config.service(add_namespace).service(amend_namespace).service(remove_namespace);
    config.service(set_member).service(remove_member).service(remove_everywhere);
}

/// A JSON Merge Patch (RFC 7396): a null removes a field, and a list replaces the list.
#[derive(ToSchema)]
#[schema(value_type = Object)]
#[expect(dead_code, reason = "it only describes a body")]
struct MergePatch(serde_json::Value);

/// Onboard a tenant
#[utoipa::path(
    operation_id = "createTenant",
    tag = "tenants",
    params(ChangeQuery, ChangeHeaders),
    request_body = TenantSpec,
    responses(Submitted),
)]
#[post("/v1/tenants")]
async fn create(change: Change, body: Document) -> Answer<Submitted> {
    change.submit(None, ChangeRequest::Create(body.value()?)).await
}

/// Create or replace a tenant
#[utoipa::path(
    operation_id = "putTenant",
    tag = "tenants",
    params(TenantPath, ChangeQuery, ChangeHeaders),
    request_body = TenantSpec,
    responses(Submitted),
)]
#[put("/v1/tenants/{tenant}")]
async fn replace(change: Change, path: Path<TenantPath>, body: Document) -> Answer<Submitted> {
    change.submit(path.name(), ChangeRequest::Put(body.value()?)).await
}

/// Change some of a tenant's fields
#[utoipa::path(
    operation_id = "patchTenant",
    tag = "tenants",
    params(TenantPath, ChangeQuery, ChangeHeaders),
    request_body(
        content = MergePatch,
        content_type = "application/merge-patch+json",
        example = json!({"deletionProtection": false}),
    ),
    responses(Submitted),
)]
#[patch("/v1/tenants/{tenant}")]
async fn amend(change: Change, path: Path<TenantPath>, body: Document) -> Answer<Submitted> {
    change.submit(path.name(), ChangeRequest::Patch(body.value()?)).await
}

/// Delete or release a tenant
#[utoipa::path(
    operation_id = "deleteTenant",
    tag = "tenants",
    params(
        TenantPath,
        ("release" = Option<bool>, Query, description = "Stop managing it, and leave everything in the cluster."),
        ChangeQuery,
        ChangeHeaders,
    ),
    responses(Submitted),
)]
#[delete("/v1/tenants/{tenant}")]
async fn remove(mut change: Change, path: Path<TenantPath>) -> Answer<Submitted> {
    let request =
        if change.query.release.take() == Some(true) { ChangeRequest::Release } else { ChangeRequest::Delete };
    change.submit(path.name(), request).await
}

/// The revision to go back to.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct Rollback {
    #[schema(minimum = 1)]
    revision: i32,
}

/// Go back to an earlier revision
#[utoipa::path(
    operation_id = "rollbackTenant",
    tag = "tenants",
    params(TenantPath, ChangeQuery, ChangeHeaders),
    request_body = Rollback,
    responses(Submitted),
)]
#[post("/v1/tenants/{tenant}/rollback")]
async fn rollback(change: Change, path: Path<TenantPath>, body: Document) -> Answer<Submitted> {
    change.submit(path.name(), ChangeRequest::Rollback(body.parse::<Rollback>()?.revision)).await
}

/// Render a tenant again with today's blueprint, profiles, cluster settings and pools
#[utoipa::path(
    operation_id = "rolloutTenant",
    tag = "tenants",
    params(TenantPath, ChangeQuery, ChangeHeaders),
    responses(Submitted)
)]
#[post("/v1/tenants/{tenant}/rollout")]
async fn rollout(change: Change, path: Path<TenantPath>) -> Answer<Submitted> {
    change.submit(path.name(), ChangeRequest::Rollout).await
}

/// Add a namespace
#[utoipa::path(
    operation_id = "addNamespace",
    tag = "namespaces",
    params(TenantPath, ChangeQuery, ChangeHeaders),
    request_body = NamespaceSpec,
    responses(Submitted),
)]
#[post("/v1/tenants/{tenant}/namespaces")]
async fn add_namespace(change: Change, path: Path<TenantPath>, body: Document) -> Answer<Submitted> {
    change.submit(path.name(), ChangeRequest::AddNamespace(body.value()?)).await
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Path)]
struct NamespacePath {
    /// The tenant's name.
    tenant: TenantName,
    /// The namespace's name.
    namespace: NamespaceName,
}

impl NamespacePath {
    fn split(self, change: &mut Change) -> (Option<TenantName>, NamespaceRef) {
        (Some(self.tenant), NamespaceRef { name: self.namespace, cluster: change.query.cluster.take() })
    }
}

/// Change some of a namespace's fields
#[utoipa::path(
    operation_id = "patchNamespace",
    tag = "namespaces",
    params(
        NamespacePath,
        ("cluster" = Option<ClusterName>, Query, description = "Where the name is ambiguous."),
        ChangeQuery,
        ChangeHeaders,
    ),
    request_body(
        content = MergePatch,
        content_type = "application/merge-patch+json",
        example = json!({"quota": {"cpu": "4"}}),
    ),
    responses(Submitted),
)]
#[patch("/v1/tenants/{tenant}/namespaces/{namespace}")]
async fn amend_namespace(mut change: Change, path: Path<NamespacePath>, body: Document) -> Answer<Submitted> {
    let (tenant, namespace) = path.into_inner().split(&mut change);
    change.submit(tenant, ChangeRequest::PatchNamespace(namespace, body.value()?)).await
}

/// Delete a namespace
#[utoipa::path(
    operation_id = "deleteNamespace",
    tag = "namespaces",
    params(
        NamespacePath,
        ("cluster" = Option<ClusterName>, Query, description = "Where the name is ambiguous."),
        ChangeQuery,
        ChangeHeaders,
    ),
    responses(Submitted),
)]
#[delete("/v1/tenants/{tenant}/namespaces/{namespace}")]
async fn remove_namespace(mut change: Change, path: Path<NamespacePath>) -> Answer<Submitted> {
    let (tenant, namespace) = path.into_inner().split(&mut change);
    change.submit(tenant, ChangeRequest::RemoveNamespace(namespace)).await
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Path)]
struct MemberPath {
    /// `User` or `Group`.
    #[param(value_type = MemberKind)]
    kind: String,
    /// The user's or the group's name.
    #[param(value_type = MemberName)]
    name: String,
}

impl MemberPath {
    fn identity(&self) -> Result<Identity, Faults> {
        let mut faults = Faults::default();
        let kind = faults
            .note("/kind", self.kind.parse().map_err(|_| format!("{} must be User or Group", quoted(&self.kind))));
        let name = faults.note("/name", self.name.parse());
        kind.zip(name).map(|(kind, name)| Identity { kind, name }).ok_or(faults)
    }
}

/// A member's role in all of a tenant's namespaces.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct Membership {
    role: MemberRole,
}

/// Add a member, or change their role
#[utoipa::path(
    operation_id = "putMember",
    tag = "members",
    params(TenantPath, MemberPath, ChangeQuery, ChangeHeaders),
    request_body = Membership,
    responses(Submitted),
)]
#[put("/v1/tenants/{tenant}/members/{kind}/{name}")]
async fn set_member(
    change: Change,
    path: Path<TenantPath>,
    member: Path<MemberPath>,
    body: Document,
) -> Answer<Submitted> {
    let (Identity { kind, name }, Membership { role }) = (member.identity()?, body.parse()?);
    change.submit(path.name(), ChangeRequest::SetMember(Member { kind, name, role })).await
}

/// Remove a member from a tenant and all its namespaces
#[utoipa::path(
    operation_id = "deleteMember",
    tag = "members",
    params(TenantPath, MemberPath, ChangeQuery, ChangeHeaders),
    responses(Submitted)
)]
#[delete("/v1/tenants/{tenant}/members/{kind}/{name}")]
async fn remove_member(change: Change, path: Path<TenantPath>, member: Path<MemberPath>) -> Answer<Submitted> {
    change.submit(path.name(), ChangeRequest::RemoveMember(member.identity()?)).await
}

#[derive(Deserialize, IntoParams)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[into_params(parameter_in = Query)]
struct Everywhere {
    /// Answer when all the operations have ended, or after this many seconds.
    #[param(maximum = 60)]
    wait: Option<u64>,
    /// Run every check and keep nothing.
    dry_run: Option<bool>,
}

/// Remove a member from every tenant
#[utoipa::path(
    operation_id = "deleteMemberEverywhere",
    tag = "members",
    params(MemberPath, Everywhere),
    responses(
        (status = 200, description = "A dry run's plans.", body = Page<Operation>),
        (status = 202, description = "An operation for each tenant.", body = Page<Operation>),
    ),
)]
#[delete("/v1/members/{kind}/{name}")]
async fn remove_everywhere(
    caller: Who,
    app: Service,
    waiting: Data<Waiting>,
    member: Path<MemberPath>,
    query: Query<Everywhere>,
) -> Answer<HttpResponse> {
    let (wait, dry_run) = (waiting.begin(query.wait)?, query.dry_run == Some(true));
    let mut operations = app.offboard(&caller, &member.identity()?, dry_run).await?;
    wait.on_all(&caller, &mut operations).await;
    Ok(if dry_run { HttpResponse::Ok() } else { HttpResponse::Accepted() }.json(Page::from(operations)))
}
