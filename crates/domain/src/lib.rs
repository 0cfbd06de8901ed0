//! The validated types that Tenantry's crates share. Nothing here does I/O.

mod addons;
mod api;
mod capacity;
pub mod config;
mod events;
mod kubernetes;
mod operation;
mod request;
mod tenant;
pub mod tickets;
mod validation;
mod values;

pub use self::addons::*;
pub use self::api::*;
pub use self::capacity::*;
pub use self::events::*;
pub use self::kubernetes::*;
pub use self::operation::*;
pub use self::request::*;
pub use self::tenant::*;
pub use self::validation::*;
pub use self::values::*;
