//! Decides which changes need an approval.

mod rules;

pub use self::rules::ApprovalRules;
