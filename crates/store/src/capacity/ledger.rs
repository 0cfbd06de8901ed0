//! Pools and charges.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use domain::{
    Balance, CapacityLedger, Charge, ChargeKey, ClusterName, LabelValue, NamespaceName, Observation, PoolKey,
    QUOTA_NAME, Resources, Usage,
};
use serde_json::{Value, json};
use sqlx::PgExecutor;
use sqlx::types::Json;
use uuid::Uuid;

use super::overview::Overview;
use crate::database::{Result, Store, Tx, texts, values};
use crate::tenants::tags;

/// A ledger that is open for changes. Its pools are locked until the transaction ends.
pub struct LockedLedger {
    pub ledger: CapacityLedger,
    pub(crate) stored: CapacityLedger,
}

async fn overview(db: impl PgExecutor<'_>) -> Result<Overview> {
    let row = sqlx::query!(
        r#"SELECT (
            SELECT json_agg(json_build_array(json_build_object('cluster', cluster, 'pool', pool), p)) FROM pools p
        ) AS "pools: Json<Vec<(PoolKey, Balance)>>", (
            SELECT json_object_agg(cluster, observation) FROM observers WHERE observation IS NOT NULL
        ) AS "observations: Json<BTreeMap<ClusterName, Observation>>""#
    );
    let row = row.fetch_one(db).await?;
    let pools = row.pools.unwrap_or_default().0.into_iter().filter(|(_, balance)| balance.exists()).collect();
    Ok(Overview { pools, observations: row.observations.unwrap_or_default().0 })
}

impl Store {
    pub async fn overview(&self) -> Result<Overview> {
        overview(&self.pool).await
    }

    /// What each namespace's pods take from each pool.
    pub async fn usage(&self, cluster: &ClusterName) -> Result<Vec<(ChargeKey, Usage)>> {
        let usage = sqlx::query_scalar!(
            r#"SELECT json_build_array(json_build_object('cluster', cluster, 'pool', pool, 'namespace', namespace), usage)
                AS "pair!: Json<(ChargeKey, Usage)>"
            FROM charges WHERE cluster = $1 AND usage -> 'all' <> '{}'"#,
            &**cluster
        );
        Ok(values(usage.fetch_all(&self.pool).await?))
    }
}

impl Tx {
    /// As it was when this transaction first asked, with no lock. Nothing may be granted from it.
    pub async fn overview(&mut self) -> Result<Arc<Overview>> {
        let known = match self.overview.take() {
            Some(known) => known,
            None => overview(&mut *self.db).await?.into(),
        };
        Ok(self.overview.insert(known).clone())
    }

    pub async fn charges_in(&mut self, cluster: &ClusterName, namespaces: &[&NamespaceName]) -> Result<Vec<ChargeKey>> {
        let keys = sqlx::query_scalar!(
            r#"SELECT to_json(c) AS "key!: Json<ChargeKey>" FROM charges c WHERE cluster = $1 AND namespace = ANY ($2)"#,
            &**cluster,
            &texts(namespaces)
        );
        Ok(values(keys.fetch_all(&mut *self.db).await?))
    }

    /// Locks `pools` and those of `charges` and of the tenant's charges, and reads all that. Each charge's live quota is brought up to date.
    pub async fn lock_ledger(
        &mut self,
        mut pools: BTreeSet<PoolKey>,
        charges: &BTreeSet<ChargeKey>,
        tenant: Option<Uuid>,
    ) -> Result<LockedLedger> {
        pools.extend(charges.iter().map(|key| key.pool.clone()));
        let balances = sqlx::query_scalar!(
            r#"SELECT json_build_array(json_build_object('cluster', cluster, 'pool', pool), p) AS "pool!: Json<(PoolKey, Balance)>"
            FROM pools p JOIN (
                SELECT * FROM jsonb_to_recordset($1) AS p (cluster text, pool text)
                UNION SELECT cluster, pool FROM charges WHERE tenant_id = $2
            ) wanted USING (cluster, pool)
            ORDER BY cluster, pool FOR UPDATE OF p"#,
            json!(pools),
            tenant
        );
        let balances = values(balances.fetch_all(&mut *self.db).await?);
        let rows = sqlx::query!(
            r#"SELECT to_json(k) AS "key!: Json<ChargeKey>",
                (SELECT to_json(c) FROM charges c WHERE (c.cluster, c.namespace, c.pool) = (k.cluster, k.namespace, k.pool))
                    AS "charge: Json<Charge>",
                coalesce((
                    SELECT i.body FROM claims c
                    JOIN inventory i ON (i.tenant_id, i.cluster, i.namespace, i.kind, i.name) = (c.tenant_id, c.cluster, c.name, 'ResourceQuota', $2)
                    LEFT JOIN mirror_versions m ON (m.cluster, m.kind) = (i.cluster, i.kind)
                    WHERE (c.cluster, c.kind, c.name) = (k.cluster, 'Namespace', k.namespace)
                        AND is_ahead(i.version, i.written_at, m.version, m.listed_at)
                ), (
                    SELECT body FROM mirror_objects m
                    WHERE (m.cluster, m.namespace, m.kind, m.name) = (k.cluster, k.namespace, 'ResourceQuota', $2)
                )) AS quota
            FROM (
                SELECT * FROM jsonb_to_recordset($1) AS k (cluster text, pool text, namespace text)
                UNION SELECT cluster, pool, namespace FROM charges WHERE tenant_id = $3
            ) k"#,
            json!(charges),
            QUOTA_NAME,
            tenant
        );
        let rows = rows.fetch_all(&mut *self.db).await?;
        let stored = rows.iter().filter_map(|row| Some((row.key.0.clone(), row.charge.clone()?.0))).collect();
        let stored = CapacityLedger::new(balances, stored);
        let mut ledger = stored.clone();
        for row in rows {
            ledger.change(&row.key, |charge| charge.quota = Resources::from_quota(&row.quota.unwrap_or_default()));
        }
        Ok(LockedLedger { ledger, stored })
    }

