//! Sends the deliveries that are due. Each subscription has a task of its own, so no receiver waits for another.

use std::time::Duration;

use domain::webhooks::{DeliveryAttempt, WebhookChange};
use domain::{EventType, TENANTRY};
use futures::future::join_all;
use integrations::webhooks::{KeyError, Keys, Secret, Sender};
use serde_json::json;
use store::in_time;
use store::webhooks::{Batch, Due};
use uuid::Uuid;

use crate::runtime::{HeldLease, TaskResult};
use crate::worker::Worker;

pub async fn deliver(worker: &Worker, lease: &HeldLease, webhook: Uuid) -> TaskResult {
    let Some(sender) = &worker.webhook_sender else { return Ok(None) };
    while let Some(batch) = in_time(worker.store.next_batch(webhook)).await? {
        lease.ensure_fresh().await?;
        let secrets = secrets(worker, &batch);
        let attempts = join_all(batch.due.iter().map(|due| attempt(sender, &batch, &secrets, due))).await;
        in_time(record(worker, &batch, &attempts)).await?;
    }
    Ok(None)
}

async fn record(worker: &Worker, batch: &Batch, attempts: &[DeliveryAttempt]) -> store::Result<()> {
    let mut tx = worker.store.begin().await?;
    if attempts.iter().any(DeliveryAttempt::is_gone) {
        tx.change_webhook(batch.webhook, &WebhookChange { enabled: Some(false), ..Default::default() }).await?;
        tx.event(EventType::WebhookDisabled, TENANTRY, None, json!({"webhook": batch.webhook}));
    }
    for (due, attempt) in batch.due.iter().zip(attempts) {
        tx.record_attempt(due, attempt).await?;
    }
    tx.commit().await
}

/// Moves each secret to the first key, so that the others can be retired.
pub async fn rekey(worker: &Worker) -> TaskResult {
    if worker.webhook_sender.is_none() {
        return Ok(None);
    }
    let keys = Keys::read(&worker.app.config.webhooks)?;
    for (webhook, sealed) in in_time(worker.store.secrets()).await? {
        match keys.reseal(webhook, &sealed) {
            Ok(Some(resealed)) => {
                in_time(worker.store.reseal(webhook, &sealed, &resealed)).await?;
                tracing::info!(%webhook, "a secret was put under the first key");
            }
            Ok(None) => {}
            Err(error) => tracing::error!(%webhook, %error, "a secret can't be put under the first key"),
        }
    }
    Ok(Some(Duration::from_mins(1)))
}

/// An old secret whose key is lost is left out, since a rotation is the remedy for that loss.
fn secrets(worker: &Worker, batch: &Batch) -> Result<Vec<Secret>, KeyError> {
    let keys = Keys::read(&worker.app.config.webhooks)?;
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
