//! The handle through which a cluster is called.

use std::sync::Arc;

use tokio::sync::Mutex;

/// A handle to one API server. Clones share its connections.
#[derive(Clone)]
pub struct Cluster {
    pub(crate) config: Arc<kube::Config>,
    /// The client is created at the first call, and again once the server has refused its credentials.
    pub(crate) client: Arc<Mutex<Option<kube::Client>>>,
}
