use serde::{Deserialize, Serialize};
use strum::{Display, IntoStaticStr, VariantNames};
use utoipa::ToSchema;
use uuid::Uuid;

use crate::{Caller, ClusterName, Plan, Stage, TenantName, Timestamp};

/// One change to one tenant, from its request to its end.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Operation {
    pub id: Uuid,
    pub tenant: TenantName,
    pub kind: OperationKind,
    pub state: State,
    pub requested_by: String,
    /// The integration that acted for `requestedBy`.
    pub via: Option<String>,
    pub approved_by: Option<String>,
    /// The comment given with its approval, rejection or cancellation.
    pub comment: Option<String>,
    /// The request's `ticket`.
    pub ticket: Option<String>,
    /// The revision that it delivers, once it is queued. A dry run has one only if it would make no new one.
    pub revision: Option<i32>,
    pub plan: Plan,
    /// The stage that it has reached.
    pub stage: Option<Stage>,
    /// What a running operation is waiting for. It continues by itself, or can be cancelled.
    pub waiting_for: Option<String>,
    /// What was read back from the cluster.
    pub checks: Vec<Check>,
    /// The volumes that outlive the namespaces that it deleted.
    pub retained_volumes: Vec<RetainedVolume>,
    pub error: Option<Failure>,
    #[schema(value_type = String, format = DateTime)]
    pub created_at: Timestamp,
    /// When it is cancelled if it still awaits an approval.
    #[schema(value_type = Option<String>, format = DateTime)]
    pub expires_at: Option<Timestamp>,
    #[schema(value_type = Option<String>, format = DateTime)]
    pub finished_at: Option<Timestamp>,
}

impl Operation {
    /// An adoption's plan describes a namespace that isn't the requester's yet, so they don't get to read it.
    pub fn shown_to(mut self, caller: &Caller) -> Self {
        if self.plan.adopts() && !caller.sees_everything() {
            self.plan.changes.clear();
            self.plan.warnings = vec!["The plan of an adoption is shown to its approvers only.".into()];
        }
        self
    }

    /// Whether a worker has more to do before it ends, or before an approver can read it.
    pub fn is_with_workers(&self) -> bool {
        self.state.is_under_way() || (self.state == State::AwaitingApproval && !self.plan.complete)
    }

    pub fn was_asked_by(&self, person: &str) -> bool {
        self.requested_by == person || self.via.as_deref() == Some(person)
    }
}

/// What an operation was asked to do.
#[derive(Clone, Copy, Debug, Display, IntoStaticStr, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum OperationKind {
    Create,
    Update,
    Rollback,
    Rollout,
    Accept,
    Repair,
    Delete,
    Release,
}

impl OperationKind {
    /// Whether the tenant is gone afterwards.
    pub fn ends_tenant(self) -> bool {
        matches!(self, Self::Delete | Self::Release)
    }
}

/// An operation's state. The last four are final.
#[derive(Clone, Copy, Debug, Display, IntoStaticStr, PartialEq, Serialize, Deserialize, ToSchema, VariantNames)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum State {
    Planned,
    AwaitingApproval,
    Queued,
    Running,
    Succeeded,
    Failed,
    Rejected,
    Cancelled,
}

impl State {
    /// Whether the operation is queued or running.
    pub fn is_under_way(self) -> bool {
        matches!(self, Self::Queued | Self::Running)
    }
}

/// Something that was read back from the cluster.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Check {
    pub name: String,
    pub passed: bool,
    pub detail: String,
}

/// Why an operation didn't succeed.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Failure {
    pub code: FailureCode,
    pub detail: String,
}

impl Failure {
    pub fn new(code: FailureCode, detail: impl Into<String>) -> Self {
        Self { code, detail: detail.into() }
    }
}

/// The kind of a failure, for programs.
#[derive(Clone, Copy, Debug, Display, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum FailureCode {
    RefusedByCluster,
    CheckFailed,
    AlreadyExists,
    OpentofuFailed,
    DeletionProtected,
    CapacityExceeded,
    PolicyDenied,
    Superseded,
    Expired,
}

/// A volume that outlives its namespace.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct RetainedVolume {
    pub cluster: ClusterName,
    /// The PersistentVolume.
    pub name: String,
    /// The claim that it was bound to, as `namespace/name`.
    pub claim: String,
}

/// An approver's approval of an operation's plan.
#[derive(Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Approval {
    /// The digest of the plan that was read.
    pub digest: String,
    #[schema(max_length = 2000)]
    pub comment: Option<String>,
}
