//! The errors of calls to a ticket system.

use std::path::PathBuf;
use std::time::Duration;

use reqwest::StatusCode;

pub type Result<T> = std::result::Result<T, Error>;

/// The most entries that are read of any list.
const MOST: usize = 10_000;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("can't read {}: {}", .0.display(), .1)]
    Secret(PathBuf, std::io::Error),
    #[error("the ticket system can't be reached: {0}")]
    Unreachable(String),
    #[error("the ticket system answered {call} with {status}: {detail}")]
    Status { call: String, status: StatusCode, detail: String, retry_after: Option<Duration> },
    #[error("the ticket system's answer can't be read: {0}")]
    Unreadable(String),
    #[error("the ticket can't be moved to `{0}`: {1}")]
    Unmoved(String, String),
}

impl Error {
    /// How long the ticket system asked Tenantry to wait before the next call.
    pub fn retry_after(&self) -> Option<Duration> {
        if let Self::Status { retry_after, .. } = self { *retry_after } else { None }
    }

    pub fn is_not_found(&self) -> bool {
        matches!(self, Self::Status { status: StatusCode::NOT_FOUND, .. })
    }

    /// Whether the workflow doesn't allow a move, so that trying again wouldn't help.
    pub fn forbids_move(&self) -> bool {
        match self {
            Self::Status { status, .. } => [400, 403, 422].contains(&status.as_u16()),
            other => matches!(other, Self::Unmoved(..)),
        }
    }
}

impl From<reqwest::Error> for Error {
    fn from(error: reqwest::Error) -> Self {
        let error = error.without_url();
        let causes = std::iter::successors(Some(&error as &dyn std::error::Error), |error| error.source());
        Self::Unreachable(causes.map(ToString::to_string).collect::<Vec<_>>().join(": "))
    }
}

pub(super) fn within_limit<T>(all: &[T]) -> Result<()> {
    if all.len() <= MOST { Ok(()) } else { Err(Error::Unreadable(format!("a list is past the limit of {MOST}"))) }
}

/// Returns a required field of a response, or an error that names it.
pub(super) fn needed<T>(what: &str, found: Option<T>) -> Result<T> {
    found.ok_or_else(|| Error::Unreadable(format!("it lacks {what}; check that Tenantry's account may read that")))
}
