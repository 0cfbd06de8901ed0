//! The record of a run of OpenTofu.

use serde::{Deserialize, Serialize};
use strum::Display;
use utoipa::ToSchema;

use crate::Timestamp;

/// One plan or apply by `tofu`, for an operation.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct TofuRun {
    /// An add-on, or the tenant's objects in a cluster.
    pub subject: String,
    /// Whether it applied a plan, as opposed to making one.
    pub applies: bool,
    /// How the run ended. It is absent while the run lasts, and if its worker died.
    pub ending: Option<RunEnding>,
    /// The output of `tofu`, without secrets.
    pub log: String,
    #[schema(value_type = String, format = DateTime)]
    pub started_at: Timestamp,
}

#[derive(Clone, Copy, Debug, Display, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum RunEnding {
    Succeeded,
    Failed,
    TimedOut,
    /// The run was killed, or ended without its state being saved.
    Killed,
    /// A worker that was shutting down interrupted the run.
    Interrupted,
    /// Another run held the state's lock.
    Locked,
}
