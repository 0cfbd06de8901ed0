//! Checks what the cluster reports against what was delivered, or would be.

pub mod addons;
mod checks;
pub mod enforcement;
pub mod probes;

pub use self::checks::*;
