//! The role that the `database` add-on makes databases with.

use anyhow::{Context, Result};
use rand::distr::{Alphanumeric, SampleString};
use sqlx::{AssertSqlSafe, Connection, Executor, PgConnection};

pub fn secret() -> String {
    Alphanumeric.sample_string(&mut rand::rng(), 43)
}

/// Takes a superuser's URL for a database, and returns the URL of a role that is no superuser and has a new password.
pub async fn provisioner(superuser: &str) -> Result<String> {
    let mut connection = PgConnection::connect(superuser).await?;
    let database: String = sqlx::query_scalar("SELECT current_database()::text").fetch_one(&mut connection).await?;
    let (role, password) = (format!("{database}_provisioner"), secret());
    let statements = format!(
        r#"DO $$ BEGIN CREATE ROLE "{role}"; EXCEPTION WHEN duplicate_object THEN END $$;
        ALTER ROLE "{role}" LOGIN CREATEDB CREATEROLE PASSWORD '{password}';
        ALTER ROLE "{role}" SET createrole_self_grant = 'set, inherit'"#
    );
    connection.execute(AssertSqlSafe(statements)).await.context("can't make the role for add-ons' databases")?;
    let server = superuser.split_once('@').context("the database's URL has no credentials")?.1;
    Ok(format!("postgres://{role}:{password}@{}", server.replacen(&format!("/{database}?"), "/postgres?", 1)))
}
