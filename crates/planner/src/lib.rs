//! Decides everything and does nothing: renders requests, compares objects, and judges plans. There is no I/O here.

pub mod accept;
pub mod addons;
pub mod capacity;
pub mod checklist;
mod compare;
pub mod drafts;
mod drift;
pub mod engine;
pub mod export;
pub mod growth;
mod inputs;
pub mod offer;
mod plan;
pub mod probes;
pub mod rehearsal;
mod render;
mod resolve;
pub mod revocation;
pub mod rules;
mod situation;
mod sizing;
mod steps;
pub mod supply;
mod warnings;

pub use inputs::{Platform, peers};
pub use plan::{Obstacle, PlanMode, Planned, digest, digest_with_reasons};
pub use render::access::{identities, is_vacant, with_members};
pub use resolve::{Past, resolve};
pub use situation::ObservedState;
pub use steps::{Step, Wave, Write};
