use std::collections::{BTreeMap, BTreeSet, HashMap};

use aws_lc_rs::digest::{SHA256, digest};
use domain::{ClusterName, ClusterNamespace, Kind, NamespaceName, ObjectKey, Objects, Observation, Timestamp};
use serde::Serialize;
use serde_json::value::{RawValue, to_raw_value};
use serde_json::{Value, json};
use sqlx::types::Json;
use uuid::Uuid;

use crate::database::{Error, Result, Store, Tx, rows, values};
use crate::tasks::Lease;

/// An object as it was last seen. One without a body is gone.
#[derive(Debug, Default, Serialize)]
pub struct Mirrored {
    body: Option<Box<RawValue>>,
    pub digest: Option<Uuid>,
}

impl Mirrored {
    pub fn new(object: Value) -> Self {
        let plain = to_raw_value(&object).ok().filter(|body| !body.get().contains("\\u0000"));
        let body = plain.or_else(|| to_raw_value(&storable(object)).ok());
        let digest = body.as_ref().map(|body| digest(&SHA256, body.get().as_bytes()));
        Self { body, digest: digest.and_then(|digest| Uuid::from_slice(&digest.as_ref()[..16]).ok()) }
    }
}

/// PostgreSQL can't store a NUL, and anyone who may annotate an object can put one in it.
fn storable(value: Value) -> Value {
    let clean = |text: String| text.replace('\0', "\u{fffd}");
    match value {
        Value::String(text) => clean(text).into(),
        Value::Array(list) => list.into_iter().map(storable).collect(),
        Value::Object(fields) => fields.into_iter().map(|(key, value)| (clean(key), storable(value))).collect(),
        other => other,
    }
}

/// How far the watch of one kind has come.
#[derive(Clone, Debug, Serialize)]
pub struct WatchPosition {
    pub kind: Kind,
    pub version: String,
    /// When its last complete list began.
    pub listed_at: Timestamp,
}

impl Tx {
    /// These objects, and all that is in those that are namespaces.
    pub async fn mirrored(&mut self, roots: &BTreeSet<&ObjectKey>) -> Result<Objects> {
        let objects = sqlx::query_scalar!(
            r#"SELECT json_build_array(object_key(m.cluster, m.namespace, m.kind, m.name), body) AS "pair!: Json<(ObjectKey, Value)>"
            FROM jsonb_to_recordset($1) AS root (cluster text, kind text, name text), LATERAL (
                SELECT * FROM mirror_objects WHERE (cluster, namespace, kind, name) = (root.cluster, '', root.kind, root.name)
                UNION ALL
                SELECT * FROM mirror_objects WHERE (cluster, namespace) = (root.cluster, root.name) AND root.kind = 'Namespace'
            ) m"#,
            json!(roots)
        );
        Ok(values(objects.fetch_all(&mut *self.db).await?))
    }

    pub async fn pod_names(
        &mut self,
        places: &BTreeSet<ClusterNamespace>,
    ) -> Result<BTreeMap<ClusterNamespace, Vec<String>>> {
        if places.is_empty() {
            return Ok(BTreeMap::new());
        }
        let names = sqlx::query_scalar!(
            r#"SELECT json_build_array(place, names) AS "pair!: Json<(ClusterNamespace, Vec<String>)>"
            FROM jsonb_to_recordset($1) AS place (cluster text, namespace text) JOIN mirror_pods USING (cluster, namespace)"#,
            json!(places)
        );
        Ok(values(names.fetch_all(&mut *self.db).await?))
    }

