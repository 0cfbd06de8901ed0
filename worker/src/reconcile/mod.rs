//! Makes the clusters hold an operation's target.

mod attempt;
mod calls;
pub mod enforcement;
mod error;
mod execution;
mod link;
mod probes;
mod read_back;
mod verification;
mod watch_cache;
mod writes;

pub use calls::Calls;
pub use error::ReconcileError;
pub use execution::{Execution, approval_rules};
pub use link::Link;
pub use verification::PATIENCE;
pub use watch_cache::WatchCache;
