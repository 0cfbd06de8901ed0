use std::collections::BTreeSet;

use domain::{ClusterName, Host};
use serde_json::json;
use sqlx::types::Json;
use uuid::Uuid;

use crate::database::{Result, Tx, values};

impl Tx {
    /// Makes these the tenant's only hosts, and answers with those that it didn't have.
    pub async fn claim_hosts(
        &mut self,
        tenant: Uuid,
        hosts: &BTreeSet<(&ClusterName, &Host)>,
    ) -> Result<Vec<(ClusterName, Host)>> {
        self.lock("hosts", "").await?;
        let added = sqlx::query_scalar!(
            r#"WITH wanted AS (SELECT pair ->> 0 AS cluster, pair ->> 1 AS host FROM jsonb_array_elements($2) AS pair),
            freed AS (DELETE FROM hosts WHERE tenant_id = $1 AND (cluster, host) NOT IN (TABLE wanted))
            INSERT INTO hosts SELECT $1, * FROM wanted ON CONFLICT DO NOTHING
            RETURNING json_build_array(cluster, host) AS "pair!: Json<(ClusterName, Host)>""#,
            tenant,
            json!(hosts)
        );
        Ok(values(added.fetch_all(&mut *self.db).await?))
    }

    /// The hosts that other tenants have, and those of the Ingresses in namespaces that this one doesn't claim.
    pub async fn others_hosts(&mut self, tenant: Uuid, cluster: &ClusterName) -> Result<Vec<String>> {
        let hosts = sqlx::query_scalar!(
            r#"SELECT host AS "host!" FROM hosts WHERE cluster = $2 AND tenant_id <> $1
            UNION SELECT host #>> '{}' FROM mirror_objects m, jsonb_array_elements(
                jsonb_path_query_array(body, '$.spec.rules[*].host') || jsonb_path_query_array(body, '$.spec.tls[*].hosts[*]')
            ) AS host
            WHERE cluster = $2 AND kind = 'Ingress' AND NOT EXISTS (
                SELECT FROM claims c WHERE (c.cluster, c.kind, c.name, c.tenant_id) = (m.cluster, 'Namespace', m.namespace, $1)
            )"#,
            tenant,
            &**cluster
        );
        Ok(hosts.fetch_all(&mut *self.db).await?)
    }
}
