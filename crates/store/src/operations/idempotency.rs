use domain::Operation;
use sqlx::types::Json;
use uuid::Uuid;

use super::row::OperationRow;
use crate::database::{Result, Tx};

impl Tx {
    /// Ties a caller's key to this operation. If the key is taken, answers with the request's fingerprint and the
    /// operation that it was first used for; a transaction that is taking it is waited for.
    pub async fn use_key(
        &mut self,
        caller: &str,
        key: &str,
        fingerprint: &[u8],
        operation: Uuid,
    ) -> Result<Option<(Vec<u8>, Operation)>> {
        let inserted = sqlx::query!(
            "INSERT INTO idempotency_keys (caller, key, fingerprint, operation_id) VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING",
            caller,
            key,
            fingerprint,
            operation
        );
        if inserted.execute(&mut *self.db).await?.rows_affected() == 1 {
            return Ok(None);
        }
        let first = sqlx::query!(
            r#"SELECT fingerprint, to_json(o) AS "operation!: Json<OperationRow>"
            FROM idempotency_keys k JOIN operations o ON o.id = operation_id WHERE k.caller = $1 AND key = $2"#,
            caller,
            key
        );
        let first = first.fetch_one(&mut *self.db).await?;
        Ok(Some((first.fingerprint, first.operation.0.into())))
    }
}
