//! What add-ons and the `opentofu` engine keep.

mod runs;
mod states;

pub use states::States;
