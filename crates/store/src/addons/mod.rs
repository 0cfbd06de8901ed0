//! What add-ons and the `opentofu` engine keep.

mod inspections;
mod runs;
mod states;

pub use inspections::Inspection;
pub use states::States;
