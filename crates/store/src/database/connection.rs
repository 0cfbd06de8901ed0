//! Connections, their time limits, and the schema's version.

use std::collections::BTreeSet;
use std::time::Duration;

use domain::config::Database;
use sqlx::migrate::Migrator;
use sqlx::postgres::PgPoolOptions;
use sqlx::{Connection, PgConnection, PgPool};

use super::error::{Error, Result};

pub(crate) static MIGRATIONS: Migrator = sqlx::migrate!("../../migrations");

const CONNECT: Duration = Duration::from_secs(10);
pub(crate) const PING: Duration = Duration::from_secs(2);
/// A connection that comes straight from the ping of its release needs no other.
const LATELY: Duration = Duration::from_millis(5);
/// A little longer than the server gives a statement.
const ANSWER: Duration = Duration::from_secs(35);

/// A process that freezes in a transaction must not keep its locks. Compiling a query costs more than any of these,
/// and so does the default compression.
pub(crate) const SETTINGS: &str = "SET idle_in_transaction_session_timeout = '10s'; SET statement_timeout = '30s'; \
    SET jit = off; SET client_min_messages = warning; \
    SELECT set_config(name, 'lz4', false) FROM pg_settings WHERE name = 'default_toast_compression' AND 'lz4' = ANY (enumvals)";
pub(crate) const MIGRATING: &str = "SET statement_timeout = 0; SET client_min_messages = warning";

pub(crate) async fn within<T, E: From<sqlx::Error>>(
    limit: Duration,
    work: impl Future<Output = std::result::Result<T, E>>,
) -> std::result::Result<T, E> {
    let silence = || sqlx::Error::Io(std::io::Error::new(std::io::ErrorKind::TimedOut, "no answer in time"));
    tokio::time::timeout(limit, work).await.unwrap_or_else(|_| Err(silence().into()))
}

/// Gives up on a server that has vanished without closing its connections, which sqlx would wait for without end. The
/// work is boxed, since a future that is passed by value is copied onto the stack at each level.
pub fn in_time<T, E: From<Error>>(
    work: impl Future<Output = std::result::Result<T, E>>,
) -> impl Future<Output = std::result::Result<T, E>> {
    let work = Box::pin(work);
    async { within(ANSWER, async { Ok::<_, Error>(work.await) }).await? }
}

async fn answers(connection: &mut PgConnection) -> sqlx::Result<bool> {
    within(PING, connection.ping()).await.map(|()| true)
}

pub(crate) async fn connect(database: &Database, settings: &'static str) -> Result<PgPool> {
    // A pool hides why it can't connect behind a timeout, so one connection is tried by itself first.
    within(CONNECT, PgConnection::connect(&database.url)).await?.close().await?;
    pool(&database.url, database.connections, settings)
}

pub(crate) fn pool(url: &str, connections: u32, settings: &'static str) -> Result<PgPool> {
    // The pool's own pings have no time limit, so silent connections would come to fill it.
    let options = PgPoolOptions::new()
        .max_connections(connections)
        .acquire_timeout(CONNECT)
        .test_before_acquire(false)
        .before_acquire(|connection, past| {
            Box::pin(async move { if past.idle_for < LATELY { Ok(true) } else { answers(connection).await } })
        })
        .after_release(|connection, _| Box::pin(answers(connection)))
        .after_connect(move |connection, _| {
            Box::pin(async move { sqlx::raw_sql(settings).execute(connection).await.map(drop) })
        });
    Ok(options.connect_lazy(url)?)
}

/// Refuses a database whose migrations aren't exactly this program's.
pub(crate) async fn open(database: &Database) -> Result<PgPool> {
    let pool = connect(database, SETTINGS).await?;
    let applied = match sqlx::query_scalar("SELECT version FROM _sqlx_migrations").fetch_all(&pool).await {
        Err(sqlx::Error::Database(error)) if error.code().as_deref() == Some("42P01") => BTreeSet::new(),
        applied => BTreeSet::<i64>::from_iter(applied?),
    };
    match MIGRATIONS.iter().map(|migration| migration.version).collect() {
        known if applied == known => Ok(pool),
        known if applied.is_subset(&known) => Err(Error::NotMigrated),
        _ => Err(Error::TooNew),
    }
}
