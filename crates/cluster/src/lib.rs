//! All talk with Kubernetes.

pub mod bootstrap;
mod call;
mod connect;
mod objects;
mod watch;

pub use call::{CALL_TIMEOUT, Error};
pub use connect::{ConnectError, Credentials};
pub use objects::Collection;
pub use watch::Seen;

/// A connection to one API server. Clones share it.
#[derive(Clone)]
pub struct Cluster {
    client: kube::Client,
}
