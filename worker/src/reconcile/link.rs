use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use cluster::Cluster;
use store::FairQueue;
use tokio::sync::{Semaphore, SemaphorePermit};

/// The way to one cluster.
pub struct Link {
    pub cluster: Cluster,
    /// Where its MachineDeployments are.
    pub management: Cluster,
    permits: Semaphore,
    /// Tenants take turns at the permits, however many calls each has.
    tenants: FairQueue<String>,
    /// Set from a call that timed out until the cluster answers again. Calls then fail at once.
    is_silent: Arc<AtomicBool>,
}

impl Link {
    pub fn new(cluster: Cluster, management: Cluster, concurrency: usize) -> Self {
        let (permits, tenants) = (Semaphore::new(concurrency), FairQueue::default());
        Self { cluster, management, permits, tenants, is_silent: Arc::default() }
    }

    /// Waits for the right to make one call. There is none while the cluster is silent.
    pub async fn permit(&self, tenant: &str) -> Option<SemaphorePermit<'_>> {
        let permit = self.tenants.take_turn(tenant.into(), self.permits.acquire()).await;
        permit.ok().filter(|_| !self.is_silent.load(Relaxed))
    }

    /// Waiting for an answer is spawned, once for each cluster, so that it doesn't end with any run.
    pub fn fall_silent(&self) {
        if !self.is_silent.swap(true, Relaxed) {
            let (cluster, is_silent) = (self.cluster.clone(), self.is_silent.clone());
            tokio::spawn(async move {
                while cluster.is_silent().await {}
                is_silent.store(false, Relaxed);
            });
        }
    }
}
