//! Sends the deliveries that are due. Each subscription has a job of its own, so no receiver waits for another.

use std::sync::Arc;
use std::time::Duration;

use domain::TENANTRY;
use domain::webhooks::{DeliveryAttempt, WebhookChange};
use futures::future::join_all;
use integrations::webhooks::{KeyError, Keys, Secret, Sender, TIMEOUT};
use serde_json::json;
use store::webhooks::{Batch, Due};
use store::{LEASE, Queue, in_time};
use tokio_util::sync::CancellationToken;
use uuid::Uuid;

use crate::{Worker, jobs};

const PAUSE: Duration = Duration::from_millis(250);

const _: () = assert!(TIMEOUT.as_secs() < LEASE.as_secs());

pub async fn deliver(worker: Arc<Worker>) {
    let settings = &worker.intake.config.webhooks;
    if settings.key_files.is_empty() {
        return;
    }
    let sender = match Sender::new(settings) {
        Ok(sender) => Arc::new(sender),
        Err(error) => return tracing::error!(?error, "this worker can't deliver webhooks"),
    };
    let serve = move |worker: Arc<Worker>, lease| {
        let sender = sender.clone();
        async move {
            if let Err(error) = serve(&worker, &sender, lease).await {
                tracing::warn!(%error, "deliveries were broken off, and will be tried again");
            }
        }
    };
    tokio::join!(sweep(&worker), jobs::serve(worker.clone(), Queue::Deliveries, CancellationToken::new(), serve));
}

async fn sweep(worker: &Worker) {
    for round in 0_u64.. {
        if round % 240 == 0
            && let Err(error) = reseal(worker).await
        {
            tracing::error!(%error, "the webhooks' secrets can't be put under the first key");
        }
        if let Err(error) = in_time(worker.intake.store.sweep_deliveries()).await {
            tracing::warn!(%error, "the sweep for deliveries failed");
        }
        tokio::time::sleep(PAUSE).await;
    }
}

/// Moves each secret to the first key, so that the others can be retired.
async fn reseal(Worker { intake, .. }: &Worker) -> Result<(), Box<dyn std::error::Error + Send + Sync>> {
    let keys = Keys::read(&intake.config.webhooks)?;
    for (webhook, sealed) in in_time(intake.store.secrets()).await? {
        match keys.reseal(webhook, &sealed) {
            Ok(Some(resealed)) => {
                in_time(intake.store.reseal(webhook, &sealed, &resealed)).await?;
                tracing::info!(%webhook, "a secret was put under the first key");
            }
            Ok(None) => {}
            Err(error) => tracing::error!(%webhook, %error, "a secret can't be put under the first key"),
        }
    }
    Ok(())
}

async fn serve(worker: &Worker, sender: &Sender, lease: Uuid) -> store::Result<()> {
    while let Some(batch) = worker.intake.store.next_batch(lease).await? {
        let secrets = secrets(worker, &batch);
        let attempts = join_all(batch.due.iter().map(|due| attempt(sender, &batch, &secrets, due))).await;
        let mut tx = worker.intake.store.begin().await?;
        if attempts.iter().any(DeliveryAttempt::is_gone) {
            tx.change_webhook(batch.webhook, &WebhookChange { enabled: Some(false), ..Default::default() }).await?;
            tx.event("webhook.disabled", TENANTRY, None, json!({"webhook": batch.webhook}));
        }
        for (due, attempt) in batch.due.iter().zip(&attempts) {
            tx.record_attempt(due, attempt).await?;
        }
        tx.commit().await?;
    }
    Ok(())
}

/// An old secret whose key is lost is left out, since a rotation is the remedy for that loss.
fn secrets(worker: &Worker, batch: &Batch) -> Result<Vec<Secret>, KeyError> {
    let keys = Keys::read(&worker.intake.config.webhooks)?;
    let old = batch.old_secret.iter().flat_map(|sealed| keys.open(batch.webhook, sealed));
    Ok([keys.open(batch.webhook, &batch.secret)?].into_iter().chain(old).collect())
}

#[tracing::instrument(name = "delivery", skip_all, fields(webhook = %batch.webhook, delivery = %due.id))]
async fn attempt(
    sender: &Sender,
    batch: &Batch,
    secrets: &Result<Vec<Secret>, KeyError>,
    due: &Due,
) -> DeliveryAttempt {
    let attempt = match secrets {
        Ok(secrets) => sender.send(&batch.url, secrets, due.id, &due.event).await,
        Err(error) => DeliveryAttempt { time: chrono::Utc::now(), status: None, error: Some(error.to_string()) },
    };
    tracing::debug!(status = attempt.status, error = attempt.error, "attempted");
    attempt
}
