use domain::*;
use serde::Deserialize;
use serde_json::json;
use sqlx::types::Json;
use uuid::Uuid;

use crate::tenants::visible;
use crate::{Result, Store, Tx, values};

/// An operation, with what only Tenantry needs to know of it.
#[derive(Clone, Debug, Deserialize)]
pub struct OperationRecord {
    pub operation: Operation,
    pub tenant_id: Uuid,
    /// A repair, a deletion and a release have none.
    pub target_id: Option<Uuid>,
    /// It only takes access away.
    pub revokes: bool,
    pub leaver: Option<Identity>,
    /// A `platform-admin` asked.
    pub privileged: bool,
    /// Tenantry itself asked.
    pub automatic: bool,
    pub traceparent: Option<String>,
    pub attempts: i32,
    pub lease: Option<Uuid>,
    /// Whether that lease hasn't run out.
    pub leased: bool,
    /// Whether its pause before the next attempt is over.
    pub due: bool,
}

#[derive(Debug, Default)]
pub struct OperationFilter<'a> {
    pub tenant: Option<&'a TenantName>,
    pub state: Option<State>,
    pub before: Option<Uuid>,
}

impl Store {
    pub async fn operation(&self, scope: Scope<'_>, id: Uuid) -> Result<Option<Operation>> {
        let visible = visible(scope);
        let operation = sqlx::query_scalar!(
            r#"SELECT operation_json(o) AS "operation!: Json<Operation>" FROM operations o
            WHERE id = $1 AND coalesce(requested_by = $2 OR (SELECT tags && $3 FROM tenants WHERE id = o.tenant_id), $2 IS NULL)"#,
            id,
            scope.limited_to().map(|caller| &caller.subject),
            visible.as_deref()
        );
        Ok(operation.fetch_optional(&self.pool).await?.map(|row| row.0))
    }

    /// The newest first.
    pub async fn operations(
        &self,
        scope: Scope<'_>,
        filter: &OperationFilter<'_>,
        limit: usize,
    ) -> Result<Page<Operation>> {
        let reach = self.reach(scope).await?;
        let operations = sqlx::query_scalar!(
            r#"SELECT operation_json(o) AS "operation!: Json<Operation>" FROM (
                SELECT * FROM operations WHERE id < $1 AND ($2::text IS NULL OR requested_by = $2 OR tenant_id = ANY ($3))
                    AND ($4::text IS NULL OR tenant = $4) AND ($5::text IS NULL OR state = $5)
                ORDER BY id DESC LIMIT $6
            ) o ORDER BY id DESC"#,
            filter.before.unwrap_or(Uuid::max()),
            scope.limited_to().map(|caller| &caller.subject),
            reach.as_ref().map(|reach| &reach.ids[..]),
            filter.tenant.map(|name| &**name),
            filter.state.map(<&str>::from),
            limit as i64 + 1
        );
        let operations = operations.persistent(false).fetch_all(&self.pool).await?;
        Ok(Page::cut(values(operations), limit, |operation| operation.id.to_string()))
    }

    /// Those that have awaited an approval for too long.
    pub async fn expired(&self) -> Result<Vec<Uuid>> {
        let expired =
            sqlx::query_scalar!("SELECT id FROM operations WHERE finished_at IS NULL AND expires_at <= now()");
        Ok(expired.fetch_all(&self.pool).await?)
    }
}