    /// Writes what changed.
    pub async fn save_ledger(&mut self, locked: &LockedLedger) -> Result<()> {
        let LockedLedger { ledger, stored } = locked;
        self.extend_history(stored, ledger).await?;
        let pools: Vec<_> = ledger.balances.iter().filter(|(key, now)| stored.balances.get(key) != Some(now)).collect();
        let changed = ledger.charges().iter().filter(|(key, now)| stored.charges().get(key) != Some(now));
        let (kept, empty): (Vec<_>, Vec<_>) =
            changed.partition(|(_, charge)| charge.hold.is_some() || charge.stray || !charge.usage.all.is_zero());
        if pools.is_empty() && kept.is_empty() && empty.is_empty() {
            return Ok(());
        }
        sqlx::query!(
            "WITH pools AS (
                INSERT INTO pools SELECT p.* FROM jsonb_array_elements($1) AS pair, jsonb_populate_record(NULL::pools, (pair -> 0) || (pair -> 1)) AS p
                ON CONFLICT (cluster, pool) DO UPDATE
                SET supply = excluded.supply, unmanaged = excluded.unmanaged, reserved = excluded.reserved
            ), kept AS (
                INSERT INTO charges (cluster, namespace, pool, hold, quota, usage, stray)
                SELECT cluster, namespace, pool, hold, quota, usage, stray
                FROM jsonb_array_elements($2) AS pair, jsonb_populate_record(NULL::charges, (pair -> 0) || (pair -> 1))
                ON CONFLICT (cluster, namespace, pool) DO UPDATE
                SET hold = excluded.hold, quota = excluded.quota, usage = excluded.usage, stray = excluded.stray
            )
            DELETE FROM charges c USING jsonb_to_recordset($3) AS k (cluster text, pool text, namespace text)
            WHERE (c.cluster, c.namespace, c.pool) = (k.cluster, k.namespace, k.pool)",
            json!(pools),
            json!(kept),
            empty.iter().map(|(key, _)| json!(key)).collect::<Value>()
        )
        .execute(&mut *self.db)
        .await?;
        Ok(())
    }

    /// Notes that these pools, and no others, are short. Answers with those that have now been so for `patience`, as
    /// true, and with those that had been reported and are whole again, as false.
    pub async fn note_shortages(
        &mut self,
        short: &[&PoolKey],
        patience: std::time::Duration,
    ) -> Result<Vec<(PoolKey, bool)>> {
        let news = sqlx::query_scalar!(
            r#"WITH short AS (SELECT * FROM jsonb_to_recordset($1) AS p (cluster text, pool text)),
            lasting AS (
                INSERT INTO shortages AS s (cluster, pool) TABLE short ON CONFLICT (cluster, pool) DO UPDATE SET reported = true
                WHERE NOT s.reported AND s.since <= now() - make_interval(secs => $2) RETURNING *
            ),
            ended AS (DELETE FROM shortages WHERE (cluster, pool) NOT IN (TABLE short) RETURNING *)
            SELECT json_build_array(lasting, true) AS "pair!: Json<(PoolKey, bool)>" FROM lasting WHERE reported
            UNION ALL SELECT json_build_array(ended, false) FROM ended WHERE reported"#,
            json!(short),
            patience.as_secs_f64()
        );
        Ok(values(news.fetch_all(&mut *self.db).await?))
    }

    /// What is granted to the tenants that a person asked for, other than this one.
    pub async fn granted_to_person(&mut self, person: &str, except: Uuid) -> Result<Vec<(PoolKey, Resources)>> {
        let granted = sqlx::query_scalar!(
            r#"SELECT json_build_array(json_build_object('cluster', cluster, 'pool', pool), hold -> 'granted')
                AS "pair!: Json<(PoolKey, Resources)>"
            FROM tenants t JOIN charges c ON c.tenant_id = t.id WHERE requested_by = $1 AND t.id <> $2"#,
            person,
            except
        );
        Ok(values(granted.fetch_all(&mut *self.db).await?))
    }

    /// Locks a cost centre, and sums what is granted to the other tenants that have it or have asked for it.
    pub async fn lock_cost_center(&mut self, name: &LabelValue, except: Uuid) -> Result<Resources> {
        self.lock("cost-center", name).await?;
        let granted = sqlx::query_scalar!(
            r#"SELECT hold -> 'granted' AS "granted!: Json<Resources>" FROM charges WHERE tenant_id <> $2 AND tenant_id IN (
                SELECT id FROM tenants WHERE tags @> ARRAY[$1]
            )"#,
            tags::charged_to(name),
            except
        );
        Ok(granted.fetch_all(&mut *self.db).await?.iter().map(|row| &row.0).sum())
    }
}
