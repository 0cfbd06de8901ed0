//! Subscriptions to events. An `auditor` can read them, and a `platform-admin` can change them.

use std::time::Duration;

use domain::webhooks::{Delivery, DeliveryState, Webhook, WebhookChange, WebhookRequest, check_events, receiver};
use domain::{Caller, Code, EventType, Faults, Page, Problem, Role};
use integrations::webhooks::{Guard, KeyError, Keys, Secret};
use serde_json::json;
use store::{EventCursor, Tx};
use uuid::Uuid;

use crate::app::App;
use crate::error::{Result, refuse};

const DAY: Duration = Duration::from_hours(24);

impl App {
    pub async fn webhooks(&self, caller: &Caller, after: Option<Uuid>, limit: usize) -> Result<Page<Webhook>> {
        caller.require(Role::Auditor)?;
        Ok(self.store.webhooks(after, limit).await?)
    }

    pub async fn webhook(&self, caller: &Caller, id: Uuid) -> Result<Webhook> {
        caller.require(Role::Auditor)?;
        found(id, self.store.webhook(id).await?)
    }

    pub async fn deliveries(
        &self,
        caller: &Caller,
        id: Uuid,
        state: Option<DeliveryState>,
        before: Option<EventCursor>,
        limit: usize,
    ) -> Result<Page<Delivery>> {
        self.webhook(caller, id).await?;
        Ok(self.store.deliveries(id, state, before, limit).await?)
    }

    /// The subscription has its `secret`, which is never shown again.
    pub async fn subscribe(&self, caller: &Caller, WebhookRequest { url, events }: WebhookRequest) -> Result<Webhook> {
        caller.require(Role::PlatformAdmin)?;
        let id = Uuid::now_v7();
        let (secret, sealed) = self.new_secret(id)?;
        self.check_subscription(Some(&url), events.as_deref()).await?;
        let mut tx = self.store.begin().await?;
        let webhook = tx.subscribe(id, &url, &events.unwrap_or(vec!["*".into()]), &sealed, &caller.subject).await?;
        audit(tx, EventType::WebhookCreated, caller, &webhook).await?;
        Ok(Webhook { secret: Some(secret), ..webhook })
    }

    pub async fn change_webhook(&self, caller: &Caller, id: Uuid, change: &WebhookChange) -> Result<Webhook> {
        caller.require(Role::PlatformAdmin)?;
        self.check_subscription(change.url.as_deref(), change.events.as_deref()).await?;
        let mut tx = self.store.begin().await?;
        let webhook = found(id, tx.change_webhook(id, change).await?)?;
        audit(tx, EventType::WebhookChanged, caller, &webhook).await?;
        Ok(webhook)
    }

    pub async fn unsubscribe(&self, caller: &Caller, id: Uuid) -> Result<()> {
        caller.require(Role::PlatformAdmin)?;
        let mut tx = self.store.begin().await?;
        let webhook = found(id, tx.unsubscribe(id).await?)?;
        audit(tx, EventType::WebhookDeleted, caller, &webhook).await
    }

    /// The old secret signs too for `keep_old_for`, which is a day by default.
    pub async fn rotate_secret(&self, caller: &Caller, id: Uuid, keep_old_for: Option<Duration>) -> Result<Webhook> {
        caller.require(Role::PlatformAdmin)?;
        let overlap = keep_old_for.unwrap_or(DAY);
        if overlap > 30 * DAY {
            return Err(Faults::one("/keepOldFor", "must be at most 30d").into());
        }
        let (secret, sealed) = self.new_secret(id)?;
        let mut tx = self.store.begin().await?;
        let webhook = found(id, tx.rotate_secret(id, &sealed, overlap).await?)?;
        audit(tx, EventType::WebhookRotated, caller, &webhook).await?;
        Ok(Webhook { secret: Some(secret), ..webhook })
    }

    /// Sends one delivery again, or all that haven't arrived. Returns how many.
    pub async fn replay_deliveries(&self, caller: &Caller, id: Uuid, delivery: Option<Uuid>) -> Result<u64> {
        caller.require(Role::PlatformAdmin)?;
        let webhook = self.webhook(caller, id).await?;
        if !webhook.enabled {
            return refuse(Code::Conflict, "The subscription is off. Set `enabled` to true first.");
        }
        let mut tx = self.store.begin().await?;
        let count = tx.replay(id, delivery).await?;
        if let (Some(delivery), 0) = (delivery, count) {
            return Err(Problem::not_found("delivery", delivery).into());
        }
        audit(tx, EventType::WebhookReplayed, caller, &webhook).await?;
        Ok(count)
    }

    async fn check_subscription(&self, url: Option<&str>, events: Option<&[String]>) -> Result<()> {
        let mut faults = Faults::default();
        if let Some(url) = url.and_then(|url| faults.note("/url", receiver(url)))
            && let Err(refused) = Guard::new(&self.config.webhooks).check(&url).await
        {
            faults.add("/url", refused.to_string());
        }
        if let Some(events) = events {
            check_events(events, &mut faults);
        }
        Ok(faults.into_result()?)
    }

    /// A secret as it is shown, and as it is stored.
    fn new_secret(&self, webhook: Uuid) -> Result<(String, Vec<u8>)> {
        let make = || {
            let secret = Secret::generate()?;
            Ok((secret.reveal(), Keys::read(&self.config.webhooks)?.seal(webhook, &secret)?))
        };
        make().or_else(|error: KeyError| refuse(Code::Conflict, format!("No secret can be made: {error}.")))
    }
}

fn found(id: Uuid, webhook: Option<Webhook>) -> Result<Webhook> {
    Ok(webhook.ok_or_else(|| Problem::not_found("webhook", id))?)
}

/// Commits with an event. That has only the receiver's host, because the rest of its URL can hold a token.
async fn audit(mut tx: Tx, event: EventType, caller: &Caller, webhook: &Webhook) -> Result<()> {
    let host = receiver(&webhook.url).ok().and_then(|url| url.host_str().map(String::from));
    let data = json!({"webhook": webhook.id, "host": host, "events": webhook.events, "enabled": webhook.enabled});
    tx.event(event, &caller.subject, None, data);
    Ok(tx.commit().await?)
}
