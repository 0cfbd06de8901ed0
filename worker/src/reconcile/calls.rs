//! Calls to the clusters: bounded in number, and made only while the task's lease outlasts them.

use std::time::Duration;

use cluster::{CALL_TIMEOUT, Cluster};
use domain::{ClusterName, config};
use store::tasks::TaskKind;

use super::error::ReconcileError;
use crate::runtime::HeldLease;
use crate::worker::Worker;

const LONGEST_THROTTLE: Duration = Duration::from_secs(3);

const _: () = assert!(
    HeldLease::FRESH.as_secs() + CALL_TIMEOUT.as_secs() < TaskKind::Operations.lease_duration().as_secs(),
    "a call that starts under a fresh lease ends before that runs out"
);

pub struct Calls<'a> {
    pub worker: &'a Worker,
    pub lease: &'a HeldLease,
}

impl<'a> Calls<'a> {
    pub fn new(worker: &'a Worker, lease: &'a HeldLease) -> Self {
        Self { worker, lease }
    }

    /// Waits out a short 429 in place, keeping its permit, so that the whole worker slows down.
    pub async fn call<T, F>(&self, name: &ClusterName, call: impl Fn(&'a Cluster) -> F) -> Result<T, ReconcileError>
    where
        F: Future<Output = Result<T, cluster::Error>>,
    {
        let link = self.worker.clusters.get(name).ok_or_else(|| ReconcileError::Unknown(name.clone()))?;
        let permit = link.permit(&self.lease.task.key).await;
        let _permit = permit.ok_or_else(|| ReconcileError::Cluster(name.clone(), cluster::Error::Silent))?;
        let mut patience = 3;
        loop {
            self.lease.ensure_fresh().await?;
            let result = call(&link.cluster).await;
            if matches!(result, Err(cluster::Error::Silent)) {
                link.fall_silent();
            }
            match result {
                Err(cluster::Error::Throttled { retry_after }) if patience > 0 && retry_after < LONGEST_THROTTLE => {
                    patience -= 1;
                    tokio::time::sleep(retry_after).await;
                }
                result => return result.map_err(|error| ReconcileError::Cluster(name.clone(), error)),
            }
        }
    }

    pub fn settings(&self, name: &ClusterName) -> Result<&'a config::Cluster, ReconcileError> {
        self.worker.app.config.clusters.get(name).ok_or_else(|| ReconcileError::Unknown(name.clone()))
    }
}
