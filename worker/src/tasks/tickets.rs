//! Polls the ticket systems, and syncs the tickets that are due.

use std::time::Duration;

use app::tickets::{Error, TicketSync};
use domain::IntegrationName;
use domain::config::Poll;
use domain::tickets::TicketId;
use store::in_time;
use tokio::time::timeout;
use tracing::Instrument;
use tracing::field::Empty;

use crate::runtime::{HeldLease, TaskResult};
use crate::worker::Worker;

const LONGEST_SYNC: Duration = Duration::from_mins(5);
/// About three days' worth, and half an hour's for a ticket that isn't found and has no operation.
const MOST_FAILURES: u32 = 870;
const MOST_MISSES: u32 = 12;

pub async fn poll(worker: &Worker, name: &IntegrationName) -> TaskResult {
    let Some(client) = worker.ticket_clients.get(name) else { return Ok(None) };
    let Some(Poll { query, every }) = &client.settings().poll else { return Ok(None) };
    if let Some(pause) = in_time(worker.store.integration_pause(name)).await? {
        return Ok(Some(pause));
    }
    match client.list(query).await {
        Ok(open) => in_time(worker.store.schedule_syncs(name, &open)).await?,
        Err(error) => {
            tracing::warn!(integration = %name, %error, "a poll failed");
            hold_off(worker, name, &error).await?;
        }
    }
    Ok(Some(every.0))
}

pub async fn sync(worker: &Worker, lease: &HeldLease) -> TaskResult {
    let (name, id) = lease.task.key.split_once('/').ok_or("the key names no ticket")?;
    let (name, id): (IntegrationName, TicketId) = (name.parse()?, serde_json::from_value(id.into())?);
    let Some(client) = worker.ticket_clients.get(&name) else {
        return give_up_or_retry(
            worker,
            lease,
            &name,
            &id,
            MOST_FAILURES,
            "this worker has no such integration".into(),
        )
        .await;
    };
    if let Some(pause) = in_time(worker.store.integration_pause(&name)).await? {
        return Ok(Some(pause));
    }
    let state = in_time(worker.store.sync_state(&name, &id)).await?;
    let span = tracing::info_span!("ticket", integration = %name, id = &*id, trace_id = Empty);
    telemetry::continue_trace(&span, state.traceparent.as_deref());
    let has_operation = state.operation_id.is_some();
    let syncing = TicketSync::run(&worker.app, client, &name, &id, lease, state).instrument(span.clone());
    let Err(error) = timeout(LONGEST_SYNC, syncing).await.unwrap_or(Err(Error::TooSlow)) else { return Ok(None) };
    let mut most = MOST_FAILURES;
    if let Error::TicketSystem(error) = &error {
        hold_off(worker, &name, error).await?;
        if error.is_not_found() && !has_operation {
            most = MOST_MISSES;
        }
    }
    give_up_or_retry(worker, lease, &name, &id, most, error.into()).instrument(span).await
}

async fn give_up_or_retry(
    worker: &Worker,
    lease: &HeldLease,
    name: &IntegrationName,
    id: &TicketId,
    most_failures: u32,
    error: Box<dyn std::error::Error + Send + Sync>,
) -> TaskResult {
    if lease.failures < most_failures {
        // The runner logs the error too, but outside the trace.
        tracing::info!(%error, failures = lease.failures, "a ticket will be tried again");
        return Err(error);
    }
    tracing::error!(integration = %name, id = &**id, %error, "a ticket is given up until it is named again");
    in_time(worker.store.forget_ticket_version(name, id)).await?;
    Ok(None)
}

/// A rate limit is on the account, so `Retry-After` holds for every ticket and every worker.
async fn hold_off(worker: &Worker, name: &IntegrationName, error: &integrations::tickets::Error) -> store::Result<()> {
    match error.retry_after() {
        Some(pause) => in_time(worker.store.pause_integration(name, pause)).await,
        None => Ok(()),
    }
}
