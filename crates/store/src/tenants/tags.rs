//! A tenant's tags, as `name=value`: what lists filter by, and who may see it.

use domain::{Caller, Member, MemberKind, Scope};
use lifecycle::TenantState;
use uuid::Uuid;

use crate::database::{Result, Store};

pub fn member(kind: MemberKind, name: &str) -> String {
    format!("{kind}={name}")
}

pub fn reader(kind: MemberKind, name: &str) -> String {
    format!("reader={kind}={name}")
}

pub fn cost_center(name: &str) -> String {
    format!("costCenter={name}")
}

/// A tenant that is leaving a cost centre counts there until that is delivered, since the change may be cancelled.
pub fn charged_to(name: &str) -> String {
    format!("chargedTo={name}")
}

pub fn of(tenant: &TenantState) -> Vec<String> {
    let rights = tenant.rights();
    let mut tags: Vec<_> = rights.all_members().map(|Member { kind, name, .. }| reader(*kind, name)).collect();
    tags.extend((!rights.requester_revoked).then(|| reader(MemberKind::User, &tenant.requested_by)));
    let held = tenant.open_operations().map(|record| record.target_id).chain([tenant.delivered_id, tenant.base_id]);
    tags.extend(held.filter_map(|id| tenant.target(id)).map(|target| charged_to(&target.spec.cost_center)));
    if let Some(target) = tenant.current() {
        tags.push(cost_center(&target.spec.cost_center));
        tags.extend(target.spec.all_members().map(|Member { kind, name, .. }| member(*kind, name)));
        for grant in &target.grants {
            tags.extend([format!("cluster={}", grant.place.cluster), format!("pool={}", grant.pool)]);
        }
        for (key, value) in target.spec.labels.iter().flatten() {
            tags.extend([format!("label={key}"), format!("label={key}={value}")]);
        }
    }
    tags.sort();
    tags.dedup();
    tags
}

/// The tags of which a tenant needs one to be in the scope, unless every tenant is.
pub fn visible(scope: Scope) -> Option<Vec<String>> {
    let Caller { subject, groups, .. } = scope.limited_to()?;
    let groups = groups.iter().map(|group| reader(MemberKind::Group, group));
    Some(groups.chain([reader(MemberKind::User, subject)]).collect())
}

/// The tenants in a scope that doesn't have all.
pub struct VisibleTenants {
    pub ids: Vec<Uuid>,
    pub names: Vec<String>,
}

impl Store {
    /// The best plan of a query that takes these depends on how many they are, so it is best made each time.
    pub(crate) async fn visible_tenants(&self, scope: Scope<'_>) -> Result<Option<VisibleTenants>> {
        let Some(tags) = visible(scope) else { return Ok(None) };
        let found = sqlx::query_as!(
            VisibleTenants,
            r#"SELECT coalesce(array_agg(id), '{}') AS "ids!", coalesce(array_agg(name), '{}') AS "names!"
            FROM tenants WHERE tags && $1"#,
            &tags
        );
        Ok(Some(found.fetch_one(&self.pool).await?))
    }
}
