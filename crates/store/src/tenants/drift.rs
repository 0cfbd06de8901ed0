//! Scheduling drift checks, and storing what they found.

use std::collections::BTreeSet;

use domain::{AddonDrift, Drift, Finding, ObjectKey, labels};
use serde_json::json;
use uuid::Uuid;

use crate::database::{Result, Store, Tx};

impl Tx {
    /// Schedules a drift check of the tenants that claim these namespaces and classes, and of those that only observe
    /// `busy`. A new tenant's is put off a little, because its changes are its own delivery.
    pub async fn schedule_drift_checks(
        &mut self,
        changed: &BTreeSet<ObjectKey>,
        busy: &BTreeSet<ObjectKey>,
    ) -> Result<()> {
        sqlx::query!(
            "INSERT INTO tasks AS r (kind, key, due_at)
            SELECT DISTINCT 'drift-check', t.name, now() + CASE WHEN t.applied_revision IS NULL THEN interval '2 seconds' ELSE '0' END
            FROM (
                SELECT * FROM jsonb_to_recordset($1) AS changed (cluster text, kind text, name text)
                UNION ALL SELECT * FROM jsonb_to_recordset($2) AS busy (cluster text, kind text, name text) WHERE 'observe' = (
                    SELECT body #>> ARRAY['metadata', 'labels', $3] FROM mirror_objects
                    WHERE (cluster, namespace, kind, name) = (busy.cluster, '', busy.kind, busy.name)
                )
            ) k, LATERAL (
                SELECT name, applied_revision FROM tenants
                WHERE id = (SELECT tenant_id FROM claims WHERE (cluster, kind, name) = (k.cluster, k.kind, k.name)) LIMIT 1
            ) t ORDER BY 2
            ON CONFLICT (kind, key) DO UPDATE SET due_at = least(r.due_at, excluded.due_at)",
            json!(changed),
            json!(busy),
            labels::FENCES
        )
        .execute(&mut *self.db)
        .await?;
        Ok(())
    }

    pub async fn save_addon_drift(&mut self, tenant: Uuid, key: &ObjectKey, drift: Option<&AddonDrift>) -> Result<()> {
        sqlx::query!(
            "UPDATE inventory SET drift = $6 WHERE (tenant_id, cluster, namespace, kind, name) = ($1, $2, $3, $4, $5)",
            tenant,
            &*key.cluster,
            key.namespace.as_deref().unwrap_or_default(),
            <&str>::from(key.kind),
            key.name,
            drift.map(|drift| json!(drift))
        )
        .execute(&mut *self.db)
        .await?;
        Ok(())
    }

    pub async fn save_drift(&mut self, tenant: Uuid, drift: &[Drift]) -> Result<()> {
        sqlx::query!("UPDATE tenants SET drift = $2 WHERE id = $1", tenant, json!(drift))
            .execute(&mut *self.db)
            .await?;
        Ok(())
    }
}

impl Store {
    pub async fn save_findings(&self, tenant: Uuid, findings: &[Finding]) -> Result<()> {
        sqlx::query!(
            "UPDATE tenants SET would_refuse = $2 WHERE id = $1 AND would_refuse <> $2",
            tenant,
            json!(findings)
        )
        .execute(&self.pool)
        .await?;
        Ok(())
    }
}
