//! What add-ons and the `opentofu` engine add to an operation's way.

use std::time::Duration;

use domain::config::AddonType;
use domain::*;
use planner::{ObservedState, PlanMode, Planned};
use serde_json::json;
use store::{OperationRecord, TenantState, Tx};

use crate::assess::is_protected;
use crate::{Intake, Result, line};

/// Where an add-on is in the request.
fn pointer_to(mode: PlanMode, key: &ObjectKey) -> String {
    let PlanMode::Deliver(target) = mode else { return String::new() };
    let index = target.grants.iter().position(|grant| key.is_in(&grant.place));
    let both = index.and_then(|index| {
        Some((index, target.spec.namespaces[index].addons.iter().position(|addon| *addon.name == key.name)?))
    });
    both.map(|(namespace, addon)| format!("/namespaces/{namespace}/addons/{addon}/type")).unwrap_or_default()
}

/// Deletion protection also covers what a change of values would destroy, which shows only once `tofu` has planned.
pub fn check_casualties(tenant: &TenantState, changes: &[Change]) -> std::result::Result<(), Failure> {
    let mut destroyed_resources =
        changes.iter().flat_map(|change| change.destroyed_resources().map(|lost| (&change.key, lost)));
    match destroyed_resources.find(|(_, lost)| !lost.tainted) {
        Some((key, ResourceChange { action, address, .. })) if is_protected(tenant, OperationKind::Update) => {
            let detail = format!(
                "This would {action} {address} in {key}. First set `deletionProtection: false`, with the values as they were."
            );
            Err(Failure::new(Code::DeletionProtected, detail))
        }
        _ => Ok(()),
    }
}

impl Intake {
    /// Refuses a change of engine or of an add-on's type, and a plan that needs `tofu` where there is none.
    pub(crate) async fn check_engines(
        &self,
        tx: &mut Tx,
        tenant: &TenantState,
        observed: &ObservedState,
        planned: &Planned<'_>,
    ) -> Result<()> {
        let had = &tenant.target().spec;
        let spec = if let PlanMode::Deliver(target) = planned.mode { &target.spec } else { had };
        if tenant.revision > 0 && spec.uses_opentofu() != had.uses_opentofu() {
            let engine = if had.uses_opentofu() { "opentofu" } else { "native" };
            return Err(
                Faults::one("/engine", format!("must be `{engine}`; it is fixed once the tenant exists")).into()
            );
        }
        if let Some(key) = observed.retyped(planned) {
            let detail = format!("would turn {key} into something else; remove it first, or use another name");
            return Err(Faults::one(pointer_to(planned.mode, key), detail).into());
        }
        let writes = matches!(planned.mode, PlanMode::Deliver(_) | PlanMode::Repair(_)) && !planned.changes.is_empty();
        let at = match observed.unplanned(planned).next() {
            _ if writes && spec.uses_opentofu() => "/engine".into(),
            Some(change) => pointer_to(planned.mode, &change.key),
            None => return Ok(()),
        };
        let fault = match self.config.opentofu {
            Some(_) => tx.opentofu_fault().await?,
            None => Some("the configuration has no `opentofu`".into()),
        };
        fault.map_or(Ok(()), |fault| Err(Faults::one(at, format!("needs OpenTofu, and {fault}")).into()))
    }

    /// How often the tenant's add-ons are looked over, if it has any.
    pub fn check_interval(&self, inventory: &Inventory) -> Option<Duration> {
        let interval = |(_, body)| {
            let entry = Recipe::of(body).entry.and_then(|name| self.config.addons.get(&name));
            entry.map_or(AddonType::OBJECT_CHECKS, AddonType::check_interval)
        };
        written(inventory).filter(|(key, _)| key.kind.is_addon()).map(interval).min()
    }

    /// The tenant as it is now.
    pub async fn dossier(&self, name: &TenantName) -> Result<Option<TenantState>> {
        Ok(self.store.begin().await?.lock_tenant(name).await?)
    }

    /// Gives an operation that awaits approval its whole plan, or fails it. One that has changed since it was `seen`
    /// is left as it is.
    pub async fn complete(&self, seen: &OperationRecord, plan: std::result::Result<Plan, Failure>) -> Result<()> {
        let mut tx = self.store.begin().await?;
        let Some(mut tenant) = tx.lock_tenant_of(seen.operation.id).await? else { return Ok(()) };
        let is_same = |record: &OperationRecord| record.operation.plan.digest == seen.operation.plan.digest;
        let Some(mut record) = tenant.take(seen.operation.id).filter(is_same) else { return Ok(()) };
        match plan.and_then(|plan| check_casualties(&tenant, &plan.changes).map(|()| plan)) {
            Ok(plan) => {
                record.operation.plan = plan;
                line::hold(&mut tx, &mut tenant, record, &self.config).await?;
            }
            Err(failure) => {
                line::end(&mut tx, record, State::Failed, TENANTRY, Some(failure)).await?;
                line::settle(&mut tx, &mut tenant).await?;
            }
        }
        Ok(tx.commit().await?)
    }

    /// Stores the drift of the add-ons that haven't been written to since they were `found` so.
    pub async fn note_addon_drift(&self, name: &TenantName, found: &Inventory) -> Result<()> {
        let mut tx = self.store.begin().await?;
        let Some(tenant) = tx.lock_tenant(name).await? else { return Ok(()) };
        for (key, entry) in &tenant.inventory {
            if let Some(news) = found.get(key).filter(|it| it.body == entry.body && it.drift != entry.drift) {
                tx.save_addon_drift(tenant.id, key, news.drift.as_ref()).await?;
                tx.ask_review(name, Duration::ZERO).await?;
            }
        }
        Ok(tx.commit().await?)
    }

    /// Says what has just happened to one resource of a run.
    pub async fn report_progress(&self, record: &OperationRecord, news: &[impl serde::Serialize]) -> Result<()> {
        let mut tx = self.store.begin().await?;
        news.iter().for_each(|one| tx.operation_event("progressed", TENANTRY, record, json!(one)));
        Ok(tx.commit().await?)
    }
}
