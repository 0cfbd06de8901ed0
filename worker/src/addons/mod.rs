//! Examines add-ons, delivers them and removes them.

mod delivery;
mod module;
mod object;

pub use delivery::SavedPlans;
