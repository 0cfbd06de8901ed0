//! The one way in: every change to a tenant becomes an operation here.

mod accept;
mod interpret;
mod request;

pub(crate) use accept::Origin;
pub use request::{ChangeRequest, NamespaceRef, SubmitOptions};
