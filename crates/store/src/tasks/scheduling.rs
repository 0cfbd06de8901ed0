//! Asking for tasks, and making jobs for those that are due.

use std::time::Duration;

use serde_json::json;
use sqlx::types::Json;

use super::queue::push;
use super::task::{Task, TaskKind};
use crate::database::{Result, Store, Tx, texts, values};

impl Tx {
    /// Has the task run within this time of the commit, even if it is running now.
    pub fn schedule(&mut self, task: &Task, within: Duration) {
        self.schedule_for(None, task, within);
    }

    /// Like [`Self::schedule`], with a job that takes this person's turn in the queue.
    pub fn schedule_for(&mut self, owner: Option<&str>, Task { kind, key }: &Task, within: Duration) {
        self.tasks.push(json!({"kind": kind, "key": key, "seconds": within.as_secs_f64(), "owner": owner}));
    }
}

impl Store {
    /// Makes sure that these tasks exist. With `at_once`, those that were set for later become due.
    pub async fn ensure_tasks(&self, tasks: &[Task], at_once: bool) -> Result<()> {
        sqlx::query!(
            "INSERT INTO tasks AS t (kind, key, due_at)
            SELECT kind, key, now() FROM jsonb_to_recordset($1) AS wanted (kind text, key text)
            WHERE $2 OR NOT EXISTS (SELECT FROM tasks WHERE (kind, key) = (wanted.kind, wanted.key)) ORDER BY kind, key
            ON CONFLICT (kind, key) DO UPDATE SET due_at = now() WHERE $2 AND t.lease IS NULL",
            json!(tasks),
            at_once
        )
        .execute(&self.pool)
        .await?;
        Ok(())
    }

    /// Makes a job for each task that is due and has none, or whose worker has died. Of each kind, at most the given
    /// number are then queued or running.
    pub async fn dispatch(&self, limits: &[(TaskKind, i32)]) -> Result<()> {
        let (kinds, limits): (Vec<_>, Vec<_>) = limits.iter().copied().unzip();
        let mut connection = self.pool.acquire().await?;
        let due = sqlx::query_scalar!(
            r#"SELECT json_build_object('kind', kind, 'key', key) AS "task!: Json<Task>"
            FROM unnest($1::text[], $2::int[]) AS limits (kind, most), LATERAL (
                SELECT key FROM tasks WHERE kind = limits.kind AND available_at <= now() ORDER BY available_at
                LIMIT greatest(most - (
                    SELECT count(*) FROM tasks WHERE kind = limits.kind AND lease IS NOT NULL AND lease_until > now()
                ), 0)
            ) due
            WHERE kind || '/' || key NOT IN (
                SELECT coalesce(metadata -> 'task', '') FROM apalis.jobs
                WHERE status IN ('Pending', 'Queued') AND coalesce(lock_at > now() - interval '3 seconds', true)
            )"#,
            &texts(kinds),
            &limits
        );
        let due: Vec<_> = values(due.fetch_all(&mut *connection).await?);
        push(&mut connection, &due).await
    }
}
