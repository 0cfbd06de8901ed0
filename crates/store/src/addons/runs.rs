//! The runs of `tofu` that operations have had.

use domain::{Operation, RunEnding, TofuRun};
use sqlx::types::Json;
use uuid::Uuid;

use crate::database::{Result, Store, Tx, values};

impl Tx {
    /// Why workers can't run `tofu`, if they can't.
    pub async fn opentofu_fault(&mut self) -> Result<Option<String>> {
        Ok(sqlx::query_scalar!("SELECT opentofu_fault FROM installation").fetch_one(&mut *self.db).await?)
    }
}

impl Store {
    pub async fn report_opentofu(&self, fault: Option<&str>) -> Result<()> {
        sqlx::query!("UPDATE installation SET opentofu_fault = $1 WHERE opentofu_fault IS DISTINCT FROM $1", fault)
            .execute(&self.pool)
            .await?;
        Ok(())
    }

    pub async fn begin_tofu_run(&self, tenant: Uuid, operation: Uuid, subject: &str, applies: bool) -> Result<i64> {
        let id = sqlx::query_scalar!(
            "INSERT INTO tofu_runs (operation_id, tenant_id, subject, applies) VALUES ($1, $2, $3, $4) RETURNING id",
            operation,
            tenant,
            subject,
            applies
        );
        Ok(id.fetch_one(&self.pool).await?)
    }

    /// Answers with how many of its operation's earlier runs for the same subject went wrong.
    pub async fn end_tofu_run(&self, id: i64, ending: RunEnding, log: &str) -> Result<i64> {
        let failures = sqlx::query_scalar!(
            r#"UPDATE tofu_runs run SET ending = $2, log = $3 WHERE id = $1 RETURNING (
                SELECT count(*) FROM tofu_runs
                WHERE (operation_id, subject) = (run.operation_id, run.subject) AND ending IN ('failed', 'timed-out', 'killed')
            ) AS "failures!""#,
            id,
            ending.to_string(),
            log
        );
        Ok(failures.fetch_one(&self.pool).await?)
    }

    /// Whether the last apply for this subject was cut short.
    pub async fn was_cut_short(&self, tenant: Uuid, subject: &str) -> Result<bool> {
        let was = sqlx::query_scalar!(
            r#"SELECT coalesce(ending NOT IN ('succeeded', 'failed'), true) AS "was!" FROM tofu_runs
            WHERE (tenant_id, subject) = ($1, $2) AND applies AND ending IS DISTINCT FROM 'locked' ORDER BY id DESC LIMIT 1"#,
            tenant,
            subject
        );
        Ok(was.fetch_optional(&self.pool).await?.unwrap_or_default())
    }

    /// The oldest first.
    pub async fn tofu_runs(&self, operation: &Operation) -> Result<Vec<TofuRun>> {
        let runs = sqlx::query_scalar!(
            r#"SELECT json_build_object(
                'subject', subject, 'applies', applies, 'ending', ending, 'log', log, 'startedAt', started_at
            ) AS "run!: Json<TofuRun>" FROM tofu_runs WHERE operation_id = $1 ORDER BY id"#,
            operation.id
        );
        Ok(values(runs.fetch_all(&self.pool).await?))
    }
}
