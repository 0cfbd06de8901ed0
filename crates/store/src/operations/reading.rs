use domain::{Operation, Page, Plan, Scope, State, TenantName, Timestamp};
use lifecycle::OperationRecord;
use sqlx::types::Json;
use uuid::Uuid;

use super::row::OperationRow;
use crate::database::{Result, Store, Tx, values};
use crate::tenants::tags::visible;

#[derive(Debug, Default)]
pub struct OperationFilter<'a> {
    pub tenant: Option<&'a TenantName>,
    pub state: Option<State>,
    pub before: Option<Uuid>,
}

impl Store {
    /// The newest first.
    pub async fn operations(
        &self,
        scope: Scope<'_>,
        filter: &OperationFilter<'_>,
        limit: usize,
    ) -> Result<Page<Operation>> {
        let visible = self.visible_tenants(scope).await?;
        let operations = sqlx::query_scalar!(
            r#"SELECT to_json(o) AS "operation!: Json<OperationRow>" FROM (
                SELECT * FROM operations WHERE id < $1 AND ($2::text IS NULL OR requested_by = $2 OR tenant_id = ANY ($3))
                    AND ($4::text IS NULL OR tenant = $4) AND ($5::text IS NULL OR state = $5)
                ORDER BY id DESC LIMIT $6
            ) o ORDER BY id DESC"#,
            filter.before.unwrap_or(Uuid::max()),
            scope.limited_to().map(|caller| &caller.subject),
            visible.as_ref().map(|visible| &visible.ids[..]),
            filter.tenant.map(|name| &**name),
            filter.state.map(<&str>::from),
            limit as i64 + 1
        );
        let operations = operations.persistent(false).fetch_all(&self.pool).await?;
        Ok(Page::cut(operations.into_iter().map(|row| Operation::from(row.0)).collect(), limit, |operation| {
            operation.id.to_string()
        }))
    }

    /// The tenants with an operation that has awaited an approval for too long.
    pub async fn tenants_with_expired_operations(&self) -> Result<Vec<TenantName>> {
        let names = sqlx::query_scalar!(
            r#"SELECT to_json(tenant) AS "name!: Json<TenantName>" FROM operations
            WHERE finished_at IS NULL AND expires_at <= now() GROUP BY tenant"#
        );
        Ok(values(names.fetch_all(&self.pool).await?))
    }

    /// Those of these operations that are in the scope.
    pub async fn operations_by_id(&self, scope: Scope<'_>, ids: &[Uuid]) -> Result<Vec<Operation>> {
        let visible = visible(scope);
        let operations = sqlx::query_scalar!(
            r#"SELECT to_json(o) AS "operation!: Json<OperationRow>" FROM operations o WHERE id = ANY ($1)
                AND coalesce(requested_by = $2 OR (SELECT tags && $3 FROM tenants WHERE id = o.tenant_id), $2 IS NULL)"#,
            ids,
            scope.limited_to().map(|caller| &caller.subject),
            visible.as_deref()
        );
        Ok(operations.fetch_all(&self.pool).await?.into_iter().map(|row| row.0.into()).collect())
    }
}

impl Tx {
    /// The last operation that a person asked for on a tenant of this name.
    pub async fn latest(&mut self, tenant: &TenantName) -> Result<Option<OperationRecord>> {
        let record = sqlx::query_scalar!(
            r#"SELECT to_json(o) AS "record!: Json<OperationRow>" FROM operations o
            WHERE tenant = $1 AND NOT automatic ORDER BY id DESC LIMIT 1"#,
            &**tenant
        );
        Ok(record.fetch_optional(&mut *self.db).await?.and_then(|row| row.0.into_record()))
    }

    /// The plans of the tenant's automatic repairs since then.
    pub async fn repairs_since(&mut self, tenant: Uuid, since: Timestamp) -> Result<Vec<Plan>> {
        let plans = sqlx::query_scalar!(
            r#"SELECT plan AS "plan: Json<Plan>" FROM operations WHERE tenant_id = $1 AND automatic AND created_at > $2"#,
            tenant,
            since
        );
        Ok(values(plans.fetch_all(&mut *self.db).await?))
    }
}
