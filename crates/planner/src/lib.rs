//! Resolves and renders requests, compares objects, and decides which plans need an approval. Nothing here does I/O.

pub mod approval;
pub mod capacity;
mod diff;
pub mod export;
pub mod import;
mod render;
mod resolve;
pub mod verify;

pub use diff::observed::ObservedState;
pub use diff::opentofu::Declared;
pub use diff::plan::{Obstacle, PlanMode, Planned, digest, digest_with_reasons};
pub use diff::revocation::Revocation;
pub use diff::steps::{Step, Wave, Write};
pub use render::access::{identities, is_vacant, with_members};
pub use resolve::inputs::{Platform, peers};
pub use resolve::resolver::{Past, resolve};
