use serde::{Deserialize, Serialize};
use strum::{Display, IntoStaticStr, VariantNames};
use utoipa::ToSchema;
use uuid::Uuid;

use crate::{ClusterName, Handover, NamespaceName, PoolName, Resources, TenantName, TenantSpec, Timestamp};

/// What a team has asked for, and how much of it is delivered.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Tenant {
    /// A later tenant of the same name gets another id.
    pub id: Uuid,
    pub name: TenantName,
    /// What has been delivered, with the queued and running operations applied; or what a creation that awaits approval
    /// asks for. It can be sent back as it is.
    pub spec: TenantSpec,
    pub phase: Phase,
    /// The number of `spec`, or 0 while the creation awaits approval.
    pub revision: i32,
    /// The last revision that was delivered.
    pub applied_revision: Option<i32>,
    /// The id of the newest operation that awaits approval, or else of the last that is queued or running.
    pub pending_operation: Option<Uuid>,
    /// Whether any of its objects was changed by hand.
    pub drifted: bool,
    /// Who first asked for it.
    pub requested_by: String,
    /// Where each namespace is, and what it is granted.
    pub namespaces: Vec<NamespaceStatus>,
    /// What enforcing would refuse in the namespaces whose fences are only observed.
    pub would_refuse: Vec<Finding>,
    /// How to start work in each cluster that has been delivered to. Lists leave it out.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub handover: Vec<Handover>,
    #[schema(value_type = String, format = DateTime)]
    pub created_at: Timestamp,
}

/// The entity tag of a tenant at a revision. It differs for a new tenant of the same name, and for each creation that
/// awaits approval, since those all have revision 0.
pub fn etag(tenant: Uuid, revision: i32, pending_operation: Option<Uuid>) -> String {
    format!("{revision}-{}", pending_operation.filter(|_| revision == 0).unwrap_or(tenant).simple())
}

/// What a namespace is granted of its pool.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct NamespaceStatus {
    pub cluster: ClusterName,
    pub namespace: NamespaceName,
    pub pool: PoolName,
    pub amounts: Resources,
}

/// Something that a fence would refuse.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Finding {
    pub cluster: ClusterName,
    pub namespace: NamespaceName,
    /// `quota`, `limits`, `pool`, `storage`, `ingress`, `pod-security` or `network`.
    pub fence: String,
    pub detail: String,
}

/// A tenant's phase in its lifecycle.
#[derive(Clone, Copy, Debug, Display, IntoStaticStr, PartialEq, Serialize, Deserialize, ToSchema, VariantNames)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Phase {
    Pending,
    Provisioning,
    Ready,
    Updating,
    Failed,
    Deleting,
}

/// One version of a tenant's `spec`.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Revision {
    pub revision: i32,
    pub spec: TenantSpec,
    /// The operation that made it.
    pub operation: Uuid,
    pub requested_by: String,
    #[schema(value_type = String, format = DateTime)]
    pub created_at: Timestamp,
}
