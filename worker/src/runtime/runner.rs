//! One run of one task, from taking its lease to giving it up.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::Duration;

use futures::FutureExt;
use store::in_time;
use store::tasks::{Queue, Task};
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use super::lease::HeldLease;
use super::retry::backoff;
use crate::tasks;
use crate::worker::Worker;

/// Runs the task that a job names. A background job then goes on to the other tasks of its kind that are due, so that a
/// backlog doesn't take a job for each. An operation always has its own job, since the queue keeps their turns fair.
pub async fn run_job(worker: Arc<Worker>, Task { kind, key }: Task, stop: CancellationToken) {
    let mut key = Some(key);
    loop {
        let asked_at = Instant::now();
        let lease = match in_time(worker.store.acquire(kind, key.take().as_deref())).await {
            Ok(Some(lease)) => HeldLease::new(worker.store.clone(), lease, asked_at, worker.interrupt.child_token()),
            Ok(None) => return,
            Err(error) => return tracing::warn!(%kind, %error, "a task can't start yet"),
        };
        run_task(&worker, &lease, &stop).await;
        if kind.queue() == Queue::Operations || stop.is_cancelled() {
            return;
        }
    }
}

/// A background task is dropped when its lease is lost or the worker stops. An operation is waited for, since it may have
/// to let `tofu` save its state.
async fn run_task(worker: &Arc<Worker>, lease: &HeldLease, stop: &CancellationToken) {
    let (kind, key) = (lease.task.kind, lease.task.key.as_str());
    let is_background = kind.queue() == Queue::Background;
    let lost = async {
        lease.keep_alive().await;
        if !is_background {
            std::future::pending().await
        }
    };
    let result = tokio::select! {
        result = AssertUnwindSafe(tasks::run(worker, lease)).catch_unwind() => {
            result.unwrap_or_else(|_| Err("it panicked".into()))
        }
        () = lost => return tracing::warn!(%kind, key, "another worker has taken a task over"),
        () = stop.cancelled(), if is_background => Ok(Some(Duration::ZERO)),
    };
    let again = result.as_ref().copied().unwrap_or_else(|error| {
        tracing::warn!(%kind, key, %error, "a task failed, and will be tried again");
        Some(backoff(kind, lease.failures + 1))
    });
    if let Err(error) = in_time(worker.store.release(lease, again, result.is_err())).await {
        tracing::warn!(%kind, key, %error, "a task's lease is left to run out");
    }
}
