//! Which tickets are to be read again, by whom, and how far each has come.

use std::time::Duration;

use domain::IntegrationName;
use domain::tickets::{Listed, SyncProgress, TicketId};
use serde::Deserialize;
use serde_json::json;
use sqlx::types::Json;
use uuid::Uuid;

use crate::{Error, Result, Store, Tx};

/// How long a ticket's lease lasts after each save or renewal.
pub const LEASE: Duration = Duration::from_secs(20);

/// The right to act on a ticket. Each write with one that another worker has taken over fails.
#[derive(Clone, Debug, Deserialize)]
pub struct Lease {
    pub integration: IntegrationName,
    pub id: TicketId,
    lease: Uuid,
}

/// What is kept about a ticket.
#[derive(Debug, Default, Deserialize)]
pub struct SyncState {
    pub operation_id: Option<Uuid>,
    pub progress: SyncProgress,
    /// The visits in a row that failed.
    pub failures: u32,
    /// The operation's, or else that of the last delivery.
    pub traceparent: Option<String>,
}

/// How a visit ended.
#[derive(Clone, Copy, Debug)]
pub enum Visited {
    Done,
    RetryIn(Duration),
    /// Until a delivery or a poll names the ticket again.
    GivenUp,
}

fn held(result: sqlx::postgres::PgQueryResult) -> Result<()> {
    if result.rows_affected() == 1 { Ok(()) } else { Err(Error::LeaseLost) }
}

impl Tx {
    /// Makes this the ticket's operation, so that there is never one that the ticket doesn't know of.
    pub async fn tie_ticket(&mut self, lease: &Lease, operation: Uuid, progress: &SyncProgress) -> Result<()> {
        let tie = sqlx::query!(
            "UPDATE tickets SET operation_id = $4, progress = $5, following = true
            WHERE integration = $1 AND id = $2 AND lease = $3",
            &*lease.integration,
            &*lease.id,
            lease.lease,
            operation,
            json!(progress)
        );
        held(tie.execute(&mut *self.db).await?)
    }
}

impl Store {
    /// Has the ticket read again, also if it is being read right now.
    pub async fn ask_visit(&self, name: &IntegrationName, id: &TicketId, traceparent: Option<String>) -> Result<()> {
        sqlx::query!(
            "INSERT INTO tickets (integration, id, traceparent) VALUES ($1, $2, $3)
            ON CONFLICT (integration, id) DO UPDATE SET due = true, traceparent = $3",
            &**name,
            &**id,
            traceparent
        )
        .execute(&self.pool)
        .await?;
        Ok(())
    }

    /// Asks for a visit to each listed ticket that has changed. Those with an unfinished operation get one too, because
    /// an approval needn't change its ticket, and a closed ticket isn't listed.
    pub async fn ask_visits(&self, name: &IntegrationName, open: &[Listed]) -> Result<()> {
        sqlx::query!(
            "INSERT INTO tickets AS t (integration, id, version)
            SELECT $1::text, id, max(version) FROM jsonb_to_recordset($2) AS open (id text, version text) GROUP BY id ORDER BY id
            ON CONFLICT (integration, id) DO UPDATE SET due = true, version = excluded.version
            WHERE t.version IS DISTINCT FROM excluded.version",
            &**name,
            json!(open)
        )
        .execute(&self.pool)
        .await?;
        sqlx::query!("UPDATE tickets SET due = true WHERE integration = $1 AND following", &**name)
            .execute(&self.pool)
            .await?;
        Ok(())
    }

    /// Leases the ticket that has waited longest of those that were named, whose operation has moved on, or whose worker
    /// died.
    pub async fn take_ticket(&self, name: &IntegrationName) -> Result<Option<(Lease, SyncState)>> {
        let taken = sqlx::query!(
            r#"WITH next AS (
                SELECT t.id, operation_version(o) AS seen, o.id IS NOT NULL AND o.finished_at IS NULL AS following,
                    coalesce(o.traceparent, t.traceparent) AS traceparent
                FROM tickets t LEFT JOIN operations o ON o.id = t.operation_id
                WHERE integration = $1 AND t.not_before <= now() AND (due OR following OR t.lease IS NOT NULL)
                    AND (due OR t.lease IS NOT NULL OR seen IS DISTINCT FROM operation_version(o))
                    AND NOT EXISTS (SELECT FROM ticket_systems WHERE integration = $1 AND paused_until > now())
                ORDER BY t.not_before LIMIT 1 FOR UPDATE OF t SKIP LOCKED
            )
            UPDATE tickets t SET lease = gen_random_uuid(), not_before = now() + make_interval(secs => $2), due = false,
                seen = next.seen, following = next.following, traceparent = next.traceparent
            FROM next WHERE integration = $1 AND t.id = next.id
            RETURNING to_json(t) AS "lease!: Json<Lease>", to_json(t) AS "case!: Json<SyncState>""#,
            &**name,
            LEASE.as_secs_f64()
        );
        Ok(taken.fetch_optional(&self.pool).await?.map(|row| (row.lease.0, row.case.0)))
    }

    pub async fn case(&self, name: &IntegrationName, id: &TicketId) -> Result<SyncState> {
        let case = sqlx::query_scalar!(
            r#"SELECT to_json(t) AS "case!: Json<SyncState>" FROM tickets t WHERE integration = $1 AND id = $2"#,
            &**name,
            &**id
        );
        Ok(case.fetch_optional(&self.pool).await?.map(|row| row.0).unwrap_or_default())
    }

    /// Renews the lease, and saves the progress if it is given.
    pub async fn keep_ticket(&self, lease: &Lease, progress: Option<&SyncProgress>) -> Result<()> {
        let renewal = sqlx::query!(
            "UPDATE tickets SET not_before = now() + make_interval(secs => $4), progress = coalesce($5, progress)
            WHERE integration = $1 AND id = $2 AND lease = $3",
            &*lease.integration,
            &*lease.id,
            lease.lease,
            LEASE.as_secs_f64(),
            progress.map(|progress| json!(progress))
        );
        held(renewal.execute(&self.pool).await?)
    }

    pub async fn leave_ticket(&self, lease: &Lease, visited: Visited) -> Result<()> {
        let pause = if let Visited::RetryIn(pause) = visited { Some(pause.as_secs_f64()) } else { None };
        let release = sqlx::query!(
            "UPDATE tickets SET lease = NULL, not_before = now() + make_interval(secs => coalesce($4::float8, 0)),
                due = due OR $4 IS NOT NULL, failures = CASE WHEN $4 IS NULL THEN 0 ELSE failures + 1 END,
                version = CASE WHEN NOT $5 THEN version END
            WHERE integration = $1 AND id = $2 AND lease = $3",
            &*lease.integration,
            &*lease.id,
            lease.lease,
            pause,
            matches!(visited, Visited::GivenUp)
        );
        held(release.execute(&self.pool).await?)
    }

    /// Whether it is this worker's turn to poll.
    pub async fn take_poll(&self, name: &IntegrationName, every: Duration) -> Result<bool> {
        let taking = sqlx::query!(
            "INSERT INTO ticket_systems AS s (integration, polled_at) VALUES ($1, now())
            ON CONFLICT (integration) DO UPDATE SET polled_at = now()
            WHERE s.polled_at <= now() - make_interval(secs => $2) AND s.paused_until <= now()",
            &**name,
            every.as_secs_f64()
        );
        Ok(taking.execute(&self.pool).await?.rows_affected() == 1)
    }

    /// No worker begins a visit or a poll for this long.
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
}
