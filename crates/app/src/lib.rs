//! Tenantry's use cases, a module for each. They are the only way to the store for the API.
//!
//! One that changes a tenant locks it, gives its state and a command to `lifecycle`, and stores the effects in one
//! transaction. `transition.rs` does that for all of them.

mod addons;
mod app;
mod decisions;
mod drift;
mod error;
mod maintenance;
mod offboard;
mod planning;
mod policies;
mod reads;
mod runs;
mod submit;
pub mod tickets;
mod transition;
mod upgrade;
mod webhooks;

pub use app::{App, StartError};
pub use error::{Error, Result};
pub use planning::check_addon_protection;
pub use policies::{PolicyError, check_policy};
pub use reads::{DraftQuery, export};
pub use runs::Run;
pub use store::{EventFilter, Grouping, OperationFilter, TenantFilter};
pub use submit::{ChangeRequest, NamespaceRef, SubmitOptions};
pub use upgrade::migrate;
