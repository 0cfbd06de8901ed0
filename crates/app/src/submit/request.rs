use std::collections::BTreeSet;

use domain::{ClusterName, Identity, Member, NamespaceName, ObjectKey};
use serde::Serialize;
use serde_json::Value;
use uuid::Uuid;

/// What a caller asks of a tenant. Documents are as they were sent, and not yet checked.
///
/// Its serialized form is part of the stored fingerprint of an idempotency key.
#[derive(Clone, Debug, Serialize)]
pub enum ChangeRequest {
    Create(Value),
    Put(Value),
    Patch(Value),
    AddNamespace(Value),
    PatchNamespace(NamespaceRef, Value),
    RemoveNamespace(NamespaceRef),
    SetMember(Member),
    RemoveMember(Identity),
    Rollback(i32),
    Rollout,
    Accept,
    Repair,
    /// Tenantry's own repair, of these objects.
    RepairAutomatically(BTreeSet<ObjectKey>),
    Delete,
    Release,
    Retry(Uuid),
}

#[derive(Clone, Debug, Serialize)]
pub struct NamespaceRef {
    pub name: NamespaceName,
    /// Needed only where the tenant has the name in several clusters.
    pub cluster: Option<ClusterName>,
}

/// The conditions and flags that come with a request.
#[derive(Clone, Debug, Default)]
pub struct SubmitOptions {
    pub dry_run: bool,
    pub review: bool,
    /// The reason for granting what doesn't fit.
    pub overbook: Option<String>,
    pub idempotency_key: Option<String>,
    /// The entity tags of which the tenant must have one. `*` matches any.
    pub if_match: Option<Vec<String>>,
    /// The tenant must not exist yet.
    pub only_new: bool,
}
