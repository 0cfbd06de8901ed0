//! Takes jobs from apalis, a bounded number at a time.

use std::sync::Arc;
use std::time::Duration;

use apalis::prelude::{WorkerBuilder, WorkerBuilderExt, WorkerError};
use store::tasks::{Queue, Task};
use store::{Store, in_time};
use tokio::sync::{Semaphore, oneshot};
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;
use uuid::Uuid;

use super::runner::run_job;
use crate::worker::Worker;

/// A consumer that has sent no heartbeat for this long is stuck on a dead connection.
const STUCK: Duration = Duration::from_secs(15);

/// A task takes one of a few places. If it takes long, it moves to one of a larger number of seats for slow tasks, so
/// that a slow cluster or receiver can't fill the places. The rest stay in the queue, where turns are fair.
struct Places {
    count: usize,
    slow_after: Duration,
    slow: Semaphore,
    running: TaskTracker,
}

impl Places {
    fn new(worker: &Worker, queue: Queue) -> Self {
        let concurrency = worker.app.config.worker.concurrency;
        let (count, slow_after, slow) = match queue {
            Queue::Operations => (concurrency, Duration::from_secs(3), concurrency * 4),
            Queue::Background => (4, Duration::from_millis(100), 256 + worker.clusters.len()),
        };
        Self { count, slow_after, slow: Semaphore::new(slow), running: TaskTracker::new() }
    }

    /// Ends when the run's place is free. The run is spawned, so that it goes on when apalis stops, and can use another
    /// core.
    async fn start(self: Arc<Self>, run: impl Future<Output = ()> + Send + 'static) {
        let (place, freed) = oneshot::channel::<()>();
        let places = self.clone();
        self.running.spawn(async move {
            let move_on = async {
                sleep(places.slow_after).await;
                let _seat = places.slow.acquire().await;
                drop(place);
                std::future::pending().await
            };
            tokio::select! { () = run => {}, () = move_on => {} }
        });
        // Nothing is ever sent: the place is given up by dropping it.
        freed.await.unwrap_or_default();
    }
}

/// Runs a queue's jobs until `stop`, and then waits for those that have begun.
///
/// apalis stops at a database error, and strands the jobs of a worker that comes back under its old name. So it is
/// started again, each time under a new one.
pub async fn consume(worker: &Arc<Worker>, queue: Queue, stop: &CancellationToken) {
    let places = Arc::new(Places::new(worker, queue));
    while !stop.is_cancelled() {
        let name = format!("worker-{}", Uuid::new_v4());
        let handler = {
            let (worker, places, stop) = (worker.clone(), places.clone(), stop.clone());
            move |task: Task| places.clone().start(run_job(worker.clone(), task, stop.clone()))
        };
        let consumer = WorkerBuilder::new(name.clone())
            .backend(worker.store.queue(queue))
            .concurrency(places.count)
            .build(handler);
        let stopped = stop.clone();
        let signal = async move {
            stopped.cancelled().await;
            Ok::<_, WorkerError>(())
        };
        let error = tokio::select! {
            result = consumer.run_until(signal) => result.err().map(|error| error.to_string()),
            cause = stuck(&worker.store, &name) => Some(cause),
        };
        if let Some(error) = error {
            tracing::warn!(error, "the queue failed, and is being reopened");
            sleep(Duration::from_secs(1)).await;
        }
    }
    places.running.close();
    places.running.wait().await;
}

async fn stuck(store: &Store, consumer: &str) -> String {
    loop {
        sleep(STUCK).await;
        match in_time(store.has_heartbeat(consumer, STUCK)).await {
            Ok(true) => {}
            Ok(false) => return "no heartbeat".into(),
            Err(error) => return error.to_string(),
        }
    }
}
