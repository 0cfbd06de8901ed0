//! Deliveries are written with their events. A job serves one subscription's, and carries the token of its lease.

use domain::webhooks::{Delivery, DeliveryAttempt, DeliveryState};
use domain::{Event, Page};
use serde::Deserialize;
use serde_json::json;
use sqlx::types::Json;
use uuid::Uuid;

use crate::{EventCursor, LEASE, Queue, Result, Store, Tx, values};

/// What one receiver is sent at a time.
pub struct Batch {
    pub webhook: Uuid,
    pub url: String,
    pub secret: Vec<u8>,
    pub old_secret: Option<Vec<u8>>,
    pub due: Json<Vec<Due>>,
}

#[derive(Deserialize)]
pub struct Due {
    pub id: Uuid,
    pub event: Event,
    failures: usize,
}

impl Store {
    /// Leases and enqueues each subscription that has something due.
    pub async fn sweep_deliveries(&self) -> Result<()> {
        let leases = sqlx::query_scalar!(
            r#"UPDATE webhooks SET lease = gen_random_uuid(), lease_until = now() + make_interval(secs => $1)
            WHERE id IN (
                SELECT id FROM webhooks w WHERE enabled AND lease_until < now()
                    AND EXISTS (SELECT FROM deliveries WHERE webhook_id = w.id AND state = 'pending' AND due_at <= now())
                FOR UPDATE SKIP LOCKED
            ) RETURNING lease AS "lease!""#,
            LEASE.as_secs_f64()
        );
        self.push(Queue::Deliveries, &leases.fetch_all(&self.pool).await?).await
    }

    /// Renews the lease, or gives it up if nothing is due.
    pub async fn next_batch(&self, lease: Uuid) -> Result<Option<Batch>> {
        let batch = sqlx::query_as!(
            Batch,
            r#"WITH due AS (
                SELECT d.id, d.failures, event_json(e) AS event FROM deliveries d JOIN events e USING (txid, number)
                WHERE webhook_id = (SELECT id FROM webhooks WHERE lease = $1 AND enabled)
                    AND state = 'pending' AND due_at <= now()
                ORDER BY due_at LIMIT 8
            )
            UPDATE webhooks SET lease_until = now() + make_interval(secs => CASE WHEN EXISTS (SELECT FROM due) THEN $2::float8 ELSE 0 END)
            WHERE lease = $1
            RETURNING id AS webhook, url, secret, CASE WHEN old_secret_until > now() THEN old_secret END AS old_secret,
                (SELECT coalesce(json_agg(due), '[]') FROM due) AS "due!: Json<Vec<Due>>""#,
            lease,
            LEASE.as_secs_f64()
        );
        Ok(batch.fetch_optional(&self.pool).await?.filter(|batch| !batch.due.is_empty()))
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
            r#"SELECT json_build_object(
                'id', id, 'event', event_json(e), 'state', state, 'attempts', attempts,
                'nextAttemptAt', CASE state WHEN 'pending' THEN due_at END
            ) AS "delivery!: Json<Delivery>"
            FROM deliveries JOIN events e USING (txid, number)
            WHERE webhook_id = $1 AND ($2::text IS NULL OR state = $2) AND (txid, number) < ($3, $4)
            ORDER BY txid DESC, number DESC LIMIT $5"#,
            webhook,
            state.map(<&str>::from),
            before.0,
            before.1,
            limit as i64 + 1
        );
        Ok(Page::cut(values(deliveries.fetch_all(&self.pool).await?), limit, |delivery| delivery.event.id.clone()))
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
