use serde::{Deserialize, Serialize};
use strum::Display;
use utoipa::ToSchema;

use crate::{Fault, Faults, NodesNeeded, PoolKey, Shortfall};

/// A refusal, as RFC 9457 describes it.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema, thiserror::Error)]
#[serde(rename_all = "camelCase")]
#[error("{detail}")]
pub struct Problem {
    /// The HTTP status.
    pub status: u16,
    pub code: Code,
    /// A message for people. Its wording may change.
    pub detail: String,
    /// An entry for each invalid field.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub errors: Vec<Fault>,
    /// Each resource of which a pool has too little.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub shortfalls: Vec<Shortfall>,
    /// The pools that have room for what didn't fit.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fits_in: Option<Vec<PoolKey>>,
    /// The nodes needed in each pool that falls short and that more nodes would help.
    #[serde(default, skip_serializing_if = "<[_]>::is_empty")]
    #[schema(value_type = Vec<NodesNeeded>)]
    pub nodes_needed: Box<[NodesNeeded]>,
}

/// The kind of a refusal, for programs.
#[derive(Clone, Copy, Debug, Display, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Code {
    Malformed,
    Unauthenticated,
    Forbidden,
    NotFound,
    MethodNotAllowed,
    CapacityExceeded,
    AlreadyExists,
    DeletionProtected,
    StalePlan,
    /// The tenant or the operation isn't in a state that allows this.
    Conflict,
    PreconditionFailed,
    TooLarge,
    RateLimited,
    Invalid,
    PolicyDenied,
    Internal,
    Unavailable,
}

impl Problem {
    pub fn new(code: Code, detail: impl Into<String>) -> Self {
        let status = match code {
            Code::Malformed => 400,
            Code::Unauthenticated => 401,
            Code::Forbidden => 403,
            Code::NotFound => 404,
            Code::MethodNotAllowed => 405,
            Code::CapacityExceeded
            | Code::AlreadyExists
            | Code::DeletionProtected
            | Code::StalePlan
            | Code::Conflict => 409,
            Code::PreconditionFailed => 412,
            Code::TooLarge => 413,
            Code::Invalid | Code::PolicyDenied => 422,
            Code::RateLimited => 429,
            Code::Internal => 500,
            Code::Unavailable => 503,
        };
        Self {
            status,
            code,
            detail: detail.into(),
            errors: Vec::new(),
            shortfalls: Vec::new(),
            fits_in: None,
            nodes_needed: Box::default(),
        }
    }

    pub fn not_found(what: &str, name: impl ToString) -> Self {
        Self::new(Code::NotFound, format!("There is no {what} {}.", crate::quoted(&name.to_string())))
    }

    pub fn with_errors(self, errors: Vec<Fault>) -> Self {
        Self { errors, ..self }
    }
}

impl From<Faults> for Problem {
    fn from(faults: Faults) -> Self {
        let errors = faults.into_vec();
        let detail = match &errors[..] {
            [only] => format!("The request has a fault: {only}"),
            all => format!("The request has {} faults.", all.len()),
        };
        Self::new(Code::Invalid, detail).with_errors(errors)
    }
}
