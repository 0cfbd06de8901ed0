//! One tenant's records, read and changed under its lock.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use domain::*;
use serde::Deserialize;
use serde_json::json;
use sqlx::types::Json;
use uuid::Uuid;

use crate::{OperationRecord, Result, Tx, tenants};

#[derive(Clone, Debug, Deserialize)]
pub struct TenantState {
    pub id: Uuid,
    pub name: TenantName,
    pub requested_by: String,
    /// The newest target that was cleared to run. At revision 0, that of the creation that awaits approval.
    pub target_id: Uuid,
    pub revision: i32,
    pub applied_revision: Option<i32>,
    pub applied_id: Option<Uuid>,
    /// In the order of their turns: revocations, the others that are cleared, then one that awaits approval.
    pub unfinished: Vec<OperationRecord>,
    /// All those that the other fields name.
    pub targets: BTreeMap<Uuid, Arc<Target>>,
    #[serde(with = "domain::pairs")]
    pub inventory: Inventory,
    /// The entries that the mirror hasn't caught up with.
    pub ahead: Vec<ObjectKey>,
    pub drift: Vec<Drift>,
    pub would_refuse: Vec<Finding>,
}

impl TenantState {
    /// A tenant that isn't stored yet.
    pub fn new(id: Uuid, requested_by: String, target_id: Uuid, target: Arc<Target>) -> Self {
        Self {
            id,
            name: target.spec.name.clone(),
            requested_by,
            target_id,
            revision: 0,
            applied_revision: None,
            applied_id: None,
            unfinished: Vec::new(),
            targets: [(target_id, target)].into(),
            inventory: Inventory::new(),
            ahead: Vec::new(),
            drift: Vec::new(),
            would_refuse: Vec::new(),
        }
    }

    pub fn target(&self) -> &Arc<Target> {
        &self.targets[&self.target_id]
    }

    pub fn applied(&self) -> Option<&Arc<Target>> {
        self.targets.get(&self.applied_id?)
    }

    pub fn target_of(&self, record: &OperationRecord) -> Option<&Arc<Target>> {
        self.targets.get(&record.target_id?)
    }

    pub fn under_way(&self) -> impl Iterator<Item = &OperationRecord> {
        self.unfinished.iter().filter(|record| record.operation.state.is_under_way())
    }

    pub fn take(&mut self, operation: Uuid) -> Option<OperationRecord> {
        let index = self.unfinished.iter().position(|record| record.operation.id == operation)?;
        Some(self.unfinished.remove(index))
    }
}

impl Tx {
    /// Locks the name, whether or not a tenant has it.
    pub async fn lock_tenant(&mut self, name: &TenantName) -> Result<Option<TenantState>> {
        self.lock("tenant", name).await?;
        self.dossier(name).await
    }

    /// Locks the operation, and the tenant that has its tenant's name. That may be a later one, or none.
    pub async fn lock_tenant_of(&mut self, operation: Uuid) -> Result<Option<TenantState>> {
        let name = sqlx::query_scalar!(
            "SELECT tenant FROM operations o, pg_advisory_xact_lock(hashtext('tenant'), hashtext(tenant))
            WHERE id = $1 FOR UPDATE OF o",
            operation
        );
        match name.fetch_optional(&mut *self.db).await? {
            Some(name) => self.dossier(&name).await,
            None => Ok(None),
        }
    }

    pub(crate) async fn lock(&mut self, class: &str, name: &str) -> Result<()> {
        sqlx::query!("SELECT FROM pg_advisory_xact_lock(hashtext($1), hashtext($2))", class, name)
            .execute(&mut *self.db)
            .await?;
        Ok(())
    }

    pub(crate) async fn dossier(&mut self, name: &str) -> Result<Option<TenantState>> {
        self.dossier_without(name, None).await
    }

