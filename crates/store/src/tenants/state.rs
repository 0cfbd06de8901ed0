//! Reading one tenant's state under its lock.

use std::collections::BTreeMap;
use std::sync::Arc;

use domain::{Drift, Finding, Inventory, ObjectKey, Owner, Target, TenantName};
use lifecycle::{Condition, Rights, TenantState, Version};
use serde::Deserialize;
use sqlx::types::Json;
use uuid::Uuid;

use crate::database::{Error, Result, Tx};
use crate::operations::OperationRow;
use crate::tasks::Lease;

#[derive(Deserialize)]
struct TenantRow {
    id: Uuid,
    name: TenantName,
    requested_by: String,
    target_id: Uuid,
    delivered_id: Option<Uuid>,
    base_id: Option<Uuid>,
    applied_revision: Option<i32>,
    last_revision: i32,
    condition: Condition,
    rights: Rights,
    active_operation: Option<Uuid>,
    drift: Vec<Drift>,
    would_refuse: Vec<Finding>,
}

#[derive(Deserialize)]
struct VersionRow {
    id: Uuid,
    /// Absent if the caller has it.
    body: Option<Arc<Target>>,
    number: Option<i32>,
    operation_id: Option<Uuid>,
}

#[derive(Deserialize)]
struct StateRow {
    tenant: TenantRow,
    is_leased: bool,
    operations: Vec<OperationRow>,
    versions: Vec<VersionRow>,
    #[serde(with = "domain::pairs")]
    inventory: Inventory,
    ahead_of_mirror: Vec<ObjectKey>,
}

impl Tx {
    /// Locks the name, whether or not a tenant has it.
    pub async fn lock_tenant(&mut self, name: &TenantName) -> Result<Option<TenantState>> {
        self.lock("tenant", name).await?;
        self.read_state(name, None).await
    }

    /// Locks the tenant whose task this lease is on. It fails if the lease is lost.
    pub async fn lock_leased_tenant(&mut self, lease: &Lease) -> Result<Option<TenantState>> {
        let held = sqlx::query!(
            "SELECT FROM pg_advisory_xact_lock(hashtext('tenant'), hashtext($2)) AS locked, LATERAL (
                SELECT FROM tasks WHERE (kind, key, lease) = ($1, $2, $3) AND locked IS NOT NULL FOR SHARE
            ) held",
            <&str>::from(lease.task.kind),
            lease.task.key,
            lease.token
        );
        held.fetch_optional(&mut *self.db).await?.ok_or(Error::LeaseLost)?;
        self.read_state(&lease.task.key, None).await
    }

    /// With an `earlier` state, it doesn't read that one's targets again, and leaves the inventory for the caller to fill in.
    pub(super) async fn read_state(
        &mut self,
        name: &str,
        earlier: Option<&TenantState>,
    ) -> Result<Option<TenantState>> {
        let known: Option<Vec<_>> = earlier.map(|state| state.versions.keys().copied().collect());
        let row = sqlx::query_scalar!(
            r#"SELECT json_build_object(
                'tenant', t, 'operations', coalesce(open.operations, '[]'),
                'inventory', coalesce(written.entries, '[]'), 'ahead_of_mirror', coalesce(written.ahead, '[]'),
                'is_leased', EXISTS (SELECT FROM tasks WHERE (kind, key) = ('operations', $1) AND lease_until > now()),
                'versions', (
                    SELECT json_agg(version) FROM (
                        SELECT id, CASE WHEN id <> ALL (coalesce($2::uuid[], '{}')) THEN body END AS body, number, operation_id
                        FROM targets LEFT JOIN LATERAL (
                            SELECT number, operation_id FROM revisions WHERE target_id = id ORDER BY number DESC LIMIT 1
                        ) revision ON true
                        WHERE id = ANY (open.targets || t.target_id || t.delivered_id || t.base_id)
                    ) version
                )
            ) AS "state!: Json<StateRow>"
            FROM tenants t, LATERAL (
                SELECT array_agg(o.target_id) AS targets, json_agg(o ORDER BY array_position(t.open_operations, o.id)) AS operations
                FROM operations o WHERE o.id = ANY (t.open_operations)
            ) open, LATERAL (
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
            known.as_deref()
        );
        Ok(row.fetch_optional(&mut *self.db).await?.map(|row| row.0.into_state(self.installation, earlier)))
    }

    pub async fn target(&mut self, id: Uuid) -> Result<Target> {
        let target = sqlx::query_scalar!(r#"SELECT body AS "body: Json<Target>" FROM targets WHERE id = $1"#, id);
        Ok(target.fetch_one(&mut *self.db).await?.0)
    }

    /// The id of the target that one of a tenant's revisions has.
    pub async fn target_id_at(&mut self, tenant: Uuid, revision: i32) -> Result<Option<Uuid>> {
        let id = sqlx::query_scalar!(
            "SELECT target_id FROM revisions WHERE tenant_id = $1 AND number = $2",
            tenant,
            revision
        );
        Ok(id.fetch_optional(&mut *self.db).await?)
    }
}

impl StateRow {
    fn into_state(self, installation: Uuid, earlier: Option<&TenantState>) -> TenantState {
        let tenant = self.tenant;
        let version = |VersionRow { id, body, number, operation_id }| {
            let target = body.or_else(|| earlier?.target(Some(id)).cloned())?;
            let is_written = [tenant.base_id, tenant.delivered_id].contains(&Some(id));
            Some((id, Version { id, target, revision: number, author: operation_id, is_written }))
        };
        let versions: BTreeMap<_, _> = self.versions.into_iter().filter_map(version).collect();
        let records = self.operations.into_iter().filter_map(OperationRow::into_record);
        let (queue, awaiting) = records.partition(|record| record.operation.state.is_under_way());
        TenantState {
            owner: Owner { installation, tenant: tenant.id },
            name: tenant.name,
            requested_by: tenant.requested_by,
            delivered_id: tenant.delivered_id,
            base_id: tenant.base_id,
            spec_id: Some(tenant.target_id),
            applied_revision: tenant.applied_revision,
            last_revision: tenant.last_revision,
            condition: tenant.condition,
            delivered_rights: tenant.rights,
            queue,
            awaiting,
            active: tenant.active_operation.filter(|_| self.is_leased),
            versions,
            next_version_id: Uuid::now_v7(),
            inventory: self.inventory,
            ahead_of_mirror: self.ahead_of_mirror,
            drift: tenant.drift,
            would_refuse: tenant.would_refuse,
        }
    }
}
