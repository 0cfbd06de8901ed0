//! Calls to the clusters: bounded in number, and made only while the operation's lease outlasts them.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use cluster::{CALL_TIMEOUT, Cluster};
use domain::{ClusterName, Failure, config};
use store::{LEASE, Lease};
use tokio::sync::{Mutex, Semaphore};
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use crate::Worker;

/// A call may start for this long after a renewal, and still end a second before the lease does.
const FRESH: Duration = LEASE.saturating_sub(CALL_TIMEOUT).saturating_sub(Duration::from_secs(1));

/// Why a run can't go on just now.
#[derive(Debug, thiserror::Error)]
pub enum ReconcileError {
    #[error("cluster {0}: {1}")]
    Cluster(ClusterName, cluster::Error),
    #[error("the cluster {0} isn't in this worker's configuration")]
    Unknown(ClusterName),
    /// The cluster has yet to do this.
    #[error("{0}")]
    Waiting(String),
    /// `tofu` went wrong, and gets another try.
    #[error("{0}")]
    Retrying(String),
    #[error("{}", .0.detail)]
    Failed(Failure),
    #[error(transparent)]
    Store(#[from] store::Error),
}

impl ReconcileError {
    /// The failure that it amounts to, if trying again won't help.
    pub fn failure(&self) -> Option<Failure> {
        match self {
            Self::Cluster(cluster, cluster::Error::Refused(cause)) => {
                Some(Failure::new("refused-by-cluster", format!("The cluster {cluster} refused: {cause}")))
            }
            Self::Failed(failure) => Some(failure.clone()),
            _ => None,
        }
    }
}

/// The way to one cluster.
pub struct Link {
    pub cluster: Cluster,
    /// Where its MachineDeployments are.
    pub management: Cluster,
    permits: Semaphore,
    /// Set from a call that timed out until the cluster answers again. Calls then fail at once.
    is_silent: Arc<AtomicBool>,
}

impl Link {
    pub fn new(cluster: Cluster, management: Cluster, concurrency: usize) -> Self {
        Self { cluster, management, permits: Semaphore::new(concurrency), is_silent: Arc::default() }
    }

    /// Waiting for an answer is a task of its own, so that it doesn't end with any run.
    fn fall_silent(&self) {
        if !self.is_silent.swap(true, Relaxed) {
            let (cluster, is_silent) = (self.cluster.clone(), self.is_silent.clone());
            tokio::spawn(async move {
                while cluster.is_silent().await {}
                is_silent.store(false, Relaxed);
            });
        }
    }
}

pub struct Calls<'a> {
    pub worker: &'a Worker,
    /// With a time at or before its last renewal.
    lease: Option<(Lease, Mutex<Instant>)>,
    /// Only the head of its line for a cluster waits for a permit, so runs take turns however many calls each has.
    lines: BTreeMap<&'a ClusterName, Mutex<()>>,
    /// Interrupts its runs of `tofu`.
    pub interrupt: CancellationToken,
}

impl<'a> Calls<'a> {
    /// Without a lease, the calls must change nothing.
    pub fn new(worker: &'a Worker, lease: Option<(Lease, Instant)>) -> Self {
        let lease = lease.map(|(lease, taken)| (lease, Mutex::new(taken)));
        let lines = worker.clusters.keys().map(|name| (name, Mutex::default())).collect();
        Self { worker, lease, lines, interrupt: worker.interrupt.child_token() }
    }

    /// Keeps the lease for as long as `work` takes. If it is lost, `tofu` is interrupted and waited for.
    pub async fn holding<T>(&self, work: impl Future<Output = T>) -> T {
        let renewing = async {
            while !matches!(self.check_lease().await, Err(store::Error::LeaseLost)) {
                tokio::time::sleep(Duration::from_secs(1)).await;
            }
            self.interrupt.cancel();
            std::future::pending().await
        };
        tokio::select! { result = work => result, never = renewing => never }
    }

    /// Waits out a short 429 in place, keeping its permit, so that the whole worker slows down.
    pub async fn call<T, F>(&self, name: &ClusterName, call: impl Fn(&'a Cluster) -> F) -> Result<T, ReconcileError>
    where
        F: Future<Output = Result<T, cluster::Error>>,
    {
        let link = self.worker.clusters.get(name).ok_or_else(|| ReconcileError::Unknown(name.clone()))?;
        let head = self.lines[name].lock().await;
        let _permit = link.permits.acquire().await;
        drop(head);
        if link.is_silent.load(Relaxed) {
            return Err(ReconcileError::Cluster(name.clone(), cluster::Error::Silent));
        }
        let mut patience = 3;
        loop {
            self.check_lease().await?;
            let result = call(&link.cluster).await;
            if matches!(result, Err(cluster::Error::Silent)) {
                link.fall_silent();
            }
            match result {
                Err(cluster::Error::Throttled { retry_after }) if patience > 0 && retry_after < FRESH => {
                    patience -= 1;
                    tokio::time::sleep(retry_after).await;
                }
                result => return result.map_err(|error| ReconcileError::Cluster(name.clone(), error)),
            }
        }
    }

    pub fn settings(&self, name: &ClusterName) -> Result<&'a config::Cluster, ReconcileError> {
        self.worker.intake.config.clusters.get(name).ok_or_else(|| ReconcileError::Unknown(name.clone()))
    }

    async fn check_lease(&self) -> Result<(), store::Error> {
        let Some((lease, renewed)) = &self.lease else { return Ok(()) };
        let mut renewed = renewed.lock().await;
        while renewed.elapsed() > FRESH {
            let asked = Instant::now();
            self.worker.intake.store.renew(*lease).await?;
            *renewed = asked;
        }
        Ok(())
    }
}