    /// With `known` targets, it leaves those and the inventory for the caller to fill in.
    pub(crate) async fn dossier_without(&mut self, name: &str, known: Option<&[Uuid]>) -> Result<Option<TenantState>> {
        let dossier = sqlx::query_scalar!(
            r#"SELECT json_build_object(
                'id', t.id, 'name', t.name, 'requested_by', t.requested_by, 'target_id', t.target_id, 'drift', t.drift,
                'revision', t.revision, 'applied_revision', t.applied_revision, 'applied_id', applied.target_id,
                'unfinished', coalesce(open.records, '[]'), 'inventory', coalesce(written.entries, '[]'),
                'ahead', coalesce(written.ahead, '[]'), 'would_refuse', t.would_refuse,
                'targets', (
                    SELECT coalesce(json_object_agg(id, body), '{}') FROM targets
                    WHERE id = ANY (open.targets || t.target_id || applied.target_id) AND id <> ALL (coalesce($2::uuid[], '{}'))
                )
            ) AS "dossier!: Json<TenantState>"
            FROM tenants t
            LEFT JOIN revisions applied ON (applied.tenant_id, applied.number) = (t.id, t.applied_revision),
            LATERAL (
                SELECT array_agg(o.target_id) AS targets,
                    json_agg(record_json(o) ORDER BY o.state = 'awaiting-approval', o.revokes DESC, o.turn) AS records
                FROM operations o WHERE o.tenant_id = t.id AND o.finished_at IS NULL
            ) open,
            LATERAL (
                SELECT json_agg(object_key(cluster, namespace, kind, name))
                        FILTER (WHERE is_ahead(i.version, i.written_at, m.version, m.listed_at)) AS ahead,
                    json_agg(json_build_array(
                        object_key(cluster, namespace, kind, name),
                        json_build_object('uid', uid, 'version', i.version, 'body', body, 'intent', intent, 'drift', i.drift)
                    )) FILTER (WHERE $2::uuid[] IS NULL) AS entries
                FROM inventory i LEFT JOIN mirror_versions m USING (cluster, kind) WHERE i.tenant_id = t.id
            ) written
            WHERE t.name = $1"#,
            name,
            known
        );
        Ok(dossier.fetch_optional(&mut *self.db).await?.map(|row| row.0))
    }

    pub async fn add_target(&mut self, id: Uuid, target: &Target) -> Result<()> {
        sqlx::query!("INSERT INTO targets (id, body) VALUES ($1, $2)", id, Json(target) as _)
            .execute(&mut *self.db)
            .await?;
        Ok(())
    }

    pub async fn target(&mut self, id: Uuid) -> Result<Target> {
        let target = sqlx::query_scalar!(r#"SELECT body AS "body: Json<Target>" FROM targets WHERE id = $1"#, id);
        Ok(target.fetch_one(&mut *self.db).await?.0)
    }

    pub async fn target_at(&mut self, tenant: Uuid, revision: i32) -> Result<Option<Target>> {
        let target = sqlx::query_scalar!(
            r#"SELECT body AS "body: Json<Target>" FROM revisions r JOIN targets t ON t.id = r.target_id
            WHERE r.tenant_id = $1 AND r.number = $2"#,
            tenant,
            revision
        );
        Ok(target.fetch_optional(&mut *self.db).await?.map(|row| row.0))
    }

    /// Stores the dossier's newest target and revision number. A new revision is credited to `operation`.
    pub async fn save_tenant(&mut self, tenant: &TenantState, operation: Uuid) -> Result<()> {
        sqlx::query!(
            "WITH tenant AS (
                INSERT INTO tenants (id, name, requested_by, target_id, revision, tags) VALUES ($1, $2, $3, $4, $5, $6)
                ON CONFLICT (id) DO UPDATE SET target_id = $4, revision = $5, tags = $6
            )
            INSERT INTO revisions (tenant_id, number, target_id, operation_id) SELECT $1, $5, $4, $7 WHERE $5 > 0
            ON CONFLICT DO NOTHING",
            tenant.id,
            &*tenant.name,
            tenant.requested_by,
            tenant.target_id,
            tenant.revision,
            &tenants::tags(&tenant.requested_by, tenant.target()),
            operation
        )
        .execute(&mut *self.db)
        .await?;
        Ok(())
    }

    /// Notes that a revision was delivered.
    pub async fn apply_revision(&mut self, tenant: &mut TenantState, revision: i32, target_id: Uuid) -> Result<()> {
        if tenant.applied_revision < Some(revision) {
            (tenant.applied_revision, tenant.applied_id) = (Some(revision), Some(target_id));
            sqlx::query!("UPDATE tenants SET applied_revision = $2 WHERE id = $1", tenant.id, revision)
                .execute(&mut *self.db)
                .await?;
        }
        Ok(())
    }

    /// Its revisions, inventory and claims go with it. Its operations and events stay.
    pub async fn remove_tenant(&mut self, id: Uuid) -> Result<()> {
        sqlx::query!("DELETE FROM tenants WHERE id = $1", id).execute(&mut *self.db).await?;
        Ok(())
    }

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
        Ok(crate::values(taken.fetch_all(&mut *self.db).await?))
    }

    /// The ids of the tenants with these names.
    pub async fn tenant_ids(&mut self, names: &BTreeSet<TenantName>) -> Result<BTreeMap<TenantName, Uuid>> {
        if names.is_empty() {
            return Ok(BTreeMap::new());
        }
        let ids = sqlx::query_scalar!(
            r#"SELECT json_build_array(name, id) AS "pair!: Json<(TenantName, Uuid)>" FROM tenants WHERE name = ANY ($1)"#,
            &crate::texts(names)
        );
        Ok(crate::values(ids.fetch_all(&mut *self.db).await?))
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
            &crate::texts(clusters),
            &crate::texts(names)
        );
        Ok(crate::values(owners.fetch_all(&mut *self.db).await?))
    }
}
