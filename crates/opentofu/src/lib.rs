//! Runs the `tofu` program with limited concurrency, a timeout, encrypted state and redacted output.

mod error;
mod process;
mod report;
mod root;
mod runner;
mod secrets;
mod state_name;
mod workspace;

pub use error::{Error, Result};
pub use report::{Progress, Proposal};
pub use root::{Granted, Object, Root};
pub use runner::OpenTofu;
pub use state_name::StateName;
pub use workspace::Workspace;
