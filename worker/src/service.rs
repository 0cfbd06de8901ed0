//! A worker's loops, and the order in which they stop.

use std::sync::Arc;
use std::time::Duration;

use store::tasks::Queue;
use telemetry::supervise;
use tokio::task::JoinHandle;
use tokio_util::sync::CancellationToken;

use crate::gauges;
use crate::runtime::{consume, dispatch};
use crate::worker::Worker;

/// How long a worker that is stopping lets `tofu` go on.
const LAST_CHANCE: Duration = Duration::from_secs(10);

impl Worker {
    /// Works until `stop`, lets the runs that have begun finish, and then hands its other tasks over.
    pub async fn run(self, stop: CancellationToken) {
        let (worker, drained) = (Arc::new(self), CancellationToken::new());
        let operations = spawn_consumer("operations", &worker, Queue::Operations, &stop);
        let background = spawn_consumer("background", &worker, Queue::Background, &drained);
        let others = async {
            let interrupt = async {
                stop.cancelled().await;
                tokio::time::sleep(LAST_CHANCE).await;
                worker.interrupt.cancel();
            };
            let dispatcher = supervise("dispatcher", || dispatch(&worker));
            tokio::join!(dispatcher, supervise("gauges", || gauges::measure(&worker)), interrupt)
        };
        tokio::select! { _ = operations => {}, _ = others => {} }
        drained.cancel();
        if let Err(error) = background.await {
            tracing::warn!(%error, "the background tasks' leases are left to run out");
        }
    }
}

/// apalis fetches whenever its future is polled, so a consumer must share its Tokio task with nothing else.
fn spawn_consumer(name: &'static str, worker: &Arc<Worker>, queue: Queue, stop: &CancellationToken) -> JoinHandle<()> {
    let (worker, stop) = (worker.clone(), stop.clone());
    tokio::spawn(async move { supervise(name, || consume(&worker, queue, &stop)).await })
}
