//! What a run knows while it goes on, and how it records that.

use app::Run;
use domain::{ClusterName, Inventory, Plan, Stage, TenantSpec, written};
use lifecycle::RunReport;
use planner::approval::ApprovalRules;
use planner::{ObservedState, Planned};
use store::{RunProgress, in_time};

use super::calls::Calls;
use super::watch_cache::Awaited;

pub struct Execution<'a> {
    pub run: &'a Run,
    pub calls: &'a Calls<'a>,
    pub observed: ObservedState,
    /// The inventory as the database has it.
    pub stored: Inventory,
    /// What it has written, and the watches have yet to confirm.
    pub awaited: Awaited,
    /// The last stage in which it has begun to write.
    pub stage: Option<Stage>,
    /// Whether one of its writes is known to have landed.
    pub has_written: bool,
    /// Whether something was written past `tofu`, so that the tenant's states are behind.
    pub outdates_states: bool,
    pub report: RunReport,
}

impl<'a> Execution<'a> {
    /// With `only`, it keeps to that cluster.
    pub fn new(run: &'a Run, calls: &'a Calls<'a>, only: Option<&ClusterName>) -> Self {
        let mut stored = run.tenant.inventory.clone();
        stored.retain(|key, _| only.is_none_or(|cluster| key.cluster == *cluster));
        Self {
            run,
            calls,
            observed: ObservedState::new(run.tenant.owner, stored.clone()),
            stored,
            awaited: Awaited::new(),
            stage: None,
            has_written: run.record.has_written,
            outdates_states: false,
            report: RunReport::default(),
        }
    }

    /// Takes in what the same run did in another cluster.
    pub fn absorb(&mut self, other: Self) {
        self.stored.extend(other.stored);
        self.observed.inventory.extend(other.observed.inventory);
        self.report.checks.extend(other.report.checks);
        self.stage = self.stage.or(other.stage);
        self.has_written |= other.has_written;
        self.outdates_states |= other.outdates_states;
    }

    /// The step from what is stored to this inventory.
    pub fn progress<'p>(&'p self, inventory: &'p Inventory) -> RunProgress<'p> {
        let Run { record, tenant } = self.run;
        // Before it has begun to write, what has landed is an earlier operation's interrupted write.
        let is_own = self.stage.or(record.operation.stage).is_some() || !tenant.has_interrupted_writes();
        RunProgress {
            lease: self.calls.lease,
            tenant: tenant.id(),
            operation: Some(record.id()),
            stage: self.stage,
            has_written: self.has_written || (is_own && written(&self.stored).ne(written(inventory))),
            plan: None,
            before: &self.stored,
            after: inventory,
        }
    }

    /// Stores the inventory, and the stage that begins now.
    pub async fn record(&mut self, stage: Option<Stage>) -> store::Result<()> {
        self.stage = stage.or(self.stage);
        self.store(self.observed.inventory.clone()).await
    }

    pub async fn store(&mut self, inventory: Inventory) -> store::Result<()> {
        let progress = self.progress(&inventory);
        in_time(self.calls.worker.store.record(progress)).await?;
        (self.has_written, self.stored) = (progress.has_written, inventory);
        Ok(())
    }

    pub fn plan_so_far(&self) -> &Plan {
        self.report.plan.as_deref().unwrap_or(&self.run.record.operation.plan)
    }

    /// Stores a plan at once, for people to read while `tofu` runs and for a later run to keep to.
    pub async fn amend(&mut self, plan: Plan) -> store::Result<()> {
        let progress = RunProgress { plan: Some(&plan), ..self.progress(&self.stored) };
        in_time(self.calls.worker.store.record(progress)).await?;
        self.report.plan = Some(Box::new(plan));
        Ok(())
    }
}

pub fn approval_rules<'a>(
    calls: &'a Calls<'_>,
    run: &Run,
    observed: &'a ObservedState,
    planned: &'a Planned<'a>,
) -> ApprovalRules<'a> {
    ApprovalRules {
        config: &calls.worker.app.config,
        observed,
        planned,
        kind: run.record.operation.kind,
        privileged: run.record.caller.is_admin(),
        repairs_drift: run.spec_has(TenantSpec::repairs_drift),
        now: chrono::Utc::now(),
    }
}
