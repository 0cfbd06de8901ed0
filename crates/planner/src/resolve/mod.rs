//! Resolves a request into a target: looks up what it names, fills in defaults, and validates it.

mod addons;
pub mod inputs;
pub mod namespace;
pub mod resolver;
pub mod sizing;
