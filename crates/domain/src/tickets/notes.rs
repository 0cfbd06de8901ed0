//! What a ticket is told, as plain text.

use serde::{Deserialize, Serialize};
use strum::Display;
use utoipa::ToSchema;
use uuid::Uuid;

/// Where a ticket's request stands.
#[derive(Clone, Copy, Debug, Display, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Standing {
    Refused,
    AwaitingApproval,
    Running,
    Succeeded,
    Failed,
    Rejected,
    Cancelled,
}

/// A comment, and then a move to the state for `standing`.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Note {
    pub text: Option<String>,
    pub standing: Option<Standing>,
    /// The digest of the plan that the comment puts up for approval.
    pub digest: Option<String>,
    /// Ends the comment, so that it can be found. It is chosen and saved just before the first attempt.
    pub mark: Option<Uuid>,
}
