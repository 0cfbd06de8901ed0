//! Reading tenants, within a caller's scope.

use domain::*;
use sqlx::types::Json;
use uuid::Uuid;

use crate::{Result, Store, values};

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

fn member_tag(kind: MemberKind, name: &str) -> String {
    format!("{kind}={name}")
}

pub(crate) fn cost_center_tag(name: &str) -> String {
    format!("costCenter={name}")
}

pub(crate) fn tags(requested_by: &str, Target { spec, grants, .. }: &Target) -> Vec<String> {
    let mut tags = vec![format!("requester={requested_by}"), cost_center_tag(&spec.cost_center)];
    tags.extend(spec.all_members().map(|member| member_tag(member.kind, &member.name)));
    tags.extend(
        grants.iter().flat_map(|grant| [format!("cluster={}", grant.place.cluster), format!("pool={}", grant.pool)]),
    );
    tags.extend(
        spec.labels.iter().flatten().flat_map(|(key, value)| [format!("label={key}"), format!("label={key}={value}")]),
    );
    tags.sort();
    tags.dedup();
    tags
}

/// The tags of which a tenant needs one to be in the scope, unless every tenant is.
pub(crate) fn visible(scope: Scope) -> Option<Vec<String>> {
    let Caller { subject, groups, .. } = scope.limited_to()?;
    let groups = groups.iter().map(|group| member_tag(MemberKind::Group, group));
    Some(groups.chain([format!("requester={subject}"), member_tag(MemberKind::User, subject)]).collect())
}

/// The tenants in a scope that doesn't have all.
pub(crate) struct Reach {
    pub ids: Vec<Uuid>,
    pub names: Vec<String>,
}

impl Store {
    /// The best plan of a query that takes these depends on how many they are, so it is best made each time.
    pub(crate) async fn reach(&self, scope: Scope<'_>) -> Result<Option<Reach>> {
        let Some(tags) = visible(scope) else { return Ok(None) };
        let reach = sqlx::query_as!(
            Reach,
            r#"SELECT coalesce(array_agg(id), '{}') AS "ids!", coalesce(array_agg(name), '{}') AS "names!"
            FROM tenants WHERE tags && $1"#,
            &tags
        );
        Ok(Some(reach.fetch_one(&self.pool).await?))
    }

    pub async fn tenants(&self, scope: Scope<'_>, filter: &TenantFilter<'_>, limit: usize) -> Result<Page<Tenant>> {
        let mut all_of: Vec<_> = filter.labels.iter().map(|label| format!("label={label}")).collect();
        all_of.extend(filter.cluster.map(|name| format!("cluster={name}")));
        all_of.extend(filter.pool.map(|name| format!("pool={name}")));
        all_of.extend(filter.cost_center.map(|name| cost_center_tag(name)));
        let any_of: Vec<_> = filter.members.iter().map(|who| member_tag(who.kind, &who.name)).collect();
        let visible = visible(scope);
        let tenants = sqlx::query_scalar!(
            r#"SELECT document AS "tenant!: Json<Tenant>" FROM tenant_documents
            WHERE name > $1 AND ($2::text[] IS NULL OR tags && $2) AND ($3::text[] = '{}' OR tags @> $3)
                AND ($4::text[] = '{}' OR tags && $4) AND ($5::text IS NULL OR phase = $5)
            ORDER BY name LIMIT $6"#,
            filter.after.map_or("", |name| name),
            visible.as_deref(),
            &all_of,
            &any_of,
            filter.phase.map(<&str>::from),
            limit as i64 + 1
        );
        // Planned each time, since a filter that few tenants pass is best served by the index of the tags.
        let tenants = tenants.persistent(false).fetch_all(&self.pool).await?;
        Ok(Page::cut(values(tenants), limit, |tenant| tenant.name.to_string()))
    }

    pub async fn tenant(&self, scope: Scope<'_>, name: &TenantName) -> Result<Option<Tenant>> {
        let visible = visible(scope);
        let tenant = sqlx::query_scalar!(
            r#"SELECT document AS "tenant!: Json<Tenant>" FROM tenant_documents WHERE name = $1 AND coalesce(tags && $2, true)"#,
            &**name,
            visible.as_deref()
        );
        Ok(tenant.fetch_optional(&self.pool).await?.map(|row| row.0))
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

    /// The tenants where someone is a member, would be once an unfinished operation has run, or may still be bound.
    pub async fn tenants_with(&self, who: &Identity) -> Result<Vec<TenantName>> {
        let names = sqlx::query_scalar!(
            r#"SELECT to_json(name) AS "name!: Json<TenantName>" FROM (
                SELECT name FROM tenants WHERE tags @> ARRAY[$1]
                UNION SELECT tenant FROM operations o JOIN targets t ON t.id = o.target_id
                WHERE finished_at IS NULL AND jsonb_path_exists(spec, '$.**.members[*] ? (@.kind == $kind && @.name == $name)', $2)
                UNION SELECT t.name FROM tenants t JOIN inventory i ON i.tenant_id = t.id
                WHERE applied_revision IS DISTINCT FROM revision AND strpos(body ->> 'subjects', $2 ->> 'name') > 0
                UNION SELECT t.name FROM tenants t JOIN claims c ON c.tenant_id = t.id AND c.kind = 'Namespace'
                JOIN mirror_objects m ON (m.cluster, m.namespace, m.kind) = (c.cluster, c.name, 'RoleBinding')
                WHERE drift <> '[]' AND strpos(body ->> 'subjects', $2 ->> 'name') > 0
            ) found ORDER BY name"#,
            member_tag(who.kind, &who.name),
            serde_json::json!(who)
        );
        Ok(values(names.fetch_all(&self.pool).await?))
    }
}