    /// Writes those that differ from the mirror, and answers with their keys.
    pub async fn mirror(&mut self, objects: &BTreeMap<ObjectKey, Mirrored>) -> Result<Vec<ObjectKey>> {
        let changed = sqlx::query_scalar!(
            r#"WITH seen AS (
                SELECT cluster, coalesce(namespace, '') AS namespace, kind, name, body, digest
                FROM jsonb_to_recordset($1) AS r (cluster text, namespace text, kind text, name text, body jsonb, digest uuid)
            ), written AS (
                INSERT INTO mirror_objects AS m SELECT * FROM seen WHERE body IS NOT NULL
                ON CONFLICT (cluster, namespace, kind, name) DO UPDATE SET body = excluded.body, digest = excluded.digest
                WHERE m.digest IS DISTINCT FROM excluded.digest
                RETURNING cluster, namespace, kind, name
            ), removed AS (
                DELETE FROM mirror_objects m USING seen
                WHERE seen.body IS NULL AND (m.cluster, m.namespace, m.kind, m.name) = (seen.cluster, seen.namespace, seen.kind, seen.name)
                RETURNING m.cluster, m.namespace, m.kind, m.name
            )
            SELECT object_key(cluster, namespace, kind, name) AS "key!: Json<ObjectKey>"
            FROM (TABLE written UNION ALL TABLE removed) changed"#,
            rows(objects) as _
        );
        Ok(values(changed.fetch_all(&mut *self.db).await?))
    }

    /// Stores how fresh the mirror of a cluster is. It fails unless the observer's lease is still this one, and keeps it
    /// so until the transaction ends.
    pub async fn observe(
        &mut self,
        lease: &Lease,
        cluster: &ClusterName,
        observation: Option<&Observation>,
    ) -> Result<()> {
        let held = sqlx::query!(
            "WITH held AS (SELECT FROM tasks WHERE (kind, key, lease) = ($1, $2, $3) FOR SHARE), seen AS (
                INSERT INTO observers (cluster, observation) SELECT $4, $5 FROM held WHERE $5::jsonb IS NOT NULL
                ON CONFLICT (cluster) DO UPDATE SET observation = $5
            )
            SELECT FROM held",
            <&str>::from(lease.task.kind),
            lease.task.key,
            lease.token,
            &**cluster,
            observation.map(|observation| json!(observation))
        );
        held.fetch_optional(&mut *self.db).await?.map(drop).ok_or(Error::LeaseLost)
    }

    pub async fn advance(&mut self, cluster: &ClusterName, progress: &[WatchPosition]) -> Result<()> {
        sqlx::query!(
            "INSERT INTO mirror_versions SELECT $1, * FROM jsonb_to_recordset($2) AS p (kind text, version numeric, listed_at timestamptz)
            ON CONFLICT (cluster, kind) DO UPDATE SET version = excluded.version, listed_at = excluded.listed_at",
            &**cluster,
            json!(progress)
        )
        .execute(&mut *self.db)
        .await?;
        Ok(())
    }

    /// Stores these namespaces' pod names. If they are `all` that have pods, the others' are removed.
    pub async fn mirror_pods(
        &mut self,
        cluster: &ClusterName,
        names: &BTreeMap<&NamespaceName, Vec<&String>>,
        all: bool,
    ) -> Result<()> {
        sqlx::query!(
            "WITH written AS (
                INSERT INTO mirror_pods AS m
                SELECT $1, key, ARRAY(SELECT jsonb_array_elements_text(value)) FROM jsonb_each($2) WHERE value <> '[]'
                ON CONFLICT (cluster, namespace) DO UPDATE SET names = excluded.names WHERE m.names <> excluded.names
            )
            DELETE FROM mirror_pods WHERE cluster = $1 AND namespace = ANY (ARRAY(
                SELECT key FROM jsonb_each($2) WHERE value = '[]'
                UNION ALL SELECT namespace FROM mirror_pods WHERE $3 AND cluster = $1 AND NOT $2 ? namespace
            ))",
            &**cluster,
            json!(names),
            all
        )
        .execute(&mut *self.db)
        .await?;
        Ok(())
    }
}

impl Store {
    pub async fn digests(&self, cluster: &ClusterName, kind: Kind) -> Result<HashMap<ObjectKey, Option<Uuid>>> {
        let rows = sqlx::query!(
            "SELECT namespace, name, digest FROM mirror_objects WHERE cluster = $1 AND kind = $2",
            &**cluster,
            <&str>::from(kind)
        );
        let key = |namespace: String, name| ObjectKey {
            kind,
            cluster: cluster.clone(),
            namespace: namespace.parse().ok(),
            name,
        };
        Ok(rows
            .map(|row| (key(row.namespace, row.name), row.digest))
            .fetch_all(&self.pool)
            .await?
            .into_iter()
            .collect())
    }

    /// Takes objects that a worker has deleted out of the mirror, ahead of the observer. Each has the UID given.
    pub async fn unmirror(&self, deleted: &[(ObjectKey, String)]) -> Result<()> {
        sqlx::query!(
            "DELETE FROM mirror_objects m
            USING jsonb_array_elements($1) AS pair, jsonb_to_record(pair -> 0) AS r (cluster text, namespace text, kind text, name text)
            WHERE (m.cluster, m.namespace, m.kind, m.name) = (r.cluster, coalesce(r.namespace, ''), r.kind, r.name)
                AND m.body #> '{metadata,uid}' = pair -> 1",
            json!(deleted)
        )
        .execute(&self.pool)
        .await?;
        Ok(())
    }

    /// The namespaces that no tenant claims.
    pub async fn unclaimed_namespaces(&self, cluster: &ClusterName) -> Result<Vec<Value>> {
        let namespaces = sqlx::query_scalar!(
            "SELECT body FROM mirror_objects m WHERE (cluster, namespace, kind) = ($1, '', 'Namespace')
                AND NOT EXISTS (SELECT FROM claims c WHERE (c.cluster, c.kind, c.name) = (m.cluster, m.kind, m.name))
            ORDER BY name",
            &**cluster
        );
        Ok(namespaces.fetch_all(&self.pool).await?)
    }
}