impl Tx {
    /// Stores an operation and ends any lease on it. One that is queued takes the last turn of its tenant's line.
    pub async fn save(&mut self, record: &OperationRecord) -> Result<()> {
        let operation = &record.operation;
        sqlx::query!(
            "INSERT INTO operations AS o (
                id, tenant_id, tenant, kind, state, target_id, revision, plan, requested_by, via, ticket, revokes,
                privileged, automatic, traceparent, approved_by, comment, checks, retained_volumes, error, created_at,
                expires_at, finished_at, leaver, turn
            ) VALUES (
                $1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, $17, $18, $19, nullif($20::jsonb, 'null'),
                $21, $22, $23, $24, CASE WHEN $5 IN ('queued', 'succeeded') THEN nextval('turns') END
            )
            ON CONFLICT (id) DO UPDATE SET
                state = $5, target_id = $6, revision = $7, plan = $8, approved_by = $16, comment = $17, checks = $18,
                retained_volumes = $19, error = excluded.error, expires_at = $22, finished_at = $23,
                turn = CASE WHEN $5 = 'queued' THEN excluded.turn ELSE o.turn END, lease = NULL, lease_until = NULL,
                not_before = NULL, waiting_for = NULL, stage = CASE WHEN $5 <> 'succeeded' THEN o.stage END",
            operation.id,
            record.tenant_id,
            &*operation.tenant,
            <&str>::from(operation.kind),
            <&str>::from(operation.state),
            record.target_id,
            operation.revision,
            Json(&operation.plan) as _,
            operation.requested_by,
            operation.via,
            operation.ticket,
            record.revokes,
            record.privileged,
            record.automatic,
            record.traceparent,
            operation.approved_by,
            operation.comment,
            json!(operation.checks),
            json!(operation.retained_volumes),
            json!(operation.error),
            operation.created_at,
            operation.expires_at,
            operation.finished_at,
            record.leaver.as_ref().map(|who| json!(who))
        )
        .execute(&mut *self.db)
        .await?;
        Ok(())
    }

    /// Stores an operation's target, revision and plan, and leaves its turn and its lease as they are.
    pub async fn retarget(&mut self, OperationRecord { operation, target_id, .. }: &OperationRecord) -> Result<()> {
        sqlx::query!(
            "UPDATE operations SET target_id = $2, revision = $3, plan = $4 WHERE id = $1",
            operation.id,
            *target_id,
            operation.revision,
            Json(&operation.plan) as _
        )
        .execute(&mut *self.db)
        .await?;
        Ok(())
    }

    /// The last operation that a person asked for on a tenant of this name.
    pub async fn latest(&mut self, tenant: &TenantName) -> Result<Option<OperationRecord>> {
        let record = sqlx::query_scalar!(
            r#"SELECT record_json(o) AS "record!: Json<OperationRecord>" FROM operations o
            WHERE tenant = $1 AND NOT automatic ORDER BY id DESC LIMIT 1"#,
            &**tenant
        );
        Ok(record.fetch_optional(&mut *self.db).await?.map(|row| row.0))
    }

    /// The plans of the tenant's automatic repairs since then.
    pub async fn repairs_since(&mut self, tenant: Uuid, since: Timestamp) -> Result<Vec<Plan>> {
        let plans = sqlx::query_scalar!(
            r#"SELECT plan AS "plan: Json<Plan>" FROM operations WHERE tenant_id = $1 AND automatic AND created_at > $2"#,
            tenant,
            since
        );
        Ok(values(plans.fetch_all(&mut *self.db).await?))
    }

    /// Ties a caller's key to this operation. If the key is taken, answers with the request's fingerprint and the
    /// operation that it was first used for; a transaction that is taking it is waited for.
    pub async fn use_key(
        &mut self,
        caller: &str,
        key: &str,
        fingerprint: &[u8],
        operation: Uuid,
    ) -> Result<Option<(Vec<u8>, Operation)>> {
        let inserted = sqlx::query!(
            "INSERT INTO idempotency_keys (caller, key, fingerprint, operation_id) VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING",
            caller,
            key,
            fingerprint,
            operation
        );
        if inserted.execute(&mut *self.db).await?.rows_affected() == 1 {
            return Ok(None);
        }
        let first = sqlx::query!(
            r#"SELECT fingerprint, operation_json(o) AS "operation!: Json<Operation>"
            FROM idempotency_keys JOIN operations o ON o.id = operation_id WHERE caller = $1 AND key = $2"#,
            caller,
            key
        );
        let first = first.fetch_one(&mut *self.db).await?;
        Ok(Some((first.fingerprint, first.operation.0)))
    }
}
