//! Kubernetes objects, their labels, and label selectors.

pub mod labels;
mod object;
mod selector;

pub use self::object::*;
pub use self::selector::*;
