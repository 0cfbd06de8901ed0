//! Which tenants' add-ons and states are to be looked at, and what was found.

use std::time::Duration;

use domain::*;
use serde::Deserialize;
use serde_json::json;
use sqlx::types::Json;
use uuid::Uuid;

use crate::{Result, Store, Tx};

#[derive(Debug, Deserialize)]
pub struct Inspection {
    pub tenant: TenantName,
    tenant_id: Uuid,
    asked: i64,
}

impl Inspection {
    /// How long it stays one worker's without being held again.
    pub const HOLD: Duration = Duration::from_secs(12);
}

impl Tx {
    /// Without a time, it is urgent.
    pub async fn ask_inspection(&mut self, tenant: Uuid, within: Option<Duration>) -> Result<()> {
        sqlx::query!(
            "INSERT INTO inspections AS i (tenant_id, due_at, urgent) VALUES ($1, now() + make_interval(secs => $2), $3)
            ON CONFLICT (tenant_id) DO UPDATE
            SET due_at = least(i.due_at, excluded.due_at), urgent = i.urgent OR $3, asked = i.asked + 1",
            tenant,
            within.unwrap_or_default().as_secs_f64(),
            within.is_none()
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
}

impl Store {
    pub async fn take_inspection(&self, urgent: bool) -> Result<Option<Inspection>> {
        let taken = sqlx::query_scalar!(
            r#"UPDATE inspections i SET taken_until = now() + make_interval(secs => $2) FROM tenants t
            WHERE t.id = tenant_id AND tenant_id = (
                SELECT tenant_id FROM inspections WHERE urgent = $1 AND due_at <= now() AND taken_until < now()
                ORDER BY due_at LIMIT 1 FOR UPDATE SKIP LOCKED
            )
            RETURNING json_build_object('tenant', name, 'tenant_id', tenant_id, 'asked', asked) AS "it!: Json<Inspection>""#,
            urgent,
            Inspection::HOLD.as_secs_f64()
        );
        Ok(taken.fetch_optional(&self.pool).await?.map(|row| row.0))
    }

    pub async fn hold_inspection(&self, inspection: &Inspection) -> Result<()> {
        sqlx::query!(
            "UPDATE inspections SET taken_until = now() + make_interval(secs => $2) WHERE tenant_id = $1",
            inspection.tenant_id,
            Inspection::HOLD.as_secs_f64()
        )
        .execute(&self.pool)
        .await?;
        Ok(())
    }

    /// Sets it for `again`, or for never. One that was asked for anew in the meantime stays due.
    pub async fn close_inspection(&self, inspection: &Inspection, again: Option<Duration>, urgent: bool) -> Result<()> {
        sqlx::query!(
            "UPDATE inspections SET taken_until = '-infinity',
                due_at = CASE WHEN asked = $2 THEN coalesce(now() + make_interval(secs => $3), 'infinity') ELSE due_at END,
                urgent = CASE WHEN asked = $2 THEN $4 ELSE urgent END
            WHERE tenant_id = $1",
            inspection.tenant_id,
            inspection.asked,
            again.map(|pause| pause.as_secs_f64()),
            urgent
        )
        .execute(&self.pool)
        .await?;
        Ok(())
    }
}
