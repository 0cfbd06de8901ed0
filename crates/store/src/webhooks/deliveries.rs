//! Deliveries are written with their events. One task sends each subscription's.

use domain::webhooks::{Delivery, DeliveryAttempt, DeliveryState};
use domain::{Event, Page, Timestamp};
use serde::Deserialize;
use serde_json::json;
use sqlx::types::Json;
use uuid::Uuid;

use crate::database::{Result, Store, Tx};
use crate::events::{EventCursor, EventRow};

/// What one receiver is sent at a time.
pub struct Batch {
    pub webhook: Uuid,
    pub url: String,
    pub secret: Vec<u8>,
    pub old_secret: Option<Vec<u8>>,
    pub due: Vec<Due>,
}

pub struct Due {
    pub id: Uuid,
    pub event: Event,
    failures: usize,
}

/// A row of `deliveries`, with its event.
#[derive(Debug, Deserialize)]
struct DeliveryRow {
    id: Uuid,
    event: EventRow,
    state: DeliveryState,
    failures: usize,
    attempts: Vec<DeliveryAttempt>,
    due_at: Timestamp,
}

impl From<DeliveryRow> for Delivery {
    fn from(DeliveryRow { id, event, state, attempts, due_at, .. }: DeliveryRow) -> Self {
        let next_attempt_at = matches!(state, DeliveryState::Pending).then_some(due_at);
        Self { id, event: event.into(), state, attempts, next_attempt_at }
    }
}

impl Store {
    /// Makes a task for each subscription that has something due. A transaction with an event doesn't do that itself,
    /// since all would then wait for each other at that row.
    pub async fn schedule_deliveries(&self) -> Result<()> {
        sqlx::query!(
            "INSERT INTO tasks (kind, key, due_at) SELECT 'webhook', id, now() FROM webhooks w
            WHERE enabled AND EXISTS (SELECT FROM deliveries WHERE webhook_id = w.id AND state = 'pending' AND due_at <= now())
            ON CONFLICT DO NOTHING"
        )
        .execute(&self.pool)
        .await?;
        Ok(())
    }

    pub async fn next_batch(&self, webhook: Uuid) -> Result<Option<Batch>> {
        let row = sqlx::query!(
            r#"SELECT url, secret, CASE WHEN old_secret_until > now() THEN old_secret END AS old_secret, ARRAY(
                SELECT to_jsonb(d) || jsonb_build_object('event', e) FROM deliveries d JOIN events e USING (txid, number)
                WHERE webhook_id = $1 AND state = 'pending' AND due_at <= now() ORDER BY due_at LIMIT 8
            ) AS "due!: Vec<Json<DeliveryRow>>" FROM webhooks WHERE id = $1 AND enabled"#,
            webhook
        );
        let Some(row) = row.fetch_optional(&self.pool).await?.filter(|row| !row.due.is_empty()) else {
            return Ok(None);
        };
        let due = |Json(row): Json<DeliveryRow>| Due { id: row.id, event: row.event.into(), failures: row.failures };
        let due = row.due.into_iter().map(due).collect();
        Ok(Some(Batch { webhook, url: row.url, secret: row.secret, old_secret: row.old_secret, due }))
    }

    /// The newest first.
    pub async fn deliveries(
        &self,
        webhook: Uuid,
        state: Option<DeliveryState>,
        before: Option<EventCursor>,
        limit: usize,
    ) -> Result<Page<Delivery>> {
        let before = before.unwrap_or(EventCursor(i64::MAX, 0));
        let deliveries = sqlx::query_scalar!(
            r#"SELECT to_jsonb(d) || jsonb_build_object('event', e) AS "delivery!: Json<DeliveryRow>"
            FROM deliveries d JOIN events e USING (txid, number)
            WHERE webhook_id = $1 AND ($2::text IS NULL OR state = $2) AND (txid, number) < ($3, $4)
            ORDER BY txid DESC, number DESC LIMIT $5"#,
            webhook,
            state.map(<&str>::from),
            before.0,
            before.1,
            limit as i64 + 1
        );
        let deliveries = deliveries.fetch_all(&self.pool).await?.into_iter().map(|row| Delivery::from(row.0));
        Ok(Page::cut(deliveries.collect(), limit, |delivery| delivery.event.id.clone()))
    }
}

impl Tx {
    /// Logs an attempt, and sets the delivery for the next, if there is to be one.
    pub async fn record_attempt(&mut self, due: &Due, attempt: &DeliveryAttempt) -> Result<()> {
        let (state, pause) = attempt.outcome(due.failures);
        sqlx::query!(
            "UPDATE deliveries SET state = $2, attempts = attempts || $3, failures = failures + ($2 <> 'delivered')::int,
                due_at = now() + make_interval(secs => $4)
            WHERE id = $1 AND state = 'pending'",
            due.id,
            <&str>::from(state),
            json!([attempt]),
            pause.as_secs_f64()
        )
        .execute(&mut *self.db)
        .await?;
        Ok(())
    }

    /// Begins anew with one delivery, or with all that haven't arrived. Answers with how many.
    pub async fn replay(&mut self, webhook: Uuid, delivery: Option<Uuid>) -> Result<u64> {
        let replay = sqlx::query!(
            "UPDATE deliveries SET state = 'pending', failures = 0, due_at = now()
            WHERE webhook_id = $1 AND coalesce(id = $2, state <> 'delivered')",
            webhook,
            delivery
        );
        Ok(replay.execute(&mut *self.db).await?.rows_affected())
    }
}
