//! Reading tenants, within a caller's scope.

use domain::{
    ClusterName, Drift, Finding, Identity, LabelValue, NamespaceStatus, Page, Phase, PoolName, Revision, Scope, Target,
    Tenant, TenantName, TenantSpec, Timestamp,
};
use serde::Deserialize;
use sqlx::types::Json;
use uuid::Uuid;

use super::tags::{self, visible};
use crate::database::{Result, Store, values};

#[derive(Debug, Default)]
pub struct TenantFilter<'a> {
    pub cluster: Option<&'a ClusterName>,
    pub pool: Option<&'a PoolName>,
    pub cost_center: Option<&'a LabelValue>,
    /// `key=value`, or a key alone.
    pub labels: Vec<&'a str>,
    /// Has any of these as a member.
    pub members: Vec<Identity>,
    pub phase: Option<Phase>,
    pub after: Option<&'a TenantName>,
}

/// A row of `tenants`, with the spec and the grants of its target.
#[derive(Deserialize)]
struct TenantRow {
    id: Uuid,
    name: TenantName,
    spec: TenantSpec,
    grants: Vec<NamespaceStatus>,
    phase: Phase,
    revision: i32,
    applied_revision: Option<i32>,
    pending_operation: Option<Uuid>,
    drifted: bool,
    requested_by: String,
    would_refuse: Vec<Finding>,
    created_at: Timestamp,
}

impl From<TenantRow> for Tenant {
    fn from(row: TenantRow) -> Self {
        Self {
            id: row.id,
            name: row.name,
            spec: row.spec,
            phase: row.phase,
            revision: row.revision,
            applied_revision: row.applied_revision,
            pending_operation: row.pending_operation,
            drifted: row.drifted,
            requested_by: row.requested_by,
            namespaces: row.grants,
            would_refuse: row.would_refuse,
            handover: Vec::new(),
            created_at: row.created_at,
        }
    }
}

