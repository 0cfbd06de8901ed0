//! The schemas in which `tofu` keeps states. Each state has its own, since those in one schema share a lock.

use std::time::Duration;

use domain::config::Database;
use sqlx::postgres::PgPoolOptions;
use sqlx::{AssertSqlSafe, PgPool};

use crate::{Result, Store};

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

impl States {
    /// In this database, or else in the store's own.
    pub fn new(store: &Store, database: Option<&Database>) -> Result<Self> {
        let options = PgPoolOptions::new().max_connections(2).acquire_timeout(Duration::from_secs(10));
        Ok(Self(database.map_or(Ok(store.pool.clone()), |database| options.connect_lazy(&database.url))?))
    }

    pub async fn create(&self, name: &str) -> Result<()> {
        let statements = format!("{SHARED}; CREATE SCHEMA IF NOT EXISTS {}", quote(name));
        sqlx::raw_sql(AssertSqlSafe(statements)).execute(&self.0).await?;
        Ok(())
    }

    pub async fn remove(&self, name: &str) -> Result<()> {
        sqlx::raw_sql(AssertSqlSafe(format!("DROP SCHEMA IF EXISTS {} CASCADE", quote(name)))).execute(&self.0).await?;
        Ok(())
    }

    /// Those whose names begin so.
    pub async fn names(&self, prefix: &str) -> Result<Vec<String>> {
        let names = sqlx::query_scalar!(
            r#"SELECT nspname::text AS "name!" FROM pg_namespace WHERE starts_with(nspname, $1) ORDER BY 1"#,
            prefix
        );
        Ok(names.fetch_all(&self.0).await?)
    }

    /// Lets only the roles that were granted it connect to the states' database, and to the store's.
    pub async fn close_to_public(&self, store: &Store) -> Result<()> {
        for pool in [&self.0, &store.pool] {
            sqlx::raw_sql(PRIVATE).execute(pool).await?;
        }
        Ok(())
    }
}
