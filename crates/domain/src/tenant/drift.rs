use serde::{Deserialize, Serialize};
use serde_json::Value;
use strum::Display;
use utoipa::ToSchema;

use crate::{ObjectKey, TenantName};

/// An object whose live state differs from what Tenantry wrote.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Drift {
    pub tenant: TenantName,
    #[serde(flatten)]
    pub key: ObjectKey,
    #[serde(rename = "type")]
    pub form: DriftType,
    pub fields: Vec<DriftedField>,
    /// The field manager that wrote it last, where the cluster recorded one.
    pub manager: Option<String>,
}

/// How an object has drifted.
#[derive(Clone, Copy, Debug, Display, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum DriftType {
    Changed,
    Missing,
    Unmanaged,
}

/// A field whose live value differs from what Tenantry wrote.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct DriftedField {
    pub path: String,
    /// What Tenantry wrote.
    pub before: Value,
    /// What the cluster has.
    pub after: Value,
    /// The field manager that owns the field now. A removed field has none.
    pub manager: Option<String>,
}
