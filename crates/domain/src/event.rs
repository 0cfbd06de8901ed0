use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;
use uuid::Uuid;

use crate::{TenantName, Timestamp};

/// An entry of the audit trail.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Event {
    /// Also the cursor that leads to the events after this one.
    pub id: String,
    /// Such as `operation.succeeded` or `drift.detected`.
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
