//! Migrating, and what release 0.2.0 stored that the migrations can't convert by themselves.
//!
//! Some of these queries aren't checked at build time, since they read columns that the last migration drops.

use domain::config::Database;
use domain::{Identity, OperationKind, State, TenantName};
use lifecycle::Intent;
use serde::Deserialize;
use sqlx::migrate::MigrateError;
use sqlx::types::Json;
use uuid::Uuid;

use crate::database::connection::{self, MIGRATIONS};
use crate::database::{Error, Result, Store, Tx, values};

/// The migration after which the tenants of release 0.2.0 are converted.
const ADDS_INTENTS: i64 = 7;

/// An operation as release 0.2.0 stored it.
#[derive(Debug, Deserialize)]
pub struct OldOperation {
    pub id: Uuid,
    pub kind: OperationKind,
    pub state: State,
    pub target_id: Option<Uuid>,
    /// Whether it had begun to write.
    pub has_written: bool,
    /// Whether it only took access away, and from whom if it named them.
    pub revokes: bool,
    pub leaver: Option<Identity>,
    /// Its place among those that were queued.
    pub turn: Option<i64>,
    /// The migration has filled it in where it doesn't depend on other operations.
    pub intent: Option<Intent>,
}

#[derive(Debug, Deserialize)]
pub struct OldRevision {
    pub number: i32,
    pub target_id: Uuid,
    pub operation_id: Uuid,
}

/// A tenant's revisions and operations, the oldest first.
#[derive(Debug, Deserialize)]
pub struct OldHistory {
    pub target_id: Uuid,
    pub applied_revision: Option<i32>,
    pub revisions: Vec<OldRevision>,
    pub operations: Vec<OldOperation>,
}

impl Store {
    /// Applies the migrations up to the one after which tenants are converted. Several processes may do so at once.
    pub async fn begin_migration(database: &Database) -> Result<Self> {
        let pool = connection::connect(database, connection::MIGRATING).await?;
        apalis_postgres::PostgresStorage::setup(&pool).await?;
        match MIGRATIONS.run_to(ADDS_INTENTS, &pool).await {
            Err(MigrateError::VersionMissing(_)) => Err(Error::TooNew),
            result => Self::on(result.map(|()| pool)?).await,
        }
    }

    pub async fn finish_migration(self) -> Result<()> {
        MIGRATIONS.run(&self.pool).await?;
        self.pool.close().await;
        Ok(())
    }

    pub async fn unconverted_tenants(&self) -> Result<Vec<TenantName>> {
        let names = sqlx::query_scalar!(
            r#"SELECT to_json(name) AS "name!: Json<TenantName>" FROM tenants WHERE phase IS NULL"#
        );
        Ok(values(names.fetch_all(&self.pool).await?))
    }
}

impl Tx {
    /// Locks the tenant. It has no such history once it is converted.
    pub async fn old_history(&mut self, name: &TenantName) -> Result<Option<OldHistory>> {
        self.lock("tenant", name).await?;
        let history = sqlx::query_scalar::<_, Json<OldHistory>>(
            "SELECT json_build_object(
                'target_id', target_id, 'applied_revision', applied_revision,
                'revisions', ARRAY(SELECT to_json(r) FROM revisions r WHERE tenant_id = t.id ORDER BY number),
                'operations', ARRAY(SELECT to_jsonb(o) - 'plan' - 'checks' FROM operations o WHERE tenant_id = t.id ORDER BY id)
            ) FROM tenants t WHERE name = $1 AND phase IS NULL",
        );
        Ok(history.bind(&**name).fetch_optional(&mut *self.db).await?.map(|row| row.0))
    }

    pub async fn set_intent(&mut self, operation: Uuid, intent: &Intent) -> Result<()> {
        sqlx::query!("UPDATE operations SET intent = $2 WHERE id = $1", operation, Json(intent) as _)
            .execute(&mut *self.db)
            .await?;
        Ok(())
    }

    pub async fn remove_revisions(&mut self, tenant: Uuid, numbers: &[i32]) -> Result<()> {
        sqlx::query!("DELETE FROM revisions WHERE tenant_id = $1 AND number = ANY ($2)", tenant, numbers)
            .execute(&mut *self.db)
            .await?;
        Ok(())
    }
}
