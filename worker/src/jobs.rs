use std::sync::Arc;
use std::time::Duration;

use apalis::prelude::*;
use tokio_util::sync::CancellationToken;
use uuid::Uuid;

use crate::{Worker, execution};

/// apalis misses some wake-ups; this bounds what that costs.
const POLL: Duration = Duration::from_millis(50);

/// apalis stops at a database error, and strands the jobs of a worker that comes back under its old name. So it is
/// started again, each time under a new one.
pub async fn consume(worker: Arc<Worker>, stop: CancellationToken) {
    while !stop.is_cancelled() {
        let queue = worker.intake.store.queue().with_pubsub().poll_with_interval(POLL);
        let runner = worker.clone();
        // A run is a task of its own, so that it goes on when apalis stops, and can use another core.
        let handle = move |operation: Uuid| {
            let run = tokio::spawn(execution::run(runner.clone(), operation));
            async move { run.await.map_err(BoxDynError::from) }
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
}
