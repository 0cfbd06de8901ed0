//! Who may act on a task. Leases run by the database's clock, and each has a token of its own.

use std::time::Duration;

use sqlx::PgExecutor;
use uuid::Uuid;

use super::queue::push;
use super::task::{Task, TaskKind};
use crate::database::{Error, Result, Store, Tx};

#[derive(Clone, Debug)]
pub struct Lease {
    pub task: Task,
    /// The runs in a row that failed before this one.
    pub failures: u32,
    pub(crate) token: Uuid,
}

impl Store {
    /// Takes the lease if the task is due, or if its last holder's lease has run out. Without a key, it takes the task of
    /// this kind that has been due for longest.
    ///
    /// Neither taking nor releasing a lease waits for the disk. If the database crashes and forgets the one, the holder's
    /// next write is refused; if it forgets the other, the task runs once more.
    pub async fn acquire(&self, kind: TaskKind, key: Option<&str>) -> Result<Option<Lease>> {
        let token = Uuid::new_v4();
        let taken = sqlx::query!(
            "UPDATE tasks SET lease = $3, lease_until = now() + make_interval(secs => $4), due_at = 'infinity'
            FROM set_config('synchronous_commit', 'off', true)
            WHERE kind = $1 AND available_at <= now() AND key = coalesce($2, (
                SELECT key FROM tasks WHERE kind = $1 AND available_at <= now()
                ORDER BY available_at LIMIT 1 FOR UPDATE SKIP LOCKED
            ))
            RETURNING key, failures",
            <&str>::from(kind),
            key,
            token,
            kind.lease_duration().as_secs_f64()
        );
        let taken = taken.fetch_optional(&self.pool).await?;
        Ok(taken.map(|row| Lease { task: kind.of(row.key), failures: row.failures.unsigned_abs(), token }))
    }

    pub async fn renew(&self, lease: &Lease) -> Result<()> {
        renew(&self.pool, lease).await
    }

    /// Gives the lease up, and has the task run `again` after that time. It runs sooner if it was asked for in the
    /// meantime, and is removed if neither applies.
    pub async fn release(&self, lease: &Lease, again: Option<Duration>, has_failed: bool) -> Result<()> {
        let mut connection = self.pool.acquire().await?;
        let is_due = sqlx::query_scalar!(
            r#"WITH done AS (
                DELETE FROM tasks USING set_config('synchronous_commit', 'off', true)
                WHERE (kind, key, lease) = ($1, $2, $3) AND due_at = 'infinity' AND $4::float8 IS NULL
                RETURNING kind
            )
            UPDATE tasks SET lease = NULL, lease_until = NULL, due_at = least(due_at, now() + make_interval(secs => $4)),
                failures = CASE WHEN $5 THEN failures + 1 ELSE 0 END
            WHERE (kind, key, lease) = ($1, $2, $3) AND NOT EXISTS (TABLE done) RETURNING due_at <= now() AS "is_due!""#,
            <&str>::from(lease.task.kind),
            lease.task.key,
            lease.token,
            again.map(|pause| pause.as_secs_f64()),
            has_failed
        );
        if is_due.fetch_optional(&mut *connection).await? == Some(true) {
            push(&mut connection, std::slice::from_ref(&lease.task)).await?;
        }
        Ok(())
    }
}

impl Tx {
    /// Renews the lease, which nobody else can then take until the transaction ends.
    pub async fn renew(&mut self, lease: &Lease) -> Result<()> {
        renew(&mut *self.db, lease).await
    }

    /// Ends whatever lease there is on the task, and makes it due.
    pub async fn revoke_lease(&mut self, task: &Task) -> Result<()> {
        sqlx::query!(
            "UPDATE tasks SET lease = NULL, lease_until = NULL, due_at = now() WHERE (kind, key) = ($1, $2)",
            <&str>::from(task.kind),
            task.key
        )
        .execute(&mut *self.db)
        .await?;
        Ok(())
    }
}

/// A lease on operations that has run out stays lost, since someone may have cancelled the operation on seeing that.
async fn renew(db: impl PgExecutor<'_>, lease: &Lease) -> Result<()> {
    let renewal = sqlx::query!(
        "UPDATE tasks SET lease_until = now() + make_interval(secs => $4)
        WHERE (kind, key, lease) = ($1, $2, $3) AND (kind <> 'operations' OR lease_until > clock_timestamp())",
        <&str>::from(lease.task.kind),
        lease.task.key,
        lease.token,
        lease.task.kind.lease_duration().as_secs_f64()
    );
    if renewal.execute(db).await?.rows_affected() == 1 { Ok(()) } else { Err(Error::LeaseLost) }
}
