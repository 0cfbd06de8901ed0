//! Polls the ticket systems, and visits the tickets that are due. Nothing else in a worker waits for this.

use std::sync::Arc;
use std::time::{Duration, Instant};

use domain::IntegrationName;
use domain::config::Poll;
use futures::future::join_all;
use futures::stream::{self, StreamExt};
use intake::tickets::{Error, Visit};
use integrations::tickets::TicketClient;
use store::tickets::{LEASE, Lease, SyncState, Visited};
use store::{Store, in_time};
use tokio::time::sleep;
use tracing::Instrument;
use tracing::field::Empty;

use crate::Worker;

const PAUSE: Duration = Duration::from_millis(500);
/// For each integration, in each worker.
const VISITS_AT_ONCE: usize = 4;
const LONGEST_VISIT: Duration = Duration::from_mins(5);
const LONGEST_BACKOFF: Duration = Duration::from_mins(5);
/// About three days' worth, and half an hour's for a ticket that isn't found and has no operation.
const MOST_FAILURES: u32 = 870;
const MOST_MISSES: u32 = 12;

pub async fn follow(worker: Arc<Worker>) {
    let worker = &*worker;
    let follow_one = async |(name, settings)| match TicketClient::new(settings) {
        Ok(client) => drop(tokio::join!(poll(&worker.intake.store, name, &client), attend(worker, name, &client))),
        Err(error) => tracing::error!(integration = %name, %error, "its tickets aren't followed"),
    };
    join_all(worker.intake.config.integrations.iter().map(follow_one).collect::<Vec<_>>()).await;
}

async fn poll(store: &Store, name: &IntegrationName, client: &TicketClient) {
    let Some(Poll { query, every }) = &client.settings().poll else { return };
    loop {
        let round = async {
            if in_time(store.take_poll(name, every.0)).await? {
                let open = client.list(query).await?;
                in_time(store.ask_visits(name, &open)).await?;
            }
            Ok(())
        };
        if let Err(error) = round.await {
            tracing::warn!(integration = %name, %error, "a poll failed");
            hold_off(store, name, &error).await;
        }
        sleep(PAUSE.max(every.0 / 20)).await;
    }
}

async fn attend(worker: &Worker, name: &IntegrationName, client: &TicketClient) {
    let next = || async {
        loop {
            match in_time(worker.intake.store.take_ticket(name)).await {
                Ok(Some(taken)) => return taken,
                Ok(None) => {}
                Err(error) => tracing::warn!(integration = %name, %error, "the tickets can't be read"),
            }
            sleep(PAUSE).await;
        }
    };
    let due = stream::repeat_with(next).then(|taken| taken);
    due.for_each_concurrent(VISITS_AT_ONCE, |(lease, case)| {
        let span = tracing::info_span!("ticket", integration = %name, id = &*lease.id, trace_id = Empty);
        telemetry::continue_trace(&span, case.traceparent.as_deref());
        visit(worker, client, lease, case).instrument(span)
    })
    .await;
}

async fn visit(Worker { intake, .. }: &Worker, client: &TicketClient, lease: Lease, case: SyncState) {
    let (store, failures, has_operation) = (&intake.store, case.failures, case.operation_id.is_some());
    let renewals = async {
        let began = Instant::now();
        while began.elapsed() < LONGEST_VISIT {
            sleep(LEASE / 4).await;
            if let Err(lost @ store::Error::LeaseLost) = in_time(store.keep_ticket(&lease, None)).await {
                return Err(lost.into());
            }
        }
        Err(Error::TooSlow)
    };
    let outcome =
        tokio::select! { outcome = Visit::make(intake, client, &lease, case) => outcome, lost = renewals => lost };
    let visited = match &outcome {
        Ok(()) => Visited::Done,
        Err(error) => {
            let is_missing = !has_operation && matches!(error, Error::TicketClient(error) if error.is_not_found());
            hold_off(store, &lease.integration, error).await;
            if failures >= if is_missing { MOST_MISSES } else { MOST_FAILURES } {
                tracing::error!(%error, "a ticket is given up until it is named again");
                Visited::GivenUp
            } else {
                tracing::warn!(%error, failures, "a ticket will be tried again");
                Visited::RetryIn(Duration::from_secs(2_u64.saturating_pow(failures)).min(LONGEST_BACKOFF))
            }
        }
    };
    if let Err(error) = in_time(store.leave_ticket(&lease, visited)).await {
        tracing::warn!(%error, "a ticket's lease is left to run out");
    }
}

/// A rate limit is on the account, so `Retry-After` holds for every ticket and every worker.
async fn hold_off(store: &Store, name: &IntegrationName, error: &Error) {
    if let Error::TicketClient(error) = error
        && let Some(pause) = error.retry_after()
        && let Err(error) = in_time(store.pause_integration(name, pause)).await
    {
        tracing::warn!(integration = %name, %error, "a pause can't be recorded");
    }
}
