use std::sync::Arc;

use domain::config::Database;
use serde_json::Value;
use sqlx::{Connection, PgPool, Postgres, Transaction};
use uuid::Uuid;

use super::connection::{self, in_time};
use super::error::Result;
use super::fair_queue::FairQueue;
use crate::capacity::Overview;

/// A transaction's queries look rows up by key, so one plan serves them all, even one made while the tables were small.
const BEGIN: &str = "BEGIN; SET LOCAL plan_cache_mode = force_generic_plan; SET LOCAL enable_seqscan = off";

#[derive(Clone)]
pub struct Store {
    pub(crate) pool: PgPool,
    installation: Uuid,
    callers: Arc<FairQueue<String>>,
}

/// A transaction. Dropping it rolls it back.
pub struct Tx {
    pub(crate) db: Transaction<'static, Postgres>,
    pub(crate) installation: Uuid,
    /// The rows of the events and the tasks that are written when it commits.
    pub(crate) events: Vec<Value>,
    pub(crate) tasks: Vec<Value>,
    pub(crate) overview: Option<Arc<Overview>>,
}

impl Store {
    /// Refuses a database whose migrations aren't exactly this program's.
    pub async fn open(database: &Database) -> Result<Self> {
        Self::on(connection::open(database).await?).await
    }

    pub(crate) async fn on(pool: PgPool) -> Result<Self> {
        let installation = sqlx::query_scalar!("SELECT id FROM installation").fetch_one(&pool).await?;
        let store = Self { pool, installation, callers: Arc::default() };
        store.notice_restore().await?;
        Ok(store)
    }

    /// Tells this database's objects from those of another Tenantry in the same cluster.
    pub fn installation(&self) -> Uuid {
        self.installation
    }

    /// Keeps events in order and distrusts the mirror, if the server or the tables aren't those of the last call.
    pub async fn notice_restore(&self) -> Result<()> {
        sqlx::query!("SELECT FROM notice_restore()").execute(&self.pool).await?;
        Ok(())
    }

    pub async fn ping(&self) -> Result<()> {
        Ok(connection::within(connection::PING, async { self.pool.acquire().await?.ping().await }).await?)
    }

    pub async fn begin(&self) -> Result<Tx> {
        let db = self.pool.begin_with(BEGIN).await?;
        Ok(Tx { db, installation: self.installation, events: Vec::new(), tasks: Vec::new(), overview: None })
    }

    /// Callers take turns at the pool of connections.
    pub async fn begin_for(&self, caller: &str) -> Result<Tx> {
        in_time(self.callers.take_turn(caller.into(), self.begin())).await
    }
}

impl Tx {
    pub(crate) async fn lock(&mut self, class: &str, name: &str) -> Result<()> {
        sqlx::query!("SELECT FROM pg_advisory_xact_lock(hashtext($1), hashtext($2))", class, name)
            .execute(&mut *self.db)
            .await?;
        Ok(())
    }
}
