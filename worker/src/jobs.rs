use std::sync::Arc;
use std::time::Duration;

use apalis::prelude::*;
use store::{Queue, Store, in_time};
use tokio::sync::{RwLock, Semaphore, oneshot};
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;
use uuid::Uuid;

use crate::{Worker, run};

/// A run that takes longer gives up its place, so that a slow cluster can't fill them all. Its calls stay bounded.
const SLOT: Duration = Duration::from_secs(3);
/// For each place, how many operations may go on without one. The rest stay in the queue, where turns are fair.
const OVERTIME: usize = 4;
/// A consumer that has sent no heartbeat for this long is stuck on a dead connection.
const STUCK: Duration = Duration::from_secs(15);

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
    let (store, places) = (&worker.intake.store, worker.intake.config.worker.concurrency);
    let overtime = match queue {
        Queue::Operations => places * OVERTIME,
        Queue::Deliveries => Semaphore::MAX_PERMITS,
    };
    let runs = Arc::new(Runs { running: RwLock::new(()), overtime: Semaphore::new(overtime) });
    while !stop.is_cancelled() {
        let (name, runner, runs, run) =
            (format!("worker-{}", Uuid::new_v4()), worker.clone(), runs.clone(), run.clone());
        let consumer = WorkerBuilder::new(name.clone())
            .backend(store.queue(queue))
            .concurrency(places)
            .build(move |id: Uuid| runs.clone().start(run(runner.clone(), id)));
        let stopped = stop.clone();
        let signal = async move {
            stopped.cancelled().await;
            Ok::<_, WorkerError>(())
        };
        let error = tokio::select! {
            result = consumer.run_until(signal) => result.err().map(|error| error.to_string()),
            () = stuck(store, &name) => Some("no heartbeat".into()),
        };
        if let Some(error) = error {
            tracing::warn!(error, "the queue failed, and is being reopened");
            sleep(Duration::from_secs(1)).await;
        }
    }
    drop(runs.running.write().await);
}

struct Runs {
    running: RwLock<()>,
    overtime: Semaphore,
}

impl Runs {
    /// Ends when the run's place is free. The run is a task of its own, so that it goes on when apalis stops, and can
    /// use another core.
    async fn start(self: Arc<Self>, run: impl Future<Output = ()> + Send + 'static) {
        let (place, freed) = oneshot::channel::<()>();
        tokio::spawn(async move {
            let _running = self.running.read().await;
            let overtime = async {
                sleep(SLOT).await;
                let _permit = self.overtime.acquire().await;
                drop(place);
                std::future::pending().await
            };
            tokio::select! { () = run => {}, () = overtime => {} }
        });
        // Nothing is ever sent: the place is given up by dropping it.
        let _ = freed.await;
    }
}

async fn stuck(store: &Store, consumer: &str) {
    loop {
        sleep(STUCK).await;
        if !in_time(store.has_heartbeat(consumer, STUCK)).await.unwrap_or(false) {
            return;
        }
    }
}
