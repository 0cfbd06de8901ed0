//! One run of the operation whose turn it is.

use std::collections::BTreeSet;
use std::time::Duration;

use app::Run;
use cluster::Error::Throttled;
use futures::future::join_all;
use lifecycle::Outcome;
use store::in_time;
use store::tasks::TaskKind;
use tracing::Instrument;

use crate::reconcile::{Calls, Execution, ReconcileError};
use crate::runtime::{HeldLease, TaskResult, backoff};
use crate::worker::Worker;

/// The lifecycle schedules the tenant's next run, so this never asks for one.
pub async fn run_next(worker: &Worker, lease: &HeldLease) -> TaskResult {
    let Some(run) = in_time(worker.app.start_run(lease)).await? else { return Ok(None) };
    let (operation, tenant, trace_id) = (run.record.id(), &*run.tenant.name, tracing::field::Empty);
    let span = tracing::info_span!("operation", otel.kind = "consumer", %operation, tenant, trace_id);
    telemetry::continue_trace(&span, run.record.traceparent.as_deref());
    Box::pin(conclude(&run, &Calls::new(worker, lease))).instrument(span).await?;
    Ok(None)
}

/// A revocation runs for each cluster by itself, so that one which is down keeps nobody's access alive in the others.
async fn conclude(run: &Run, calls: &Calls<'_>) -> app::Result<()> {
    let by_cluster = run.record.is_revocation();
    let clusters: BTreeSet<_> = run.tenant.inventory.keys().map(|key| by_cluster.then_some(&key.cluster)).collect();
    let mut parts: Vec<_> = clusters.into_iter().map(|only| Execution::new(run, calls, only)).collect();
    let mut whole = parts.pop().unwrap_or_else(|| Execution::new(run, calls, None));
    let (mut result, others) = tokio::join!(whole.reconcile(), join_all(parts.iter_mut().map(Execution::reconcile)));
    for (part, other) in parts.into_iter().zip(others) {
        whole.absorb(part);
        if result.is_ok() && !matches!(other, Ok(Outcome::Succeeded)) {
            result = other;
        }
    }
    let (app, report) = (&calls.worker.app, std::mem::take(&mut whole.report));
    let progress = whole.progress(&whole.observed.inventory);
    match result {
        Ok(outcome) => {
            tracing::info!(?outcome, "concluded");
            in_time(app.finish_run(run, progress, outcome, report, whole.outdates_states)).await
        }
        Err(ReconcileError::Store(error)) => Err(error.into()),
        Err(cause) => {
            tracing::info!(%cause, "waiting");
            let pause = pause(&cause, run.record.attempts.unsigned_abs());
            in_time(app.park_run(run, progress, cause.to_string(), pause)).await
        }
    }
}

/// What failed is tried again with backoff. What the cluster has yet to do is looked at more and more seldom.
fn pause(cause: &ReconcileError, attempts: u32) -> Duration {
    match cause {
        ReconcileError::Waiting(_) => Duration::from_millis(100) * attempts.min(50),
        ReconcileError::Cluster(_, Throttled { retry_after }) => *retry_after,
        _ => backoff(TaskKind::Operations, attempts),
    }
}
