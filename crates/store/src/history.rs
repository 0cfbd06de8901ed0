//! What was granted and used over time, and the reports drawn from it.

use domain::*;
use serde_json::{Value, json};
use sqlx::types::Json;

use crate::{LockedLedger, Result, Store, Tx, values};

/// Which of a consumption's keys tell its rows apart.
#[derive(Clone, Copy, Debug)]
pub struct Grouping {
    pub cost_center: bool,
    pub tenant: bool,
    pub pool: bool,
}

fn stretch(charge: &Charge) -> Option<Value> {
    let (Hold { tenant: id, billed, .. }, used) = (charge.hold.as_ref()?, &charge.usage.all);
    let Billed { tenant, cost_center, amounts } = billed.as_ref()?;
    let millis =
        |of: &Resources| of.iter().map(|(name, amount)| (name, amount.millis().to_string())).collect::<Value>();
    Some(
        json!({"tenant_id": id, "tenant": tenant, "cost_center": cost_center, "granted": millis(amounts), "used": millis(used)}),
    )
}

impl Tx {
    /// Ends the stretch of each charge whose grant, payer or use has changed, and begins the next.
    pub(crate) async fn extend_history(&mut self, LockedLedger { books, stored }: &LockedLedger) -> Result<()> {
        let now = books.charges().iter().map(|(key, charge)| (key, stretch(charge)));
        let changed: Vec<_> = now.filter(|(key, now)| *now != stored.charges().get(key).and_then(stretch)).collect();
        if changed.is_empty() {
            return Ok(());
        }
        sqlx::query!(
            "WITH changed AS (
                SELECT k.*, nullif(pair -> 1, 'null') AS stretch
                FROM jsonb_array_elements($1) AS pair, jsonb_to_record(pair -> 0) AS k (cluster text, pool text, namespace text)
            ), ended AS (
                UPDATE history h SET ended = statement_timestamp() FROM changed c
                WHERE (h.cluster, h.namespace, h.pool, h.ended) = (c.cluster, c.namespace, c.pool, 'infinity')
            )
            INSERT INTO history SELECT cluster, namespace, pool, s.*, statement_timestamp()
            FROM changed, jsonb_to_record(stretch) AS s (tenant_id uuid, tenant text, cost_center text, granted jsonb, used jsonb)
            WHERE stretch IS NOT NULL",
            json!(changed)
        )
        .execute(&mut *self.db)
        .await?;
        Ok(())
    }
}

impl Store {
    /// The namespaces in order of cluster and name, after the one given as `cluster/name`.
    pub async fn sizing(&self, scope: Scope<'_>, since: Timestamp, after: &str, limit: usize) -> Result<Page<Sizing>> {
        let (reach, (cluster, namespace)) = (self.reach(scope).await?, after.split_once('/').unwrap_or_default());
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
            reach.as_ref().map(|reach| &reach.ids[..]),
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
        let reach = self.reach(scope).await?;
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
            reach.as_ref().map(|reach| &reach.ids[..])
        );
        Ok(values(rows.persistent(false).fetch_all(&self.pool).await?))
    }
}
