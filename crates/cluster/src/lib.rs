//! All talk with Kubernetes.

mod addons;
mod bootstrap;
mod call;
mod check;
mod connect;
pub mod grants;
pub mod manifests;
mod objects;
mod watch;

use std::sync::Arc;

use tokio::sync::Mutex;

pub use addons::{Custom, OutputSecret};
pub use call::{CALL_TIMEOUT, Error};
pub use check::{Grade, Remark};
pub use connect::{ConnectError, Credentials};
pub use objects::Collection;
pub use watch::Seen;

/// The way to one API server. Clones share its connections.
#[derive(Clone)]
pub struct Cluster {
    config: Arc<kube::Config>,
    /// Made at the first call, and again once the server has refused its credentials.
    client: Arc<Mutex<Option<kube::Client>>>,
}
