//! What a database that was restored from a backup has to catch up with.

use domain::{ChargeKey, ClusterName, labels};
use serde::Deserialize;
use sqlx::types::Json;
use uuid::Uuid;

use crate::database::{Result, Tx, values};

/// A namespace that has become a stray, or has ceased to be one.
#[derive(Deserialize)]
pub struct StrayChange {
    pub key: ChargeKey,
    /// The name in its labels, while it is one.
    pub tenant: Option<String>,
}

impl Tx {
    /// Where the mirror and the ledger disagree on whether a suspect, or a namespace that the ledger take for one, is a
    /// stray. Without a list, all are suspects. What a released or deleted tenant left behind is none.
    pub async fn stray_changes(
        &mut self,
        installation: Uuid,
        cluster: &ClusterName,
        suspects: Option<&[String]>,
    ) -> Result<Vec<StrayChange>> {
        // OFFSET 0 keeps these as lookups by index, also while the tables' statistics are out of date.
        let changes = sqlx::query_scalar!(
            r#"WITH booked AS (SELECT cluster, namespace, pool, stray FROM charges WHERE cluster = $1 AND stray),
            everyone AS (SELECT name FROM mirror_objects WHERE (cluster, namespace, kind) = ($1, '', 'Namespace')),
            found AS (
                SELECT cluster, name AS namespace, pool, labels ->> $4 AS tenant
                FROM mirror_objects m, jsonb_extract_path(body, 'metadata', 'labels') AS labels
                JOIN LATERAL (SELECT labels ->> $6 AS pool) p ON true
                WHERE (cluster, namespace, kind) = ($1, '', 'Namespace')
                    AND name = ANY (coalesce($7::text[], ARRAY(TABLE everyone)) || ARRAY(SELECT namespace FROM booked))
                    AND labels ->> $3 = $2 AND labels ? $4 AND pool <> '' AND NOT body -> 'metadata' ? 'deletionTimestamp'
                    AND NOT EXISTS (
                        SELECT FROM inventory WHERE (cluster, namespace, kind, name) = (m.cluster, '', m.kind, m.name)
                            AND tenant_id = (SELECT tenant_id FROM claims WHERE (cluster, kind, name) = (m.cluster, m.kind, m.name))
                        OFFSET 0
                    )
                    AND NOT EXISTS (
                        SELECT FROM operations WHERE (tenant, tenant_id::text) = (labels ->> $4, labels ->> $5)
                            AND kind IN ('release', 'delete') AND state = 'succeeded'
                        OFFSET 0
                    )
            )
            SELECT json_build_object(
                'key', json_build_object('cluster', cluster, 'namespace', namespace, 'pool', pool), 'tenant', tenant
            ) AS "change!: Json<StrayChange>"
            FROM found FULL JOIN booked USING (cluster, namespace, pool) WHERE tenant IS NULL OR stray IS NULL"#,
            &**cluster,
            installation.to_string(),
            labels::INSTALLATION,
            labels::TENANT_NAME,
            labels::TENANT_ID,
            labels::POOL,
            suspects
        );
        Ok(values(changes.fetch_all(&mut *self.db).await?))
    }
}
