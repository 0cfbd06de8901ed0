//! apalis's queue. A job is only an id: a nudge, which may come twice. The trigger `take_turn` gives it its place.

use std::pin::Pin;
use std::task::{Context, Poll};
use std::time::Duration;

use apalis::prelude::{BackendExt, PollSnapshot, PollStrategy, PollWith, TaskBuilder};
use apalis_postgres::{Config, PostgresStorage, Pubsub};
use futures::{FutureExt, Stream, StreamExt};
use sqlx::postgres::{PgConnection, PgListener};
use tokio::sync::mpsc;
use tokio::time::{Instant, Sleep, sleep};
use uuid::Uuid;

use crate::{Result, Store, Tx};

#[derive(Clone, Copy, Debug)]
pub enum Queue {
    Operations,
    Deliveries,
}

impl Queue {
    fn name(self) -> &'static str {
        match self {
            Self::Operations => "operations",
            Self::Deliveries => "deliveries",
        }
    }

    async fn push(self, db: &mut PgConnection, ids: &[Uuid]) -> Result<()> {
        // apalis wakes no worker for a job that is due after its transaction began, so jobs are dated back.
        let due = chrono::Utc::now().timestamp().unsigned_abs() - 60;
        let job = |id: &Uuid| {
            TaskBuilder::new(format!("\"{id}\"").into_bytes()).run_at_timestamp(due).max_attempts(1).build()
        };
        Ok(apalis_postgres::queries::push_tasks(db, self.name(), ids.iter().map(job).collect()).await?)
    }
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

impl Tx {
    pub async fn enqueue(&mut self, operations: &[Uuid]) -> Result<()> {
        Queue::Operations.push(&mut self.db, operations).await
    }
}

impl Store {
    /// Jobs are fetched one at a time, because a worker with jobs in its buffer sends no heartbeat.
    pub fn queue(&self, queue: Queue) -> PollWith<PostgresStorage<Uuid>, Wakes> {
        let config = Config::default()
            .queue(queue.name())
            .batch_size(1)
            .heartbeat_interval(Duration::from_secs(1))
            .missed_heartbeats(3);
        let wakes = Wakes::new(Pubsub::new(self.pool.clone(), queue.name().into()));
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

    /// Enqueues each operation whose turn it is, and that has neither a lease nor a live job.
    pub async fn sweep(&self) -> Result<()> {
        let idle = sqlx::query_scalar!(
            r#"SELECT id AS "id!" FROM (
                SELECT id, revokes, not_before, bool_or(lease_until > now()) OVER (PARTITION BY tenant_id) AS leased,
                    row_number() OVER (PARTITION BY tenant_id ORDER BY revokes DESC, turn) AS place
                FROM operations WHERE finished_at IS NULL AND state <> 'awaiting-approval'
            ) first
            WHERE (place = 1 OR revokes) AND leased IS NOT TRUE AND coalesce(not_before <= now(), true) AND NOT EXISTS (
                SELECT FROM apalis.jobs
                WHERE status IN ('Pending', 'Queued') AND job_type = $1 AND job = convert_to(to_json(first.id)::text, 'UTF8')
                    AND coalesce(lock_at > now() - interval '3 seconds', true)
            )"#,
            Queue::Operations.name()
        );
        self.push(Queue::Operations, &idle.fetch_all(&self.pool).await?).await
    }

    pub(crate) async fn push(&self, queue: Queue, ids: &[Uuid]) -> Result<()> {
        if ids.is_empty() { Ok(()) } else { queue.push(&mut *self.pool.acquire().await?, ids).await }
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

    /// The id of each operation that has an event. Some can be missed while the connection is down.
    pub async fn announcements(&self) -> Result<impl Stream<Item = Result<Uuid>> + use<>> {
        let mut listener = PgListener::connect_with(&self.pool).await?;
        listener.listen("operations").await?;
        Ok(listener.into_stream().map(|message| Ok(message?.payload().parse().unwrap_or_default())))
    }
}
