use domain::*;
use serde_json::json;
use sqlx::PgExecutor;
use sqlx::types::Json;

use crate::{Error, Lease, Result, Store, TenantState, Tx};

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
        Ok(crate::values(objects.fetch_all(&self.pool).await?))
    }

    /// Stores how a tenant's inventory went from `before` to `after`, if the lease still holds.
    pub async fn record(
        &self,
        lease: Lease,
        stage: Option<Stage>,
        before: &Inventory,
        after: &Inventory,
    ) -> Result<()> {
        record(&self.pool, lease, stage, before, after).await
    }
}

impl Tx {
    /// Locks the tenant, stores the last of a run's results, and reads the tenant as it then is.
    pub async fn end_run(
        &mut self,
        started: &TenantState,
        lease: Lease,
        stage: Option<Stage>,
        before: &Inventory,
        after: &Inventory,
    ) -> Result<TenantState> {
        self.lock("tenant", &started.name).await?;
        record(&mut *self.db, lease, stage, before, after).await?;
        let known = Vec::from_iter(started.targets.keys().copied());
        let mut tenant = self.dossier_without(&started.name, Some(&known)).await?.ok_or(Error::LeaseLost)?;
        tenant.targets.extend(started.targets.clone());
        Ok(TenantState { inventory: after.clone(), ..tenant })
    }
}

async fn record(
    db: impl PgExecutor<'_>,
    lease: Lease,
    stage: Option<Stage>,
    before: &Inventory,
    after: &Inventory,
) -> Result<()> {
    let changed = after.iter().filter(|(key, entry)| before.get(key) != Some(entry));
    let dropped: Vec<_> = before.keys().filter(|key| !after.contains_key(key)).collect();
    let leased = sqlx::query_scalar!(
        "WITH leased AS (
            UPDATE operations SET stage = coalesce($3, stage), waiting_for = CASE WHEN $3 IS NULL THEN waiting_for END
            WHERE id = $1 AND lease = $2 RETURNING tenant_id
        ), written AS (
            INSERT INTO inventory (tenant_id, cluster, namespace, kind, name, uid, version, body, intent, drift)
            SELECT tenant_id, cluster, coalesce(namespace, ''), kind, name, uid, version, body, intent, drift
            FROM leased, jsonb_to_recordset($4)
                AS r (cluster text, namespace text, kind text, name text, uid text, version text, body jsonb, intent jsonb, drift jsonb)
            ON CONFLICT (tenant_id, cluster, namespace, kind, name) DO UPDATE
            SET uid = excluded.uid, version = excluded.version, body = excluded.body, intent = excluded.intent,
                drift = excluded.drift, written_at = now()
        ), dropped AS (
            DELETE FROM inventory i USING leased, jsonb_to_recordset($5) AS r (cluster text, namespace text, kind text, name text)
            WHERE (i.tenant_id, i.cluster, i.namespace, i.kind, i.name)
                = (leased.tenant_id, r.cluster, coalesce(r.namespace, ''), r.kind, r.name)
        )
        SELECT tenant_id FROM leased",
        lease.operation,
        lease.token,
        stage.map(|stage| stage.to_string()),
        crate::rows(changed) as _,
        json!(dropped)
    );
    leased.fetch_optional(db).await?.map(drop).ok_or(Error::LeaseLost)
}
