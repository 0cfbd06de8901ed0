//! Running `tofu`, for add-ons and as a tenant's engine.

mod engine;
mod program;
mod runs;

pub use engine::{refresh_states, remove_states};
pub use program::Tofu;
pub use runs::{TofuRuns, failed};
