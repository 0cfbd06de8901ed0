//! Makes a job for each task that is due. Every worker does so, and a job too many does no harm.

use std::time::Duration;

use store::in_time;
use store::tasks::{Task, TaskKind};
use strum::VariantArray;
use tokio::time::{Instant, sleep};

use crate::worker::Worker;

const PAUSE: Duration = Duration::from_millis(250);
/// How often the standing tasks are made sure of.
const STANDING_EVERY: Duration = Duration::from_secs(2);

pub async fn dispatch(worker: &Worker) {
    let store = &worker.store;
    let limits: Vec<_> = TaskKind::VARIANTS.iter().map(|kind| (*kind, limit(worker, *kind))).collect();
    let (standing, mut ensured) = (standing_tasks(worker), None::<Instant>);
    loop {
        let round = async {
            if ensured.is_none_or(|time| time.elapsed() > STANDING_EVERY) {
                store.notice_restore().await?;
                store.ensure_tasks(&standing, ensured.is_none()).await?;
                ensured = Some(Instant::now());
            }
            if worker.webhook_sender.is_some() {
                store.schedule_deliveries().await?;
            }
            store.dispatch(&limits).await
        };
        if let Err(error) = in_time(round).await {
            tracing::warn!(%error, "the tasks that are due can't be dispatched");
        }
        sleep(PAUSE).await;
    }
}

/// How many tasks of a kind may be queued or running in the whole installation.
fn limit(worker: &Worker, kind: TaskKind) -> i32 {
    match kind {
        TaskKind::Operations | TaskKind::Observer | TaskKind::TicketPoll => 100_000,
        TaskKind::Webhook => 100,
        TaskKind::TicketSync => 4 * i32::try_from(worker.ticket_clients.len().max(1)).unwrap_or(1),
        TaskKind::WriteRecovery | TaskKind::EnforcementPreview => 4,
        TaskKind::DriftCheck => 2,
        // These take turns at `tofu` with the operations.
        TaskKind::PlanCompletion | TaskKind::AddonCheck => 2,
        TaskKind::Maintenance | TaskKind::Pruning | TaskKind::Rekeying => 1,
    }
}

/// The tasks that no request starts, and that never end.
fn standing_tasks(worker: &Worker) -> Vec<Task> {
    let mut tasks = vec![TaskKind::Maintenance.of(""), TaskKind::Pruning.of("")];
    tasks.extend(worker.webhook_sender.as_ref().map(|_| TaskKind::Rekeying.of("")));
    tasks.extend(worker.clusters.keys().map(|name| TaskKind::Observer.of(name)));
    let polled = worker.ticket_clients.iter().filter(|(_, client)| client.settings().poll.is_some());
    tasks.extend(polled.map(|(name, _)| TaskKind::TicketPoll.of(name)));
    tasks
}
