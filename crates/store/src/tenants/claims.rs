//! Which tenant has each Namespace and StorageClass name.

use std::collections::{BTreeMap, BTreeSet};

use domain::{ClusterName, ClusterNamespace, NamespaceName, ObjectKey, TenantName};
use serde_json::json;
use sqlx::types::Json;
use uuid::Uuid;

use crate::database::{Result, Tx, texts, values};

impl Tx {
    /// Makes these the tenant's only claims, and answers with those that another tenant has.
    pub async fn claim(&mut self, tenant: Uuid, names: &BTreeSet<&ObjectKey>) -> Result<Vec<ObjectKey>> {
        let taken = sqlx::query_scalar!(
            r#"WITH wanted AS (SELECT * FROM jsonb_to_recordset($2) AS w (cluster text, kind text, name text)),
            own AS (SELECT cluster, kind, name FROM claims WHERE tenant_id = $1),
            missing AS (TABLE wanted EXCEPT TABLE own),
            freed AS (DELETE FROM claims WHERE tenant_id = $1 AND (cluster, kind, name) NOT IN (TABLE wanted)),
            won AS (
                INSERT INTO claims SELECT *, $1 FROM missing ORDER BY 1, 2, 3
                ON CONFLICT DO NOTHING RETURNING cluster, kind, name
            )
            SELECT object_key(cluster, '', kind, name) AS "key!: Json<ObjectKey>" FROM (TABLE missing EXCEPT TABLE won) lost"#,
            tenant,
            json!(names)
        );
        Ok(values(taken.fetch_all(&mut *self.db).await?))
    }

    /// The ids of the tenants with these names.
    pub async fn tenant_ids(&mut self, names: &BTreeSet<TenantName>) -> Result<BTreeMap<TenantName, Uuid>> {
        if names.is_empty() {
            return Ok(BTreeMap::new());
        }
        let ids = sqlx::query_scalar!(
            r#"SELECT json_build_array(name, id) AS "pair!: Json<(TenantName, Uuid)>" FROM tenants WHERE name = ANY ($1)"#,
            &texts(names)
        );
        Ok(values(ids.fetch_all(&mut *self.db).await?))
    }

    /// The tenants of the namespaces with these names in these clusters, where they have been delivered or adopted.
    pub async fn namespace_owners(
        &mut self,
        clusters: &[&ClusterName],
        names: &BTreeSet<NamespaceName>,
    ) -> Result<BTreeMap<ClusterNamespace, Uuid>> {
        if names.is_empty() {
            return Ok(BTreeMap::new());
        }
        let owners = sqlx::query_scalar!(
            r#"SELECT json_build_array(json_build_object('cluster', cluster, 'namespace', name), tenant_id)
                AS "pair!: Json<(ClusterNamespace, Uuid)>"
            FROM claims JOIN inventory USING (tenant_id, cluster, kind, name)
            WHERE cluster = ANY ($1) AND kind = 'Namespace' AND name = ANY ($2)"#,
            &texts(clusters),
            &texts(names)
        );
        Ok(values(owners.fetch_all(&mut *self.db).await?))
    }
}
