//! From an operation to its plan, its reservations, and the reasons why it needs an approval or can't run at all.

mod admission;
mod checks;
mod growth;
mod observed;
mod plan;
mod reservations;
mod resolve;

pub use checks::check_addon_protection;
pub(crate) use observed::mirrored_state;
pub(crate) use reservations::update_reservations;
pub(crate) use resolve::Resolution;
