//! Which tenants are to be looked over for drift, and what was found.

use std::collections::BTreeSet;
use std::time::Duration;

use domain::*;
use serde::Deserialize;
use serde_json::json;
use sqlx::types::Json;
use uuid::Uuid;

use crate::{Result, Store, Tx, values};

#[derive(Debug, Deserialize)]
pub struct Review {
    pub tenant: TenantName,
    due_at: Timestamp,
}

impl Tx {
    pub async fn ask_review(&mut self, tenant: &TenantName, within: Duration) -> Result<()> {
        sqlx::query!(
            "INSERT INTO reviews AS r VALUES ($1, now() + make_interval(secs => $2))
            ON CONFLICT (tenant) DO UPDATE SET due_at = least(r.due_at, excluded.due_at)",
            &**tenant,
            within.as_secs_f64()
        )
        .execute(&mut *self.db)
        .await?;
        Ok(())
    }

    /// Asks for a review of the tenants that claim these namespaces and classes, and of those that only observe `busy`.
    /// A new tenant's is put off a little, because its changes are its own delivery.
    pub async fn ask_reviews(&mut self, changed: &BTreeSet<ObjectKey>, busy: &BTreeSet<ObjectKey>) -> Result<()> {
        sqlx::query!(
            "INSERT INTO reviews AS r
            SELECT DISTINCT t.name, now() + CASE WHEN t.applied_revision IS NULL THEN interval '2 seconds' ELSE '0' END
            FROM (
                SELECT * FROM jsonb_to_recordset($1) AS changed (cluster text, kind text, name text)
                UNION ALL SELECT * FROM jsonb_to_recordset($2) AS busy (cluster text, kind text, name text) WHERE 'observe' = (
                    SELECT body #>> ARRAY['metadata', 'labels', $3] FROM mirror_objects
                    WHERE (cluster, namespace, kind, name) = (busy.cluster, '', busy.kind, busy.name)
                )
            ) k, LATERAL (
                SELECT name, applied_revision FROM tenants
                WHERE id = (SELECT tenant_id FROM claims WHERE (cluster, kind, name) = (k.cluster, k.kind, k.name)) LIMIT 1
            ) t ORDER BY 1
            ON CONFLICT (tenant) DO UPDATE SET due_at = least(r.due_at, excluded.due_at)",
            json!(changed),
            json!(busy),
            labels::FENCES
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
    /// Takes some that are due. Each comes due again in half a minute, unless it is closed.
    pub async fn take_reviews(&self) -> Result<Vec<Review>> {
        let reviews = sqlx::query_scalar!(
            r#"UPDATE reviews r SET due_at = now() + interval '30 seconds'
            WHERE tenant IN (SELECT tenant FROM reviews WHERE due_at <= now() ORDER BY due_at LIMIT 50 FOR UPDATE SKIP LOCKED)
            RETURNING to_json(r) AS "review!: Json<Review>""#
        );
        Ok(values(reviews.fetch_all(&self.pool).await?))
    }

    /// Closes a review, or sets it for `again`. One that was asked for anew in the meantime stays as it is.
    pub async fn close_review(&self, review: &Review, again: Option<Timestamp>) -> Result<()> {
        sqlx::query!(
            "WITH closed AS (DELETE FROM reviews WHERE tenant = $1 AND due_at = $2 AND $3::timestamptz IS NULL)
            UPDATE reviews SET due_at = $3 WHERE tenant = $1 AND due_at = $2 AND $3 IS NOT NULL",
            &*review.tenant,
            review.due_at,
            again
        )
        .execute(&self.pool)
        .await?;
        Ok(())
    }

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
