//! Points in time and durations.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

pub type Timestamp = chrono::DateTime<chrono::Utc>;

/// A length of time, such as `90s`, `3m` or `7d`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[schema(value_type = String, examples("3m"))]
pub struct Period(#[serde(with = "humantime_serde")] pub Duration);
