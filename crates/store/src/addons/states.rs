//! The schemas in which `tofu` keeps states. Each state has its own, since those in one schema share a lock.

use domain::config::Database;
use sqlx::{AssertSqlSafe, PgPool};

use crate::database::{Result, Store, connection, in_time};

/// `tofu` makes these by itself too, but two that do so at once collide.
const SHARED: &str = "SELECT pg_advisory_xact_lock(hashtext('states'), 0);
    CREATE SEQUENCE IF NOT EXISTS public.global_states_id_seq AS bigint";

/// A role that an add-on makes on the same server would otherwise get in.
const PRIVATE: &str = "DO $$ BEGIN
    PERFORM pg_advisory_xact_lock(hashtext('states'), 0);
    IF has_database_privilege('public', current_database(), 'CONNECT') THEN
        EXECUTE format('GRANT CONNECT ON DATABASE %I TO CURRENT_USER', current_database());
        EXECUTE format('REVOKE CONNECT ON DATABASE %I FROM PUBLIC', current_database());
    END IF;
END $$";

pub struct States(PgPool);

fn quote(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}

async fn execute(pool: &PgPool, statements: String) -> Result<()> {
    in_time(async { Ok(sqlx::raw_sql(AssertSqlSafe(statements)).execute(pool).await.map(drop)?) }).await
}

impl States {
    /// In this database, or else in the store's own.
    pub fn new(store: &Store, database: Option<&Database>) -> Result<Self> {
        let own = |database: &Database| connection::pool(&database.url, 2, connection::SETTINGS);
        Ok(Self(database.map_or(Ok(store.pool.clone()), own)?))
    }

    pub async fn create(&self, name: &str) -> Result<()> {
        execute(&self.0, format!("{SHARED}; CREATE SCHEMA IF NOT EXISTS {}", quote(name))).await
    }

    pub async fn remove(&self, name: &str) -> Result<()> {
        execute(&self.0, format!("DROP SCHEMA IF EXISTS {} CASCADE", quote(name))).await
    }

    /// Those whose names begin so.
    pub async fn names(&self, prefix: &str) -> Result<Vec<String>> {
        let names = sqlx::query_scalar!(
            r#"SELECT nspname::text AS "name!" FROM pg_namespace WHERE starts_with(nspname, $1) ORDER BY 1"#,
            prefix
        );
        in_time(async { Ok(names.fetch_all(&self.0).await?) }).await
    }

    /// Lets only the roles that were granted it connect to the states' database, and to the store's.
    pub async fn close_to_public(&self, store: &Store) -> Result<()> {
        for pool in [&self.0, &store.pool] {
            execute(pool, PRIVATE.into()).await?;
        }
        Ok(())
    }
}
