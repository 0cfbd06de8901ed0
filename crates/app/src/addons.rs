//! What a worker finds out about add-ons outside of a run.

use std::time::Duration;

use domain::{Failure, Inventory, Plan, TenantName};
use lifecycle::Command;
use store::tasks::TaskKind;

use crate::app::App;
use crate::error::Result;
use crate::planning::check_addon_protection;
use crate::runs::Run;

impl App {
    /// Gives an operation that awaits approval its whole plan, or fails it.
    pub async fn complete_plan(&self, seen: &Run, plan: std::result::Result<Plan, Failure>) -> Result<()> {
        let mut tx = self.store.begin().await?;
        let Some(tenant) = tx.lock_tenant(&seen.tenant.name).await? else { return Ok(()) };
        let result = plan.and_then(|plan| check_addon_protection(&tenant, &seen.record, &plan.changes).map(|()| plan));
        let (operation, digest) = (seen.record.id(), seen.record.operation.plan.digest.clone());
        self.apply(&mut tx, tenant, Command::CompletePlan { operation, digest, result: result.map(Box::new) }).await?;
        Ok(tx.commit().await?)
    }

    /// Stores the drift of the add-ons that haven't been written to since they were `found` so.
    pub async fn record_addon_drift(&self, name: &TenantName, found: &Inventory) -> Result<()> {
        let mut tx = self.store.begin().await?;
        let Some(tenant) = tx.lock_tenant(name).await? else { return Ok(()) };
        for (key, entry) in &tenant.inventory {
            if let Some(news) = found.get(key).filter(|it| it.body == entry.body && it.drift != entry.drift) {
                tx.save_addon_drift(tenant.id(), key, news.drift.as_ref()).await?;
                tx.schedule(&TaskKind::DriftCheck.of(name), Duration::ZERO);
            }
        }
        Ok(tx.commit().await?)
    }
}
