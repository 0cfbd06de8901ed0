//! The OpenAPI document, generated from the routes, and the documents that are derived from it.

mod derived;
mod downgrade;
mod generate;
mod merge;
mod operations;
mod request;
mod schemas;
mod walk;

pub use self::derived::{DERIVED, Derived};
pub use self::generate::document;
