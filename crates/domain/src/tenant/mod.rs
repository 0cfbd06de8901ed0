//! A tenant's status, desired state, inventory and drift.

mod drift;
mod handover;
mod inventory;
mod status;
mod target;

pub use self::drift::*;
pub use self::handover::*;
pub use self::inventory::*;
pub use self::status::*;
pub use self::target::*;
