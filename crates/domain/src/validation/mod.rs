//! Parses documents and collects their validation errors.

pub mod document;
mod fault;
pub mod schema;

pub use self::fault::*;
