//! The use cases that change nothing. Each takes the caller, and returns only what they may see.

mod drafts;
mod events;
pub mod export;
mod operations;
mod platform;
mod reports;
mod tenants;

pub use drafts::DraftQuery;
