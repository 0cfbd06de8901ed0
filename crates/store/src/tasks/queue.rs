//! apalis's queues. The trigger `take_turn` gives each job its place.

use std::pin::Pin;
use std::task::{Context, Poll};
use std::time::Duration;

use apalis::prelude::{BackendExt, PollSnapshot, PollStrategy, PollWith, TaskBuilder};
use apalis_postgres::{Config, PostgresStorage, Pubsub};
use futures::{FutureExt, StreamExt};
use sqlx::postgres::PgConnection;
use strum::VariantArray;
use tokio::sync::mpsc;
use tokio::time::{Instant, Sleep, sleep};

use super::task::{Queue, Task};
use crate::database::{Result, Store};

pub(crate) async fn push(db: &mut PgConnection, tasks: &[Task]) -> Result<()> {
    // apalis wakes no worker for a job that is due after its transaction began, so jobs are dated back.
    let due = chrono::Utc::now().timestamp().unsigned_abs() - 60;
    let job = |task: &Task| {
        TaskBuilder::new(serde_json::json!(task).to_string().into_bytes()).run_at_timestamp(due).max_attempts(1).build()
    };
    for queue in Queue::VARIANTS {
        let jobs: Vec<_> = tasks.iter().filter(|task| task.kind.queue() == *queue).map(job).collect();
        if !jobs.is_empty() {
            apalis_postgres::queries::push_tasks(&mut *db, queue.into(), jobs).await?;
        }
    }
    Ok(())
}

/// apalis forgets a notification that comes while it is fetching. So it is woken again soon after each, and then more
/// and more seldom.
pub struct Wakes {
    notifications: mpsc::Receiver<()>,
    pause: Duration,
    timer: Pin<Box<Sleep>>,
}

impl Wakes {
    const SOON: Duration = Duration::from_millis(8);
    const SELDOM: Duration = Duration::from_secs(2);

    /// Whatever wakes a consumer makes it fetch, so a task of its own sorts out the other queue's notifications.
    fn new(mut jobs: Pubsub) -> Self {
        let (sender, notifications) = mpsc::channel(1);
        tokio::spawn(async move {
            while tokio::select! { job = jobs.next() => job.is_some(), () = sender.closed() => false } {
                // One that is waiting already will do.
                let _ = sender.try_send(());
            }
        });
        Self { notifications, pause: Self::SOON, timer: Box::pin(sleep(Self::SOON)) }
    }

    fn after(&mut self, pause: Duration) {
        self.pause = pause;
        self.timer.as_mut().reset(Instant::now() + pause);
    }
}

impl PollStrategy for Wakes {
    fn poll_drive(&mut self, context: &mut Context<'_>, _: &PollSnapshot) -> Poll<Option<()>> {
        while let Poll::Ready(Some(())) = self.notifications.poll_recv(context) {
            self.after(Self::SOON);
        }
        while self.timer.poll_unpin(context).is_ready() {
            self.after(Self::SELDOM.min(self.pause * 4));
        }
        Poll::Pending
    }
}

impl Store {
    /// Jobs are fetched one at a time, because a worker with jobs in its buffer sends no heartbeat.
    pub fn queue(&self, queue: Queue) -> PollWith<PostgresStorage<Task>, Wakes> {
        let config = Config::default()
            .queue(<&str>::from(queue))
            .batch_size(1)
            .heartbeat_interval(Duration::from_secs(1))
            .missed_heartbeats(3);
        let wakes = Wakes::new(Pubsub::new(self.pool.clone(), <&str>::from(queue).into()));
        PostgresStorage::new(&self.pool).with_config(config.lock_tasks(false)).poll_with_strategy(wakes)
    }

    pub async fn has_heartbeat(&self, consumer: &str, within: Duration) -> Result<bool> {
        let beat = sqlx::query!(
            "SELECT FROM apalis.workers WHERE id = $1 AND last_seen > now() - make_interval(secs => $2)",
            consumer,
            within.as_secs_f64()
        );
        Ok(beat.execute(&self.pool).await?.rows_affected() > 0)
    }

    /// Removes finished jobs, workers long gone, deliveries untouched for 30 days, and idempotency keys that are over a day old.
    pub async fn prune(&self) -> Result<()> {
        sqlx::query!(
            "WITH jobs AS (DELETE FROM apalis.jobs WHERE status IN ('Done', 'Failed', 'Killed')),
            log AS (DELETE FROM deliveries WHERE due_at < now() - interval '30 days'),
            workers AS (
                DELETE FROM apalis.workers w
                WHERE last_seen < now() - interval '1 hour' AND NOT EXISTS (SELECT FROM apalis.jobs WHERE lock_by = w.id)
            )
            DELETE FROM idempotency_keys WHERE created_at < now() - interval '1 day'"
        )
        .execute(&self.pool)
        .await?;
        Ok(())
    }
}
