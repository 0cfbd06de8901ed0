//! The start and the end of a worker's run, and the recovery of the writes that an ended one left in doubt.

use std::time::Duration;

use domain::config::AddonType;
use domain::{EventType, Inventory, Recipe, State, TENANTRY, Target, TenantName, TenantSpec, written};
use lifecycle::{Command, OperationRecord, Outcome, RunReport, TenantState};
use planner::PlanMode;
use serde_json::Value;
use store::RunProgress;
use store::tasks::{Lease, TaskKind};

use crate::app::App;
use crate::drift::record_drift;
use crate::error::Result;

/// An operation, and its tenant as it was when the worker took it up.
pub struct Run {
    pub record: OperationRecord,
    pub tenant: TenantState,
}

impl Run {
    pub fn target(&self) -> Option<&Target> {
        self.tenant.version_to_run(&self.record).map(|version| &*version.target)
    }

    pub fn mode(&self) -> PlanMode<'_> {
        self.record.plan_mode(self.target())
    }

    /// Whether this holds of the spec that the operation delivers, or else of the one that it finds.
    pub fn spec_has(&self, property: impl Fn(&TenantSpec) -> bool) -> bool {
        let found = self.tenant.predecessor(&self.record).map(|target| &**target);
        self.target().or(found).is_some_and(|target| property(&target.spec))
    }
}

impl App {
    /// The tenant as it is now.
    pub async fn tenant_state(&self, name: &TenantName) -> Result<Option<TenantState>> {
        Ok(self.store.begin().await?.lock_tenant(name).await?)
    }

    /// Starts the operation whose turn it is, in the tenant whose task the lease is on.
    pub async fn start_run(&self, lease: &Lease) -> Result<Option<Run>> {
        let mut tx = self.store.begin().await?;
        let Some(tenant) = tx.lock_leased_tenant(lease).await? else { return Ok(None) };
        let tenant = self.apply(&mut tx, tenant, Command::Start).await?.tenant;
        tx.commit().await?;
        let record = tenant.active.and_then(|id| tenant.operation(id)).cloned();
        Ok(record.map(|record| Run { record, tenant }))
    }

    /// The operation stays `running`, and is started again after the pause.
    pub async fn park_run(
        &self,
        run: &Run,
        progress: RunProgress<'_>,
        waiting_for: String,
        pause: Duration,
    ) -> Result<()> {
        let mut tx = self.store.begin().await?;
        let tenant = tx.record(&run.tenant, progress).await?;
        self.apply(&mut tx, tenant, Command::Park { waiting_for, pause }).await?;
        Ok(tx.commit().await?)
    }

    /// Stores the run's last progress together with its outcome. It `outdates_states` if it wrote past `tofu`.
    pub async fn finish_run(
        &self,
        run: &Run,
        progress: RunProgress<'_>,
        outcome: Outcome,
        report: RunReport,
        outdates_states: bool,
    ) -> Result<()> {
        let mut tx = self.store.begin().await?;
        let tenant = tx.record(&run.tenant, progress).await?;
        let ran = run.tenant.version(run.record.target_id).cloned();
        let transition = self.apply(&mut tx, tenant, Command::Finish { ran, outcome, report }).await?;
        if !transition.removes_tenant() {
            let tenant = &transition.tenant;
            if let Some(pause) =
                outdates_states.then_some(Duration::ZERO).or(self.addon_check_interval(&tenant.inventory))
            {
                tx.schedule(&TaskKind::AddonCheck.of(&tenant.name), pause);
            }
            if !tenant.drift.is_empty() {
                record_drift(&mut tx, tenant).await?;
            }
        }
        Ok(tx.commit().await?)
    }

    /// How often the tenant's add-ons are checked for drift, if it has any.
    pub fn addon_check_interval(&self, inventory: &Inventory) -> Option<Duration> {
        let interval = |(_, body)| {
            let entry = Recipe::of(body).entry.and_then(|name| self.config.addons.get(&name));
            entry.map_or(AddonType::OBJECT_CHECKS, AddonType::check_interval)
        };
        written(inventory).filter(|(key, _)| key.kind.is_addon()).map(interval).min()
    }

    /// Says what has just happened to some of the resources in a run of `tofu`.
    pub async fn report_progress(&self, run: &Run, news: Vec<Value>) -> Result<()> {
        let mut tx = self.store.begin().await?;
        for data in news {
            tx.operation_event(EventType::OperationProgressed, TENANTRY, &run.tenant, run.record.id(), data);
        }
        Ok(tx.commit().await?)
    }

    /// Stores the inventory that reading the cluster made of the one that was `seen`, unless a run has touched it since.
    pub async fn recover_writes(&self, lease: &Lease, seen: &Inventory, recovered: Inventory) -> Result<()> {
        let mut tx = self.store.begin().await?;
        let is_untouched = |tenant: &TenantState| {
            tenant.inventory == *seen && tenant.queue.iter().all(|record| record.operation.state != State::Running)
        };
        let Some(tenant) = tx.lock_leased_tenant(lease).await?.filter(is_untouched) else { return Ok(()) };
        let progress = RunProgress {
            lease,
            tenant: tenant.id(),
            operation: None,
            stage: None,
            has_written: false,
            plan: None,
            before: seen,
            after: &recovered,
        };
        let tenant = tx.record(&tenant, progress).await?;
        self.apply(&mut tx, tenant, Command::RecoverWrites { inventory: recovered }).await?;
        Ok(tx.commit().await?)
    }
}
