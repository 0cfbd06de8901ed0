//! One run of one operation, from taking its lease to giving it up.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use cluster::Error::Throttled;
use futures::future::join_all;
use intake::{Outcome, Run};
use tokio::time::Instant;
use tracing::Instrument;
use uuid::Uuid;

use crate::Worker;
use crate::calls::{Calls, ReconcileError};
use crate::execution::Execution;

pub async fn run(worker: Arc<Worker>, id: Uuid) {
    let asked = Instant::now();
    let run = match worker.intake.start(id).await {
        Ok(Some(run)) => run,
        Ok(None) => return,
        Err(error) => return tracing::warn!(operation = %id, %error, "an operation can't start yet"),
    };
    let (tenant, trace_id) = (&*run.tenant.name, tracing::field::Empty);
    let span = tracing::info_span!("operation", otel.kind = "consumer", operation = %id, tenant, trace_id);
    telemetry::continue_trace(&span, run.record.traceparent.as_deref());
    let calls = Calls::new(&worker, Some((run.lease, asked)));
    let concluded = async {
        if let Err(error) = calls.holding(conclude(&run, &calls)).await {
            tracing::warn!(%error, "a run was cut short; another continues it");
        }
    };
    concluded.instrument(span).await;
}

/// A revocation runs for each cluster by itself, so that one which is down keeps nobody's access alive in the others.
async fn conclude(run: &Run, calls: &Calls<'_>) -> intake::Result<()> {
    let clusters: BTreeSet<_> =
        run.tenant.inventory.keys().map(|key| Some(&key.cluster).filter(|_| run.record.revokes)).collect();
    let mut parts: Vec<_> = clusters.into_iter().map(|only| Execution::new(run, calls, only)).collect();
    let mut whole = parts.pop().unwrap_or_else(|| Execution::new(run, calls, None));
    let (mut result, others) = tokio::join!(whole.persist(), join_all(parts.iter_mut().map(Execution::persist)));
    for (part, other) in parts.into_iter().zip(others) {
        whole.stored.extend(part.stored);
        whole.observed.inventory.extend(part.observed.inventory);
        whole.report.checks.extend(part.report.checks);
        whole.report.outdates_states |= part.report.outdates_states;
        if result.is_ok() && !matches!(other, Ok(Outcome::Succeeded)) {
            result = other;
        }
    }
    match result {
        Ok(outcome) => {
            tracing::info!(?outcome, "concluded");
            calls.worker.intake.finish(run, &whole.stored, &whole.observed.inventory, outcome, whole.report).await
        }
        Err(ReconcileError::Store(error)) => Err(error.into()),
        Err(error) => {
            tracing::info!(%error, "waiting");
            whole.record(None).await?;
            Ok(calls
                .worker
                .intake
                .store
                .park(run.lease, &error.to_string(), pause(&error, run.record.attempts.unsigned_abs()))
                .await?)
        }
    }
}

/// What failed is tried again with backoff; what is awaited, more and more seldom.
fn pause(error: &ReconcileError, attempts: u32) -> Duration {
    match error {
        ReconcileError::Waiting(_) => Duration::from_millis(100) * attempts.min(50),
        ReconcileError::Cluster(_, Throttled { retry_after }) => *retry_after,
        _ => (Duration::from_millis(500) * 2_u32.pow(attempts.min(6))).min(Duration::from_secs(20)),
    }
}
