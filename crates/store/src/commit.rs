//! The end of a transaction: its events, their deliveries and the tasks that it asked for are written together.

use sqlx::types::Json;

use crate::database::{Result, Tx, values};
use crate::tasks::{Task, push};

impl Tx {
    /// An event about an operation wakes those who wait for it, and has its ticket brought up to date.
    pub async fn commit(mut self) -> Result<()> {
        if !(self.events.is_empty() && self.tasks.is_empty()) {
            let due = sqlx::query_scalar!(
                r#"WITH written AS (
                    INSERT INTO events (type, actor, tenant_id, tenant, operation_id, data)
                    SELECT * FROM jsonb_to_recordset($1)
                        AS e (type text, actor text, tenant_id uuid, tenant text, operation_id uuid, data jsonb)
                    RETURNING txid, number, type, operation_id
                ), subscribed AS (
                    INSERT INTO deliveries (webhook_id, txid, number)
                    SELECT w.id, txid, number FROM webhooks w
                    JOIN written ON w.enabled AND w.events && ARRAY[type, split_part(type, '.', 1) || '.*', '*']
                ), scheduled AS (
                    INSERT INTO tasks AS t (kind, key, due_at, owner)
                    SELECT kind, key, now() + make_interval(secs => min(seconds)), max(owner) FROM (
                        SELECT * FROM jsonb_to_recordset($2) AS asked (kind text, key text, seconds float8, owner text)
                        UNION ALL SELECT 'ticket-sync', integration || '/' || id, 0, NULL
                        FROM written JOIN tickets USING (operation_id) WHERE type <> 'operation.progressed'
                    ) asked GROUP BY kind, key ORDER BY kind, key
                    ON CONFLICT (kind, key) DO UPDATE SET due_at = least(t.due_at, excluded.due_at), owner = excluded.owner
                    RETURNING kind, key, available_at
                )
                SELECT json_build_object('kind', kind, 'key', key) AS "task: Json<Task>" FROM scheduled
                WHERE kind = 'operations' AND available_at <= now()
                UNION ALL SELECT NULL FROM written, pg_notify('operations', operation_id::text)
                WHERE operation_id IS NOT NULL AND type NOT IN ('operation.requested', 'operation.started')"#,
                Json(&self.events) as _,
                Json(&self.tasks) as _
            );
            // Operations get their jobs at once. The dispatcher makes the jobs of all other tasks.
            let due: Vec<_> = values(due.fetch_all(&mut *self.db).await?.into_iter().flatten().collect());
            push(&mut self.db, &due).await?;
        }
        Ok(self.db.commit().await?)
    }
}
