use std::sync::Arc;
use std::time::Duration;

use apalis::prelude::*;
use tokio::sync::RwLock;
use tokio_util::sync::CancellationToken;
use uuid::Uuid;

use crate::{Worker, run};

/// apalis misses some wake-ups; this bounds what that costs.
const POLL: Duration = Duration::from_millis(50);

/// A run that takes longer gives up its place, so that a slow cluster can't fill them all. Its calls stay bounded.
const SLOT: Duration = Duration::from_secs(1);

/// apalis stops at a database error, and strands the jobs of a worker that comes back under its old name. So it is
/// started again, each time under a new one.
pub async fn consume(worker: Arc<Worker>, stop: CancellationToken) {
    let running = Arc::new(RwLock::new(()));
    while !stop.is_cancelled() {
        let queue = worker.intake.store.queue().with_pubsub().poll_with_interval(POLL);
        let (runner, running) = (worker.clone(), running.clone());
        // A run is a task of its own, so that it goes on when apalis stops, and can use another core.
        let handle = move |operation: Uuid| {
            let (runner, running) = (runner.clone(), running.clone());
            let task = tokio::spawn(async move {
                let _running = running.read().await;
                run::run(runner, operation).await;
            });
            async move { tokio::time::timeout(SLOT, task).await.unwrap_or(Ok(())).map_err(BoxDynError::from) }
        };
        let consumer = WorkerBuilder::new(format!("worker-{}", Uuid::new_v4()))
            .backend(queue)
            .concurrency(worker.intake.config.worker.concurrency)
            .build(handle);
        let stopped = stop.clone();
        let signal = async move {
            stopped.cancelled().await;
            Ok::<_, WorkerError>(())
        };
        if let Err(error) = consumer.run_until(signal).await {
            tracing::warn!(%error, "the queue failed, and is being reopened");
            tokio::time::sleep(Duration::from_secs(1)).await;
        }
    }
    drop(running.write().await);
}
