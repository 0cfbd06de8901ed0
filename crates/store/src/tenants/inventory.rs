//! What has been written for a tenant. A worker changes it only under the tenant's lock, and while its lease holds.

use domain::{Inventory, Kind, ObjectKey, Objects, Plan, Stage, Tenant};
use lifecycle::TenantState;
use serde_json::json;
use sqlx::PgExecutor;
use sqlx::types::Json;
use uuid::Uuid;

use crate::database::{Error, Result, Store, Tx, rows, values};
use crate::tasks::Lease;

/// How far a run has come since it was last recorded.
#[derive(Clone, Copy)]
pub struct RunProgress<'a> {
    pub lease: &'a Lease,
    pub tenant: Uuid,
    /// Absent where the worker only records what it has read.
    pub operation: Option<Uuid>,
    /// The last stage in which this run has begun to write.
    pub stage: Option<Stage>,
    pub has_written: bool,
    /// The operation's plan, if the run has added to it.
    pub plan: Option<&'a Plan>,
    pub before: &'a Inventory,
    pub after: &'a Inventory,
}

impl Store {
    /// The tenant's objects, or those of one kind, as they were last written. There are none before its first revision is
    /// whole.
    pub async fn delivered(&self, tenant: &Tenant, kind: Option<Kind>) -> Result<Objects> {
        let objects = sqlx::query_scalar!(
            r#"SELECT json_build_array(object_key(cluster, namespace, kind, name), body)
                AS "pair!: Json<(ObjectKey, serde_json::Value)>"
            FROM inventory WHERE tenant_id = $1 AND body IS NOT NULL AND $2 AND kind = coalesce($3, kind)"#,
            tenant.id,
            tenant.applied_revision.is_some(),
            kind.map(<&str>::from)
        );
        Ok(values(objects.fetch_all(&self.pool).await?))
    }

    pub async fn record(&self, progress: RunProgress<'_>) -> Result<()> {
        record(&self.pool, progress).await
    }
}

impl Tx {
    /// Locks the tenant, stores the last of a run's progress, and reads the tenant as it then is.
    pub async fn record(&mut self, earlier: &TenantState, progress: RunProgress<'_>) -> Result<TenantState> {
        record(&mut *self.db, progress).await?;
        let tenant = self.read_state(&earlier.name, Some(earlier)).await?.ok_or(Error::LeaseLost)?;
        Ok(TenantState { inventory: progress.after.clone(), ..tenant })
    }
}

/// The update of the task waits for the tenant's lock, and then sees whether a cancellation has ended the lease.
async fn record(db: impl PgExecutor<'_>, progress: RunProgress<'_>) -> Result<()> {
    let RunProgress { lease, tenant, operation, stage, has_written, plan, before, after } = progress;
    let changed = after.iter().filter(|(key, entry)| before.get(key) != Some(entry));
    let dropped: Vec<_> = before.keys().filter(|key| !after.contains_key(key)).collect();
    let leased = sqlx::query!(
        "WITH leased AS (
            UPDATE tasks SET lease_until = now() + make_interval(secs => $4)
            FROM pg_advisory_xact_lock(hashtext('tenant'), hashtext($2))
            WHERE (kind, key, lease) = ($1, $2, $3) AND lease_until > clock_timestamp() RETURNING $5::uuid AS tenant_id
        ), progressed AS (
            UPDATE operations SET stage = coalesce($7, stage), has_written = has_written OR $8, plan = coalesce($9, plan),
                waiting_for = CASE WHEN $7 IS NULL THEN waiting_for END
            FROM leased WHERE id = $6
        ), written AS (
            INSERT INTO inventory (tenant_id, cluster, namespace, kind, name, uid, version, body, intent, drift)
            SELECT tenant_id, cluster, coalesce(namespace, ''), kind, name, uid, version, body, intent, drift
            FROM leased, jsonb_to_recordset($10)
                AS r (cluster text, namespace text, kind text, name text, uid text, version text, body jsonb, intent jsonb, drift jsonb)
            ON CONFLICT (tenant_id, cluster, namespace, kind, name) DO UPDATE
            SET uid = excluded.uid, version = excluded.version, body = excluded.body, intent = excluded.intent,
                drift = excluded.drift, written_at = now()
        ), dropped AS (
            DELETE FROM inventory i USING leased, jsonb_to_recordset($11) AS r (cluster text, namespace text, kind text, name text)
            WHERE (i.tenant_id, i.cluster, i.namespace, i.kind, i.name)
                = (leased.tenant_id, r.cluster, coalesce(r.namespace, ''), r.kind, r.name)
        )
        SELECT FROM leased",
        <&str>::from(lease.task.kind),
        lease.task.key,
        lease.token,
        lease.task.kind.lease_duration().as_secs_f64(),
        tenant,
        operation,
        stage.map(|stage| stage.to_string()),
        has_written,
        plan.map(Json) as _,
        rows(changed) as _,
        json!(dropped)
    );
    leased.fetch_optional(db).await?.map(drop).ok_or(Error::LeaseLost)
}
