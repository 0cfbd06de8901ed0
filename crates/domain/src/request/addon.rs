//! An add-on as a request asks for it.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use serde_with::skip_serializing_none;
use utoipa::ToSchema;

use crate::AddonName;

/// An entry of the platform's catalogue, for one namespace.
#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct AddonSpec {
    /// Also the name of the Secret that gets a module's outputs.
    pub name: AddonName,
    /// The entry's name.
    #[serde(rename = "type")]
    pub entry: AddonName,
    /// The values, which must match the entry's JSON Schema. Everyone who sees the tenant can read them.
    #[schema(value_type = Option<Object>)]
    pub values: Option<Map<String, Value>>,
}
