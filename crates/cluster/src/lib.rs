//! All communication with Kubernetes.

mod addons;
mod bootstrap;
mod call;
mod check;
mod connect;
pub mod grants;
mod handle;
pub mod manifests;
mod objects;
mod rbac;
mod watch;

pub use addons::{Custom, OutputSecret};
pub use call::{CALL_TIMEOUT, Error};
pub use check::{Grade, Remark};
pub use connect::{ConnectError, Credentials};
pub use handle::Cluster;
pub use objects::Collection;
pub use watch::Seen;
