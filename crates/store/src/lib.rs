//! All of Tenantry's SQL.
//!
//! Locks are taken in one order: a tenant, a cost centre, claims, hosts, pools, reviews.

pub mod addons;
mod books;
mod connection;
mod dossier;
mod events;
pub mod gauges;
mod history;
mod hosts;
mod inventory;
mod leases;
mod mirror;
mod operations;
mod queue;
mod restores;
mod reviews;
mod tenants;
pub mod tickets;
mod turns;
pub mod webhooks;

use std::sync::Arc;

use domain::ObjectKey;
use domain::config::Database;
use serde::Serialize;
use sqlx::types::Json;
use sqlx::{Connection, PgPool, Postgres, Transaction};
use uuid::Uuid;

pub use books::{LockedLedger, Overview};
pub use connection::{in_time, migrate};
pub use dossier::TenantState;
pub use events::{EventCursor, EventFilter};
pub use history::Grouping;
pub use leases::{LEASE, Lease};
pub use mirror::{Mirrored, WatchPosition};
pub use operations::{OperationFilter, OperationRecord};
pub use queue::Queue;
pub use reviews::Review;
pub use tenants::TenantFilter;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("database: {0}")]
    Database(#[from] sqlx::Error),
    #[error("migration: {0}")]
    Migration(#[from] sqlx::migrate::MigrateError),
    #[error("queue: {0}")]
    Queue(#[from] apalis_postgres::Error),
    #[error("the database is behind this program; run `tenantry migrate`")]
    NotMigrated,
    #[error("the database was migrated by a newer Tenantry; upgrade this program")]
    TooNew,
    #[error("another worker holds the lease")]
    LeaseLost,
}

impl Error {
    /// Whether the database was away or busy, as opposed to asked for something wrong.
    pub fn is_temporary(&self) -> bool {
        match self {
            // Connection, rollback, resources, and operator intervention.
            Self::Database(sqlx::Error::Database(error)) => {
                error.code().is_some_and(|code| ["08", "40", "53", "57"].iter().any(|class| code.starts_with(class)))
            }
            Self::Database(error) => {
                matches!(error, sqlx::Error::Io(_) | sqlx::Error::PoolTimedOut | sqlx::Error::Protocol(_))
            }
            other => matches!(other, Self::Queue(_)),
        }
    }
}

/// A transaction's queries look rows up by key, so one plan serves them all, even one made while the tables were small.
const BEGIN: &str = "BEGIN; SET LOCAL plan_cache_mode = force_generic_plan; SET LOCAL enable_seqscan = off";

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Clone)]
pub struct Store {
    pool: PgPool,
    installation: Uuid,
    lines: Arc<turns::Lines>,
}

/// A transaction. Dropping it rolls it back.
pub struct Tx {
    db: Transaction<'static, Postgres>,
    events: Vec<events::NewEvent>,
    overview: Option<Arc<Overview>>,
}

impl Store {
    /// Refuses a database whose migrations aren't exactly this program's.
    pub async fn open(database: &Database) -> Result<Self> {
        let pool = connection::open(database).await?;
        let installation = sqlx::query_scalar!("SELECT id FROM installation").fetch_one(&pool).await?;
        let store = Self { pool, installation, lines: Arc::default() };
        store.notice_restore().await?;
        Ok(store)
    }

    /// Tells this database's objects from those of another Tenantry in the same cluster.
    pub fn installation(&self) -> Uuid {
        self.installation
    }

    pub async fn ping(&self) -> Result<()> {
        Ok(connection::within(connection::PING, async { self.pool.acquire().await?.ping().await }).await?)
    }

    pub async fn begin(&self) -> Result<Tx> {
        Ok(Tx { db: self.pool.begin_with(BEGIN).await?, events: Vec::new(), overview: None })
    }
}

impl Tx {
    pub async fn commit(mut self) -> Result<()> {
        self.write_events().await?;
        Ok(self.db.commit().await?)
    }
}

/// Rows of one JSON column each, decoded.
fn values<T, C: FromIterator<T>>(rows: Vec<Json<T>>) -> C {
    rows.into_iter().map(|row| row.0).collect()
}

#[derive(Serialize)]
struct Row<'a, T> {
    #[serde(flatten)]
    key: &'a ObjectKey,
    #[serde(flatten)]
    rest: &'a T,
}

/// An argument for `jsonb_to_recordset`, with the fields of each key beside those of its value.
fn rows<'a, T>(pairs: impl IntoIterator<Item = (&'a ObjectKey, &'a T)>) -> Json<Vec<Row<'a, T>>> {
    Json(pairs.into_iter().map(|(key, rest)| Row { key, rest }).collect())
}

/// An argument for a `text[]` parameter.
fn texts(names: impl IntoIterator<Item: ToString>) -> Vec<String> {
    names.into_iter().map(|name| name.to_string()).collect()
}
