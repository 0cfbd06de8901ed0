//! Figures for the metrics. Each comes from an index or a small table, so none grows with the history.

use domain::{IntegrationName, State};
use sqlx::types::Json;

use crate::database::{Result, Store, texts};

/// The operations that haven't ended and stand alike.
pub struct Open {
    /// An operation's state, or `waiting` for one that runs but stands still.
    pub state: String,
    pub count: i64,
    /// Since the oldest was asked for, or else approved.
    pub oldest_seconds: f64,
}

pub struct Tenants {
    pub all: i64,
    pub drifted: i64,
}

/// The webhooks' deliveries, for the subscriptions that are on.
pub struct Deliveries {
    /// Those that haven't failed yet.
    pub new: i64,
    pub retrying: i64,
    /// How long the most overdue one has waited for its attempt.
    pub lag_seconds: f64,
    /// In the last hour, after their last retry.
    pub given_up: i64,
}

/// One integration's tickets that are to be read or written to.
pub struct Tickets {
    pub integration: String,
    pub new: i64,
    pub retrying: i64,
}

/// An operation that has ended.
#[derive(Debug, serde::Deserialize)]
pub struct Ending {
    pub kind: String,
    pub state: State,
    /// From its request, unless it waited for an approval.
    pub seconds: Option<f64>,
}

/// A place in the audit trail.
#[derive(Clone, Copy)]
pub struct Mark(i64);

impl Store {
    /// Every state is there, also when no operation is in it.
    pub async fn open_operations(&self) -> Result<Vec<Open>> {
        let open = sqlx::query_as!(
            Open,
            r#"SELECT state AS "state!", count(since) AS "count!",
                coalesce(extract(epoch FROM now() - min(since)), 0)::float8 AS "oldest_seconds!"
            FROM unnest(ARRAY['awaiting-approval', 'queued', 'running', 'waiting']) AS state LEFT JOIN (
                SELECT CASE WHEN state = 'running' AND waiting_for IS NOT NULL THEN 'waiting' ELSE state END AS state,
                    coalesce((
                        SELECT time FROM events e
                        WHERE o.approved_by IS NOT NULL AND (e.tenant, operation_id, type) = (o.tenant, o.id, 'operation.approved')
                        ORDER BY txid DESC, number DESC LIMIT 1
                    ), created_at) AS since
                FROM operations o WHERE finished_at IS NULL
            ) open USING (state)
            GROUP BY state"#
        );
        Ok(open.fetch_all(&self.pool).await?)
    }

    pub async fn count_tenants(&self) -> Result<Tenants> {
        let counts = sqlx::query_as!(
            Tenants,
            r#"SELECT (SELECT count(*) FROM tenants) AS "all!", (SELECT count(*) FROM tenants WHERE drift <> '[]') AS "drifted!""#
        );
        Ok(counts.fetch_one(&self.pool).await?)
    }

    pub async fn count_deliveries(&self) -> Result<Deliveries> {
        let counts = sqlx::query_as!(
            Deliveries,
            r#"SELECT count(*) FILTER (WHERE failures = 0) AS "new!", count(*) FILTER (WHERE failures > 0) AS "retrying!",
                greatest(extract(epoch FROM now() - min(due_at)), 0)::float8 AS "lag_seconds!",
                (SELECT count(*) FROM deliveries WHERE state = 'failed' AND due_at > now() - interval '1 hour') AS "given_up!"
            FROM deliveries JOIN webhooks w ON w.id = webhook_id WHERE enabled AND state = 'pending'"#
        );
        Ok(counts.fetch_one(&self.pool).await?)
    }

    pub async fn count_tickets(&self, integrations: impl Iterator<Item = &IntegrationName>) -> Result<Vec<Tickets>> {
        let counts = sqlx::query_as!(
            Tickets,
            r#"SELECT integration AS "integration!", count(*) FILTER (WHERE failures = 0) AS "new!",
                count(*) FILTER (WHERE failures > 0) AS "retrying!"
            FROM unnest($1::text[]) AS integration
            LEFT JOIN (SELECT split_part(key, '/', 1) AS integration, failures FROM tasks WHERE kind = 'ticket-sync') open USING (integration)
            GROUP BY integration"#,
            &texts(integrations)
        );
        Ok(counts.fetch_all(&self.pool).await?)
    }

    /// What has ended since the mark, and the mark to go on from. Without a mark, nothing has.
    pub async fn endings(&self, since: Option<Mark>) -> Result<(Vec<Ending>, Mark)> {
        let row = sqlx::query!(
            r#"SELECT mark AS "mark!", (
                SELECT coalesce(json_agg(json_build_object(
                    'kind', kind, 'state', split_part(type, '.', 2),
                    'seconds', CASE WHEN approved_by IS NULL THEN extract(epoch FROM time - created_at) END
                )), '[]')
                FROM events JOIN operations o ON o.id = operation_id
                WHERE txid >= $1 AND txid < mark
                    AND type IN ('operation.succeeded', 'operation.failed', 'operation.rejected', 'operation.cancelled')
            ) AS "endings!: Json<Vec<Ending>>"
            FROM (SELECT shifted(pg_snapshot_xmin(pg_current_snapshot())) AS mark) settled"#,
            since.map(|mark| mark.0)
        );
        let row = row.fetch_one(&self.pool).await?;
        Ok((row.endings.0, Mark(row.mark)))
    }
}
