//! Runs operations, and keeps the mirror of each cluster.

mod calls;
mod chores;
mod execution;
mod jobs;
mod observer;
mod read_back;
mod rehearsal;

use std::collections::BTreeMap;
use std::sync::Arc;

use cluster::{Cluster, ConnectError, Credentials};
use domain::ClusterName;
use intake::Intake;
use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;
use uuid::Uuid;

#[derive(Debug, thiserror::Error)]
#[error("cluster {0}: {1}")]
pub struct StartError(ClusterName, ConnectError);

pub struct Worker {
    intake: Intake,
    /// Each with the permits that bound the calls in flight to it.
    clusters: BTreeMap<ClusterName, (Cluster, Semaphore)>,
}

impl Worker {
    /// Reads the credentials. The clusters needn't be up.
    pub async fn new(intake: Intake) -> Result<Self, StartError> {
        let mut clusters = BTreeMap::new();
        for (name, settings) in &intake.config.clusters {
            let credentials = Credentials::load(settings.kubeconfig.as_deref(), settings.context.as_deref()).await;
            let cluster =
                credentials.and_then(Credentials::connect).map_err(|error| StartError(name.clone(), error))?;
            clusters.insert(name.clone(), (cluster, Semaphore::new(settings.concurrency)));
        }
        Ok(Self { intake, clusters })
    }

    /// Works until `stop`, then lets the runs that have begun finish.
    pub async fn run(self, stop: CancellationToken) {
        let (worker, token) = (Arc::new(self), Uuid::new_v4());
        let mut background = tokio::task::JoinSet::new();
        for (name, (cluster, _)) in &worker.clusters {
            background.spawn(observer::observe(worker.intake.clone(), name.clone(), cluster.clone(), token));
        }
        background.spawn(chores::keep_house(worker.clone()));
        background.spawn(chores::review(worker.clone()));
        jobs::consume(worker.clone(), stop).await;
        background.shutdown().await;
        if let Err(error) = worker.intake.store.stop_observing(token).await {
            tracing::warn!(%error, "the observer's leases are left to run out");
        }
    }
}
