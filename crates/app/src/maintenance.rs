//! What time alone brings about.

use std::collections::BTreeMap;

use domain::{EventType, TENANTRY};
use lifecycle::Command;
use serde_json::json;

use crate::app::App;
use crate::error::Result;

impl App {
    /// Cancels the operations that have awaited an approval for too long.
    pub async fn expire_approvals(&self) -> Result<()> {
        for name in self.store.tenants_with_expired_operations().await? {
            let mut tx = self.store.begin().await?;
            if let Some(tenant) = tx.lock_tenant(&name).await? {
                self.apply(&mut tx, tenant, Command::Expire).await?;
                tx.commit().await?;
            }
        }
        Ok(())
    }

    /// Raises an event for each pool that has stayed short of what it has granted, and for each that has recovered.
    pub async fn report_shortages(&self) -> Result<()> {
        let mut tx = self.store.begin().await?;
        let mut deficits: BTreeMap<_, _> =
            tx.overview().await?.pools.iter().map(|(key, balance)| (key.clone(), balance.deficit())).collect();
        deficits.retain(|_, deficit| !deficit.is_zero());
        let short: Vec<_> = deficits.keys().collect();
        for (key, is_short) in tx.note_shortages(&short, self.config.capacity.short_for.0).await? {
            let data = json!({"cluster": key.cluster, "pool": key.pool, "missing": deficits.get(&key)});
            tx.event(if is_short { EventType::PoolShort } else { EventType::PoolRecovered }, TENANTRY, None, data);
        }
        Ok(tx.commit().await?)
    }
}
