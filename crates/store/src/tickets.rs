//! How far each ticket has come. Its row is never pruned: it is what keeps a ticket from asking twice.

use std::time::Duration;

use domain::IntegrationName;
use domain::tickets::{Listed, SyncProgress, TicketId};
use serde::Deserialize;
use serde_json::json;
use sqlx::types::Json;
use uuid::Uuid;

use crate::database::{Result, Store, Tx};

/// What is kept about a ticket.
#[derive(Debug, Default, Deserialize)]
pub struct SyncState {
    pub operation_id: Option<Uuid>,
    pub progress: SyncProgress,
    /// The operation's, or else that of the last delivery.
    pub traceparent: Option<String>,
}

impl Tx {
    /// Saves a ticket's progress, and with it the operation that it has just submitted, if there is one. The caller has
    /// renewed the lease on the ticket's task in this transaction.
    pub async fn save_ticket(
        &mut self,
        name: &IntegrationName,
        id: &TicketId,
        progress: &SyncProgress,
        operation: Option<Uuid>,
    ) -> Result<()> {
        sqlx::query!(
            "UPDATE tickets SET progress = $3, operation_id = coalesce($4, operation_id) WHERE (integration, id) = ($1, $2)",
            &**name,
            &**id,
            json!(progress),
            operation
        )
        .execute(&mut *self.db)
        .await?;
        Ok(())
    }
}

impl Store {
    /// Has the ticket read again, also if it is being read right now.
    pub async fn schedule_sync(
        &self,
        name: &IntegrationName,
        id: &TicketId,
        traceparent: Option<String>,
    ) -> Result<()> {
        sqlx::query!(
            "WITH named AS (
                INSERT INTO tickets (integration, id, traceparent) VALUES ($1, $2, $3)
                ON CONFLICT (integration, id) DO UPDATE SET traceparent = $3 RETURNING id
            )
            INSERT INTO tasks AS t (kind, key, due_at) SELECT 'ticket-sync', $1 || '/' || id, now() FROM named
            ON CONFLICT (kind, key) DO UPDATE SET due_at = now() WHERE t.failures = 0 OR t.lease IS NOT NULL",
            &**name,
            &**id,
            traceparent
        )
        .execute(&self.pool)
        .await?;
        Ok(())
    }

    /// Has each listed ticket read again that has changed. So are those with an open operation, because an approval
    /// needn't change its ticket, and a closed ticket isn't listed. One that is backing off keeps its time.
    pub async fn schedule_syncs(&self, name: &IntegrationName, open: &[Listed]) -> Result<()> {
        sqlx::query!(
            "WITH changed AS (
                INSERT INTO tickets AS t (integration, id, version)
                SELECT $1::text, id, max(version) FROM jsonb_to_recordset($2) AS open (id text, version text) GROUP BY id ORDER BY id
                ON CONFLICT (integration, id) DO UPDATE SET version = excluded.version
                WHERE t.version IS DISTINCT FROM excluded.version RETURNING id
            )
            INSERT INTO tasks AS t (kind, key, due_at) SELECT 'ticket-sync', $1 || '/' || id, now() FROM (
                TABLE changed
                UNION SELECT t.id FROM operations o JOIN tickets t ON operation_id = o.id WHERE finished_at IS NULL AND integration = $1
            ) due ORDER BY id
            ON CONFLICT (kind, key) DO UPDATE SET due_at = least(t.due_at, now()) WHERE t.failures = 0 OR t.lease IS NOT NULL",
            &**name,
            json!(open)
        )
        .execute(&self.pool)
        .await?;
        Ok(())
    }

    pub async fn sync_state(&self, name: &IntegrationName, id: &TicketId) -> Result<SyncState> {
        let state = sqlx::query_scalar!(
            r#"SELECT to_json(state) AS "state!: Json<SyncState>" FROM (
                SELECT operation_id, progress, coalesce(o.traceparent, t.traceparent) AS traceparent
                FROM tickets t LEFT JOIN operations o ON o.id = operation_id WHERE (integration, t.id) = ($1, $2)
            ) state"#,
            &**name,
            &**id
        );
        Ok(state.fetch_optional(&self.pool).await?.map(|row| row.0).unwrap_or_default())
    }

    /// Makes the next poll that lists the ticket take it for changed.
    pub async fn forget_ticket_version(&self, name: &IntegrationName, id: &TicketId) -> Result<()> {
        sqlx::query!("UPDATE tickets SET version = NULL WHERE (integration, id) = ($1, $2)", &**name, &**id)
            .execute(&self.pool)
            .await?;
        Ok(())
    }

    /// No worker begins a sync or a poll for this long.
    pub async fn pause_integration(&self, name: &IntegrationName, pause: Duration) -> Result<()> {
        sqlx::query!(
            "INSERT INTO ticket_systems AS s (integration, paused_until) VALUES ($1, now() + make_interval(secs => $2))
            ON CONFLICT (integration) DO UPDATE SET paused_until = greatest(s.paused_until, excluded.paused_until)",
            &**name,
            pause.as_secs_f64()
        )
        .execute(&self.pool)
        .await?;
        Ok(())
    }

    /// What is left of an integration's pause.
    pub async fn integration_pause(&self, name: &IntegrationName) -> Result<Option<Duration>> {
        let seconds = sqlx::query_scalar!(
            r#"SELECT extract(epoch FROM paused_until - now())::float8 AS "seconds!" FROM ticket_systems
            WHERE integration = $1 AND paused_until > now()"#,
            &**name
        );
        Ok(seconds.fetch_optional(&self.pool).await?.map(Duration::from_secs_f64))
    }
}
