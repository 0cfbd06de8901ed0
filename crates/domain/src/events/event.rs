use serde::{Deserialize, Serialize};
use serde_json::Value;
use strum::{IntoStaticStr, VariantNames};
use utoipa::ToSchema;
use uuid::Uuid;

use crate::{TenantName, Timestamp};

/// An entry of the audit trail.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Event {
    /// The event's id, which is also the cursor for the events after it.
    pub id: String,
    /// The event's type, such as `operation.succeeded` or `drift.detected`.
    #[serde(rename = "type")]
    pub name: String,
    #[schema(value_type = String, format = DateTime)]
    pub time: Timestamp,
    /// A person, or `tenantry`.
    pub actor: String,
    pub tenant: Option<TenantName>,
    pub operation: Option<Uuid>,
    #[schema(value_type = Object)]
    pub data: Value,
}

/// Every type of event.
#[derive(Clone, Copy, Debug, IntoStaticStr, PartialEq, VariantNames)]
pub enum EventType {
    #[strum(serialize = "operation.requested")]
    OperationRequested,
    #[strum(serialize = "operation.awaiting-approval")]
    OperationAwaitingApproval,
    #[strum(serialize = "operation.approved")]
    OperationApproved,
    #[strum(serialize = "operation.replanned")]
    OperationReplanned,
    #[strum(serialize = "operation.started")]
    OperationStarted,
    #[strum(serialize = "operation.progressed")]
    OperationProgressed,
    #[strum(serialize = "operation.succeeded")]
    OperationSucceeded,
    #[strum(serialize = "operation.failed")]
    OperationFailed,
    #[strum(serialize = "operation.rejected")]
    OperationRejected,
    #[strum(serialize = "operation.cancelled")]
    OperationCancelled,
    #[strum(serialize = "tenant.removed")]
    TenantRemoved,
    #[strum(serialize = "tenant.stray")]
    TenantStray,
    #[strum(serialize = "drift.detected")]
    DriftDetected,
    #[strum(serialize = "drift.resolved")]
    DriftResolved,
    #[strum(serialize = "drift.repair-suspended")]
    DriftRepairSuspended,
    #[strum(serialize = "pool.short")]
    PoolShort,
    #[strum(serialize = "pool.recovered")]
    PoolRecovered,
    #[strum(serialize = "pool.overbooked")]
    PoolOverbooked,
    #[strum(serialize = "webhook.created")]
    WebhookCreated,
    #[strum(serialize = "webhook.changed")]
    WebhookChanged,
    #[strum(serialize = "webhook.rotated")]
    WebhookRotated,
    #[strum(serialize = "webhook.replayed")]
    WebhookReplayed,
    #[strum(serialize = "webhook.disabled")]
    WebhookDisabled,
    #[strum(serialize = "webhook.deleted")]
    WebhookDeleted,
}
