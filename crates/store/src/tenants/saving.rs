//! Storing what a transition has changed, in one statement.

use std::collections::BTreeSet;

use domain::Target;
use lifecycle::{OperationRecord, TenantState};
use serde::Serialize;
use serde_json::json;
use sqlx::types::Json;
use uuid::Uuid;

use super::tags;
use crate::database::{Result, Tx};
use crate::operations::OperationRow;

/// The parts of a tenant's state that are to be stored besides its own fields.
#[derive(Debug, Default)]
pub struct TenantChanges {
    /// The ids of new versions.
    pub targets: BTreeSet<Uuid>,
    /// The ids of the versions that have a new number or author.
    pub revisions: BTreeSet<Uuid>,
    pub withdrawn_revisions: Vec<i32>,
    pub operations: Vec<OperationRecord>,
    /// An operation that has been started, and has no other change.
    pub started: Option<Uuid>,
    /// Its revisions, inventory and claims go with a tenant that is removed. Its operations and events stay.
    pub is_removed: bool,
}

#[derive(Serialize)]
struct TargetRow<'a> {
    id: Uuid,
    body: &'a Target,
}

impl Tx {
    /// A revision that has no author is credited to the tenant's latest operation.
    pub async fn save_tenant(&mut self, tenant: &TenantState, changes: TenantChanges) -> Result<()> {
        let versions = |ids: &BTreeSet<Uuid>| ids.iter().filter_map(|id| tenant.versions.get(id)).collect::<Vec<_>>();
        let targets: Vec<_> =
            versions(&changes.targets).into_iter().map(|it| TargetRow { id: it.id, body: &it.target }).collect();
        let revisions: Vec<_> = versions(&changes.revisions)
            .into_iter()
            .filter(|version| version.revision.is_some() && !changes.is_removed)
            .map(|version| json!({"number": version.revision, "target_id": version.id, "author": version.author}))
            .collect();
        let operations: Vec<_> =
            changes.operations.into_iter().map(|record| OperationRow::new(tenant.id(), record)).collect();
        let row = (!changes.is_removed).then(|| {
            json!({
                "id": tenant.id(),
                "name": tenant.name,
                "requested_by": tenant.requested_by,
                "target_id": tenant.spec_id,
                "delivered_id": tenant.delivered_id,
                "base_id": tenant.base_id,
                "revision": tenant.revision(),
                "applied_revision": tenant.applied_revision,
                "last_revision": tenant.last_revision,
                "condition": tenant.condition,
                "rights": tenant.delivered_rights,
                "open_operations": tenant.open_operations().map(OperationRecord::id).collect::<Vec<_>>(),
                "active_operation": tenant.active,
                "pending_operation": tenant.pending_operation(),
                "phase": tenant.phase(),
                "tags": tags::of(tenant),
            })
        });
        sqlx::query!(
            "WITH new_targets AS (
                INSERT INTO targets (id, body) SELECT * FROM jsonb_to_recordset($3) AS t (id uuid, body jsonb)
            ), saved AS (
                INSERT INTO tenants (
                    id, name, requested_by, target_id, delivered_id, base_id, revision, applied_revision, last_revision,
                    condition, rights, open_operations, active_operation, pending_operation, phase, tags
                )
                SELECT id, name, requested_by, target_id, delivered_id, base_id, revision, applied_revision, last_revision,
                    condition, rights, open_operations, active_operation, pending_operation, phase, tags
                FROM jsonb_populate_record(NULL::tenants, $2) WHERE $2 IS NOT NULL
                ON CONFLICT (id) DO UPDATE SET
                    target_id = excluded.target_id, delivered_id = excluded.delivered_id, base_id = excluded.base_id,
                    revision = excluded.revision, applied_revision = excluded.applied_revision,
                    last_revision = excluded.last_revision, condition = excluded.condition, rights = excluded.rights,
                    open_operations = excluded.open_operations, active_operation = excluded.active_operation,
                    pending_operation = excluded.pending_operation, phase = excluded.phase, tags = excluded.tags
            ), removed AS (
                DELETE FROM tenants WHERE id = $1 AND $2 IS NULL
            ), started AS (
                UPDATE operations SET state = 'running', attempts = attempts + 1, not_before = NULL WHERE id = $7
            ), withdrawn AS (
                DELETE FROM revisions WHERE tenant_id = $1 AND number = ANY ($4)
            ), numbered AS (
                INSERT INTO revisions (tenant_id, number, target_id, operation_id)
                SELECT $1, number, target_id,
                    coalesce(author, (SELECT id FROM operations WHERE tenant_id = $1 ORDER BY id DESC LIMIT 1))
                FROM jsonb_to_recordset($5) AS r (number integer, target_id uuid, author uuid)
                ON CONFLICT (tenant_id, number) DO UPDATE SET operation_id = excluded.operation_id
            )
            INSERT INTO operations SELECT * FROM jsonb_populate_recordset(NULL::operations, $6)
            ON CONFLICT (id) DO UPDATE SET
                state = excluded.state, revocations = excluded.revocations, target_id = excluded.target_id,
                revision = excluded.revision, plan = excluded.plan, approved_by = excluded.approved_by,
                comment = excluded.comment, not_before = excluded.not_before, attempts = excluded.attempts,
                stage = excluded.stage, has_written = excluded.has_written, waiting_for = excluded.waiting_for,
                checks = excluded.checks, retained_volumes = excluded.retained_volumes, error = excluded.error,
                expires_at = excluded.expires_at, finished_at = excluded.finished_at",
            tenant.id(),
            row,
            Json(targets) as _,
            &changes.withdrawn_revisions,
            json!(revisions),
            Json(operations) as _,
            changes.started
        )
        .execute(&mut *self.db)
        .await?;
        Ok(())
    }
}
