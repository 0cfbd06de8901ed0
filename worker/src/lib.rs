//! Runs operations, and keeps the mirror of each cluster.

mod addons;
mod calls;
mod chores;
mod engine;
mod execution;
mod gauges;
mod inspection;
mod jobs;
mod observer;
mod probes;
mod read_back;
mod rehearsal;
mod run;
mod runs;
mod tickets;
mod verification;
mod watch_cache;
mod webhooks;
mod writes;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use cluster::{ConnectError, Credentials};
use domain::ClusterName;
use intake::Intake;

use tokio_util::sync::CancellationToken;
use uuid::Uuid;

use crate::calls::Link;
pub use crate::runs::Tofu;
use crate::watch_cache::WatchCache;

/// How long a worker that is stopping lets `tofu` go on.
const LAST_CHANCE: std::time::Duration = std::time::Duration::from_secs(10);

#[derive(Debug, thiserror::Error)]
pub enum StartError {
    #[error("cluster {0}: {1}")]
    Cluster(ClusterName, ConnectError),
    #[error("`opentofu.database`: {0}")]
    States(#[from] store::Error),
}

pub struct Worker {
    intake: Intake,
    clusters: BTreeMap<ClusterName, Link>,
    watch_cache: WatchCache,
    tofu: Option<Tofu>,
    /// Interrupts the runs of `tofu`.
    interrupt: CancellationToken,
}

impl Worker {
    /// Reads the credentials. The clusters needn't be up.
    pub async fn new(intake: Intake) -> Result<Self, StartError> {
        let mut clusters = BTreeMap::new();
        for (name, settings) in &intake.config.clusters {
            let connect = async |kubeconfig: &Option<PathBuf>, context: &Option<String>| {
                let credentials = Credentials::load(kubeconfig.as_deref(), context.as_deref()).await;
                credentials.map(Credentials::connect).map_err(|error| StartError::Cluster(name.clone(), error))
            };
            let cluster = connect(&settings.kubeconfig, &settings.context).await?;
            let management = match settings.cluster_api.as_ref().filter(|found| found.kubeconfig.is_some()) {
                Some(found) => connect(&found.kubeconfig, &found.context).await?,
                None => cluster.clone(),
            };
            clusters.insert(name.clone(), Link::new(cluster, management, settings.concurrency));
        }
        let (tofu, watch_cache) = (Tofu::new(&intake)?, WatchCache::default());
        Ok(Self { intake, clusters, watch_cache, tofu, interrupt: CancellationToken::new() })
    }

    /// Works until `stop`, then lets the runs that have begun finish.
    pub async fn run(self, stop: CancellationToken) {
        let (worker, token) = (Arc::new(self), Uuid::new_v4());
        let mut background = tokio::task::JoinSet::new();
        for name in worker.clusters.keys() {
            background.spawn(observer::observe(worker.clone(), name.clone(), token));
        }
        background.spawn(chores::keep_house(worker.clone()));
        background.spawn(chores::review(worker.clone()));
        background.spawn(inspection::inspect(worker.clone(), true));
        background.spawn(inspection::inspect(worker.clone(), false));
        let (stopping, interrupt) = (stop.clone(), worker.interrupt.clone());
        background.spawn(async move {
            stopping.cancelled().await;
            tokio::time::sleep(LAST_CHANCE).await;
            interrupt.cancel();
        });
        background.spawn(gauges::measure(worker.clone()));
        background.spawn(tickets::follow(worker.clone()));
        background.spawn(webhooks::deliver(worker.clone()));
        jobs::consume(worker.clone(), stop).await;
        background.shutdown().await;
        if let Err(error) = worker.intake.store.stop_observing(token).await {
            tracing::warn!(%error, "the observer's leases are left to run out");
        }
    }
}
