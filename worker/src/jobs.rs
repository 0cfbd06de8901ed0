use std::sync::Arc;
use std::time::Duration;

use apalis::prelude::*;
use store::Queue;
use tokio::sync::RwLock;
use tokio_util::sync::CancellationToken;
use uuid::Uuid;

use crate::{Worker, run};

/// A run that takes longer gives up its place, so that a slow cluster can't fill them all. Its calls stay bounded.
const SLOT: Duration = Duration::from_secs(1);

pub async fn consume(worker: Arc<Worker>, stop: CancellationToken) {
    serve(worker, Queue::Operations, stop, run::run).await;
}

/// Runs a queue's jobs until `stop`, and then waits for those that have begun.
///
/// apalis stops at a database error, and strands the jobs of a worker that comes back under its old name. So it is
/// started again, each time under a new one.
pub async fn serve<Run: Future<Output = ()> + Send + 'static>(
    worker: Arc<Worker>,
    queue: Queue,
    stop: CancellationToken,
    run: impl Fn(Arc<Worker>, Uuid) -> Run + Clone + Send + Sync + 'static,
) {
    // apalis misses some wake-ups; this bounds what that costs.
    let poll = Duration::from_millis(if matches!(queue, Queue::Operations) { 50 } else { 500 });
    let running = Arc::new(RwLock::new(()));
    while !stop.is_cancelled() {
        let jobs = worker.intake.store.queue(queue).with_pubsub().poll_with_interval(poll);
        let (runner, running, run) = (worker.clone(), running.clone(), run.clone());
        // A run is a task of its own, so that it goes on when apalis stops, and can use another core.
        let handle = move |id: Uuid| {
            let (job, running) = (run(runner.clone(), id), running.clone());
            let task = tokio::spawn(async move {
                let _running = running.read().await;
                job.await;
            });
            async move { tokio::time::timeout(SLOT, task).await.unwrap_or(Ok(())) }
        };
        let consumer = WorkerBuilder::new(format!("worker-{}", Uuid::new_v4()))
            .backend(jobs)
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
