//! Why a plan needs an approval.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

/// The kind of a reason for an approval, for programs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "kebab-case")]
pub enum ApprovalCode {
    DeletesTenant,
    ReleasesTenant,
    DeletesObject,
    ReplacesObject,
    DestroysAddonResource,
    Adopts,
    OverwritesDrift,
    ShrinksQuota,
    CapsQuota,
    ExposesServices,
    OpensEgress,
    MovesPool,
    LoosensFences,
    LoosensPodSecurity,
    PoolShare,
    Policy,
    ReviewRequested,
    PlanChanged,
}

impl ApprovalCode {
    /// Whether the reason follows from the plan's changes alone, so that planning again finds it again.
    pub fn follows_from_changes(self) -> bool {
        !matches!(self, Self::PoolShare | Self::Policy | Self::ReviewRequested | Self::PlanChanged)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct ApprovalReason {
    pub code: ApprovalCode,
    /// The sentence that people read.
    pub detail: String,
}

impl ApprovalReason {
    pub fn new(code: ApprovalCode, detail: impl Into<String>) -> Self {
        Self { code, detail: detail.into() }
    }

    /// Whether an approver who accepted `approved` has accepted this too. The amounts in a pool's share move with the
    /// requester's other tenants, so they aren't compared.
    pub fn is_covered_by(&self, approved: &Self) -> bool {
        self.code == approved.code && (self.code == ApprovalCode::PoolShare || self.detail == approved.detail)
    }
}
