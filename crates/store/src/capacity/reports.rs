//! The reports that are drawn from the history.

use domain::{Billed, ChargeKey, Consumption, Page, Resources, Scope, Sizing, Timestamp};
use sqlx::types::Json;

use crate::database::{Result, Store, values};

/// Which of a consumption's keys tell its rows apart.
#[derive(Clone, Copy, Debug)]
pub struct Grouping {
    pub cost_center: bool,
    pub tenant: bool,
    pub pool: bool,
}

impl Store {
    /// The namespaces in order of cluster and name, after the one given as `cluster/name`.
    pub async fn sizing(&self, scope: Scope<'_>, since: Timestamp, after: &str, limit: usize) -> Result<Page<Sizing>> {
        let (visible, (cluster, namespace)) =
            (self.visible_tenants(scope).await?, after.split_once('/').unwrap_or_default());
        let rows = sqlx::query!(
            r#"SELECT to_json(c) AS "key!: Json<ChargeKey>", hold -> 'billed' AS "billed!: Json<Billed>",
                greatest($1, min(began)) AS "since!", coalesce(json_object_agg(key, peak || 'm') FILTER (WHERE key IS NOT NULL), '{}')
                    AS "peak!: Json<Resources>"
            FROM (
                SELECT * FROM charges WHERE hold -> 'billed' <> 'null' AND (cluster, namespace) > ($2, $3)
                    AND ($4::uuid[] IS NULL OR tenant_id = ANY ($4))
                ORDER BY cluster, namespace LIMIT $5
            ) c, LATERAL (
                SELECT key, max(value::numeric) AS peak, min(began) AS began FROM history h LEFT JOIN jsonb_each_text(used) ON true
                WHERE (h.cluster, h.namespace, h.tenant_id) = (c.cluster, c.namespace, c.tenant_id) AND ended > $1 GROUP BY key
            ) peaks
            GROUP BY c.*, cluster, namespace, hold ORDER BY cluster, namespace"#,
            since,
            cluster,
            namespace,
            visible.as_ref().map(|visible| &visible.ids[..]),
            limit as i64 + 1
        );
        let rows = rows
            .fetch_all(&self.pool)
            .await?
            .into_iter()
            .map(|row| Sizing::new(row.key.0, row.billed.0, &row.peak, row.since));
        Ok(Page::cut(rows.collect(), limit, |last| format!("{}/{}", last.cluster, last.namespace)))
    }

    pub async fn consumption(
        &self,
        scope: Scope<'_>,
        from: Timestamp,
        to: Timestamp,
        by: Grouping,
    ) -> Result<Vec<Consumption>> {
        let visible = self.visible_tenants(scope).await?;
        let rows = sqlx::query_scalar!(
            r#"SELECT json_build_object(
                'costCenter', cost_center, 'tenant', tenant, 'cluster', cluster, 'pool', pool,
                'granted', json_object_agg(key, round(granted / unit, 4)::text),
                'used', json_object_agg(key, round(used / unit, 4)::text)
            ) AS "row!: Json<Consumption>"
            FROM (
                SELECT CASE WHEN $3 THEN cost_center END AS cost_center, CASE WHEN $4 THEN tenant END AS tenant,
                    CASE WHEN $5 THEN cluster END AS cluster, CASE WHEN $5 THEN pool END AS pool, key,
                    3600000::numeric * CASE key WHEN 'memory' THEN 1 << 30 ELSE 1 END AS unit,
                    sum(coalesce(granted ->> key, '0')::numeric * seconds) AS granted,
                    sum(coalesce(used ->> key, '0')::numeric * seconds) AS used
                FROM history h, jsonb_object_keys(granted || used) AS key,
                    extract(epoch FROM least(ended, $2, now()) - greatest(began, $1)) AS seconds
                WHERE ended > $1 AND seconds > 0 AND ($6::uuid[] IS NULL OR tenant_id = ANY ($6))
                GROUP BY 1, 2, 3, 4, 5
            ) sums GROUP BY cost_center, tenant, cluster, pool ORDER BY cost_center, tenant, cluster, pool"#,
            from,
            to,
            by.cost_center,
            by.tenant,
            by.pool,
            visible.as_ref().map(|visible| &visible.ids[..])
        );
        Ok(values(rows.persistent(false).fetch_all(&self.pool).await?))
    }
}
