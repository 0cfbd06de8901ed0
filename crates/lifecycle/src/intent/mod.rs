//! What an operation was asked to do, in a form that can be applied to any spec.

mod difference;
mod edit;
mod kinds;

pub use edit::{Edit, NamespaceKey};
pub use kinds::Intent;
