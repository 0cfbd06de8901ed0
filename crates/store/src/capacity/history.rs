//! What each namespace was granted and used over time.

use domain::{Billed, CapacityLedger, Charge, Hold, Resources};
use serde_json::{Value, json};

use crate::database::{Result, Tx};

fn stretch(charge: &Charge) -> Option<Value> {
    let (Hold { tenant: id, billed, .. }, used) = (charge.hold.as_ref()?, &charge.usage.all);
    let Billed { tenant, cost_center, amounts } = billed.as_ref()?;
    let millis =
        |of: &Resources| of.iter().map(|(name, amount)| (name, amount.millis().to_string())).collect::<Value>();
    Some(
        json!({"tenant_id": id, "tenant": tenant, "cost_center": cost_center, "granted": millis(amounts), "used": millis(used)}),
    )
}

impl Tx {
    /// Ends the stretch of each charge whose grant, payer or use has changed, and begins the next.
    pub(crate) async fn extend_history(&mut self, stored: &CapacityLedger, ledger: &CapacityLedger) -> Result<()> {
        let now = ledger.charges().iter().map(|(key, charge)| (key, stretch(charge)));
        let changed: Vec<_> = now.filter(|(key, now)| *now != stored.charges().get(key).and_then(stretch)).collect();
        if changed.is_empty() {
            return Ok(());
        }
        sqlx::query!(
            "WITH changed AS (
                SELECT k.*, nullif(pair -> 1, 'null') AS stretch
                FROM jsonb_array_elements($1) AS pair, jsonb_to_record(pair -> 0) AS k (cluster text, pool text, namespace text)
            ), ended AS (
                UPDATE history h SET ended = statement_timestamp() FROM changed c
                WHERE (h.cluster, h.namespace, h.pool, h.ended) = (c.cluster, c.namespace, c.pool, 'infinity')
            )
            INSERT INTO history SELECT cluster, namespace, pool, s.*, statement_timestamp()
            FROM changed, jsonb_to_record(stretch) AS s (tenant_id uuid, tenant text, cost_center text, granted jsonb, used jsonb)
            WHERE stretch IS NOT NULL",
            json!(changed)
        )
        .execute(&mut *self.db)
        .await?;
        Ok(())
    }
}