impl Store {
    pub async fn tenants(&self, scope: Scope<'_>, filter: &TenantFilter<'_>, limit: usize) -> Result<Page<Tenant>> {
        let mut all_of: Vec<_> = filter.labels.iter().map(|label| format!("label={label}")).collect();
        all_of.extend(filter.cluster.map(|name| format!("cluster={name}")));
        all_of.extend(filter.pool.map(|name| format!("pool={name}")));
        all_of.extend(filter.cost_center.map(|name| tags::cost_center(name)));
        let any_of: Vec<_> = filter.members.iter().map(|who| tags::member(who.kind, &who.name)).collect();
        let visible = visible(scope);
        let tenants = sqlx::query_scalar!(
            r#"SELECT to_json(found) AS "tenant!: Json<TenantRow>" FROM (
                SELECT t.id, name, spec, grants, phase, revision, applied_revision, pending_operation,
                    drift <> '[]' AS drifted, requested_by, would_refuse, created_at
                FROM tenants t JOIN targets ON targets.id = target_id
                WHERE name > $1 AND ($2::text[] IS NULL OR tags && $2) AND ($3::text[] = '{}' OR tags @> $3)
                    AND ($4::text[] = '{}' OR tags && $4) AND ($5::text IS NULL OR phase = $5)
                ORDER BY name LIMIT $6
            ) found ORDER BY name"#,
            filter.after.map_or("", |name| name),
            visible.as_deref(),
            &all_of,
            &any_of,
            filter.phase.map(<&str>::from),
            limit as i64 + 1
        );
        // Planned each time, since a filter that few tenants pass is best served by the index of the tags.
        let tenants = tenants.persistent(false).fetch_all(&self.pool).await?;
        Ok(Page::cut(tenants.into_iter().map(|row| Tenant::from(row.0)).collect(), limit, |tenant| {
            tenant.name.to_string()
        }))
    }

    pub async fn tenant(&self, scope: Scope<'_>, name: &TenantName) -> Result<Option<Tenant>> {
        let visible = visible(scope);
        let tenant = sqlx::query_scalar!(
            r#"SELECT to_json(found) AS "tenant!: Json<TenantRow>" FROM (
                SELECT t.id, name, spec, grants, phase, revision, applied_revision, pending_operation,
                    drift <> '[]' AS drifted, requested_by, would_refuse, created_at
                FROM tenants t JOIN targets ON targets.id = target_id WHERE name = $1 AND coalesce(tags && $2, true)
            ) found"#,
            &**name,
            visible.as_deref()
        );
        Ok(tenant.fetch_optional(&self.pool).await?.map(|row| row.0.into()))
    }

    pub async fn target(&self, tenant: &Tenant) -> Result<Option<Target>> {
        let target = sqlx::query_scalar!(
            r#"SELECT body AS "body: Json<Target>" FROM tenants JOIN targets ON targets.id = target_id WHERE tenants.id = $1"#,
            tenant.id
        );
        Ok(target.fetch_optional(&self.pool).await?.map(|row| row.0))
    }

    /// The newest first.
    pub async fn revisions(&self, tenant: &Tenant, before: Option<i32>, limit: usize) -> Result<Page<Revision>> {
        let revisions = sqlx::query_scalar!(
            r#"SELECT json_build_object(
                'revision', number, 'spec', spec, 'operation', o.id, 'requestedBy', o.requested_by, 'createdAt', r.created_at
            ) AS "revision!: Json<Revision>"
            FROM revisions r JOIN targets t ON t.id = r.target_id JOIN operations o ON o.id = r.operation_id
            WHERE r.tenant_id = $1 AND number < $2 ORDER BY number DESC LIMIT $3"#,
            tenant.id,
            before.unwrap_or(i32::MAX),
            limit as i64 + 1
        );
        Ok(Page::cut(values(revisions.fetch_all(&self.pool).await?), limit, |revision| revision.revision.to_string()))
    }

    /// The drift of up to `limit` tenants, or of the one named.
    pub async fn drift(
        &self,
        scope: Scope<'_>,
        name: Option<&TenantName>,
        after: Option<&TenantName>,
        limit: usize,
    ) -> Result<Page<Drift>> {
        let visible = visible(scope);
        let drift = sqlx::query_scalar!(
            r#"SELECT drift AS "drift: Json<Vec<Drift>>" FROM tenants
            WHERE drift <> '[]' AND ($1::text IS NULL OR name = $1) AND name > $2 AND ($3::text[] IS NULL OR tags && $3)
            ORDER BY name LIMIT $4"#,
            name.map(|name| &**name),
            after.map_or("", |name| name),
            visible.as_deref(),
            limit as i64 + 1
        );
        let tenants: Vec<Vec<Drift>> = values(drift.fetch_all(&self.pool).await?);
        let page = Page::cut(tenants, limit, |drift| drift[0].tenant.to_string());
        Ok(Page { items: page.items.concat(), next_cursor: page.next_cursor })
    }

    /// The tenants where someone has rights or is a member, would be once an open operation has run, or may still be bound.
    pub async fn tenants_with(&self, who: &Identity) -> Result<Vec<TenantName>> {
        let names = sqlx::query_scalar!(
            r#"SELECT to_json(name) AS "name!: Json<TenantName>" FROM (
                SELECT name FROM tenants WHERE tags && $1
                UNION SELECT tenant FROM operations o JOIN targets t ON t.id = o.target_id
                WHERE finished_at IS NULL AND jsonb_path_exists(spec, '$.**.members[*] ? (@.kind == $kind && @.name == $name)', $2)
                UNION SELECT t.name FROM tenants t JOIN inventory i ON i.tenant_id = t.id
                WHERE phase <> 'ready' AND strpos(body ->> 'subjects', $2 ->> 'name') > 0
                UNION SELECT t.name FROM tenants t JOIN claims c ON c.tenant_id = t.id AND c.kind = 'Namespace'
                JOIN mirror_objects m ON (m.cluster, m.namespace, m.kind) = (c.cluster, c.name, 'RoleBinding')
                WHERE drift <> '[]' AND strpos(body ->> 'subjects', $2 ->> 'name') > 0
            ) found ORDER BY name"#,
            &[tags::member(who.kind, &who.name), tags::reader(who.kind, &who.name)],
            serde_json::json!(who)
        );
        Ok(values(names.fetch_all(&self.pool).await?))
    }
}
