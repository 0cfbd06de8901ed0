//! Subscriptions. Their secrets arrive here encrypted.

use std::time::Duration;

use domain::webhooks::{Webhook, WebhookChange};
use domain::{Page, Timestamp};
use serde::Deserialize;
use sqlx::types::Json;
use uuid::Uuid;

use crate::database::{Result, Store, Tx};

/// A row of `webhooks`, without its secrets.
#[derive(Deserialize)]
struct WebhookRow {
    id: Uuid,
    url: String,
    events: Vec<String>,
    enabled: bool,
    created_by: String,
    created_at: Timestamp,
    old_secret_until: Option<Timestamp>,
}

impl From<WebhookRow> for Webhook {
    fn from(WebhookRow { id, url, events, enabled, created_by, created_at, old_secret_until }: WebhookRow) -> Self {
        let old_secret_expires_at = old_secret_until.filter(|until| *until > chrono::Utc::now());
        Self { id, url, events, enabled, secret: None, created_by, created_at, old_secret_expires_at }
    }
}

impl Tx {
    pub async fn subscribe(
        &mut self,
        id: Uuid,
        url: &str,
        events: &[String],
        secret: &[u8],
        by: &str,
    ) -> Result<Webhook> {
        let webhook = sqlx::query_scalar!(
            r#"INSERT INTO webhooks AS w (id, url, events, secret, created_by) VALUES ($1, $2, $3, $4, $5)
            RETURNING to_json(w) AS "webhook!: Json<WebhookRow>""#,
            id,
            url,
            events,
            secret,
            by
        );
        Ok(webhook.fetch_one(&mut *self.db).await?.0.into())
    }

    pub async fn change_webhook(&mut self, id: Uuid, change: &WebhookChange) -> Result<Option<Webhook>> {
        let webhook = sqlx::query_scalar!(
            r#"UPDATE webhooks w SET url = coalesce($2, url), events = coalesce($3, events), enabled = coalesce($4, enabled)
            WHERE id = $1 RETURNING to_json(w) AS "webhook!: Json<WebhookRow>""#,
            id,
            change.url,
            change.events.as_deref(),
            change.enabled
        );
        Ok(webhook.fetch_optional(&mut *self.db).await?.map(|row| row.0.into()))
    }

    pub async fn rotate_secret(&mut self, id: Uuid, secret: &[u8], keep_old_for: Duration) -> Result<Option<Webhook>> {
        let webhook = sqlx::query_scalar!(
            r#"UPDATE webhooks w SET secret = $2, old_secret = secret, old_secret_until = now() + make_interval(secs => $3)
            WHERE id = $1 RETURNING to_json(w) AS "webhook!: Json<WebhookRow>""#,
            id,
            secret,
            keep_old_for.as_secs_f64()
        );
        Ok(webhook.fetch_optional(&mut *self.db).await?.map(|row| row.0.into()))
    }

    pub async fn unsubscribe(&mut self, id: Uuid) -> Result<Option<Webhook>> {
        let webhook = sqlx::query_scalar!(
            r#"WITH log AS (DELETE FROM deliveries WHERE webhook_id = $1)
            DELETE FROM webhooks w WHERE id = $1 RETURNING to_json(w) AS "webhook!: Json<WebhookRow>""#,
            id
        );
        Ok(webhook.fetch_optional(&mut *self.db).await?.map(|row| row.0.into()))
    }
}

impl Store {
    pub async fn webhook(&self, id: Uuid) -> Result<Option<Webhook>> {
        let webhook = sqlx::query_scalar!(
            r#"SELECT to_json(w) AS "webhook!: Json<WebhookRow>" FROM webhooks w WHERE id = $1"#,
            id
        );
        Ok(webhook.fetch_optional(&self.pool).await?.map(|row| row.0.into()))
    }

    /// The oldest first.
    pub async fn webhooks(&self, after: Option<Uuid>, limit: usize) -> Result<Page<Webhook>> {
        let webhooks = sqlx::query_scalar!(
            r#"SELECT to_json(w) AS "webhook!: Json<WebhookRow>" FROM webhooks w WHERE id > $1 ORDER BY id LIMIT $2"#,
            after.unwrap_or_default(),
            limit as i64 + 1
        );
        let webhooks = webhooks.fetch_all(&self.pool).await?.into_iter().map(|row| Webhook::from(row.0));
        Ok(Page::cut(webhooks.collect(), limit, |webhook| webhook.id.to_string()))
    }

    /// Each secret that still signs, with its subscription.
    pub async fn secrets(&self) -> Result<Vec<(Uuid, Vec<u8>)>> {
        let secrets = sqlx::query!(
            r#"SELECT id AS "id!", secret AS "secret!" FROM webhooks
            UNION ALL SELECT id, old_secret FROM webhooks WHERE old_secret_until > now()"#
        );
        Ok(secrets.map(|row| (row.id, row.secret)).fetch_all(&self.pool).await?)
    }

    /// Stores the same secret under another key, wherever a rotation has put it meanwhile.
    pub async fn reseal(&self, id: Uuid, before: &[u8], after: &[u8]) -> Result<()> {
        sqlx::query!(
            "UPDATE webhooks SET secret = CASE secret WHEN $2 THEN $3 ELSE secret END,
                old_secret = CASE old_secret WHEN $2 THEN $3 ELSE old_secret END
            WHERE id = $1",
            id,
            before,
            after
        )
        .execute(&self.pool)
        .await?;
        Ok(())
    }
}
