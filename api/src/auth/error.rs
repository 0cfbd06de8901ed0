//! The error for a token that isn't accepted.

use domain::Code;

use crate::problem::{Refusal, refusal};

pub fn unauthenticated(why: impl std::fmt::Display) -> Refusal {
    refusal(Code::Unauthenticated, format!("The token isn't accepted: {why}."))
}
