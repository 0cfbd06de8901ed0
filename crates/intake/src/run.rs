//! The start and the end of a worker's run.

use std::collections::BTreeSet;
use std::time::Duration;

use domain::*;
use planner::PlanMode;
use serde_json::json;
use store::{Lease, OperationRecord, TenantState, Tx};
use uuid::Uuid;

use crate::{Intake, Result, line};

/// An operation whose turn has come, with the lease on it.
pub struct Run {
    pub lease: Lease,
    pub record: OperationRecord,
    pub tenant: TenantState,
    pub owner: Owner,
    /// The objects that an automatic repair is limited to.
    pub only: Option<BTreeSet<ObjectKey>>,
}

impl Run {
    pub fn target(&self) -> Option<&Target> {
        self.tenant.target_of(&self.record).map(|target| &**target)
    }

    pub fn mode(&self) -> PlanMode<'_> {
        mode(&self.record, self.target(), self.only.as_ref())
    }
}

pub fn mode<'a>(
    record: &OperationRecord,
    target: Option<&'a Target>,
    only: Option<&'a BTreeSet<ObjectKey>>,
) -> PlanMode<'a> {
    match (record.operation.kind, target) {
        (_, Some(target)) if record.revokes => PlanMode::Revoke(target),
        (_, Some(target)) => PlanMode::Deliver(target),
        (OperationKind::Delete, _) => PlanMode::Delete,
        (OperationKind::Release, _) => PlanMode::Release,
        _ => PlanMode::Repair(only),
    }
}

#[derive(Debug)]
pub enum Outcome {
    Succeeded,
    Failed(Failure),
    /// The live cluster calls for this plan, which goes beyond what was cleared.
    NeedsApproval(Plan),
}

/// What a run found on its way.
#[derive(Debug, Default)]
pub struct Report {
    /// The last in which it wrote.
    pub stage: Option<Stage>,
    pub checks: Vec<Check>,
    pub retained_volumes: Vec<RetainedVolume>,
    /// The plan that ran, where it differed from the one that was cleared and needed no approval.
    pub plan: Option<Plan>,
    /// Whether something was written past `tofu`, so that the tenant's states are behind.
    pub outdates_states: bool,
}

impl Intake {
    /// Answers with nothing if the operation has ended, if it isn't its turn, or if another worker is at the tenant.
    pub async fn start(&self, id: Uuid) -> Result<Option<Run>> {
        let mut tx = self.store.begin().await?;
        let Some(tenant) = tx.lock_tenant_of(id).await? else { return Ok(None) };
        let is_free = !tenant.unfinished.iter().any(|record| record.leased);
        // Revocations can run in any order, so one that waits for a cluster holds up no other.
        let found = tenant.under_way().enumerate().find(|(_, record)| record.operation.id == id);
        let found = found.filter(|(place, record)| (*place == 0 || record.revokes) && record.due && is_free);
        let Some(record) = found.map(|(_, record)| record.clone()) else { return Ok(None) };
        let lease = tx.lease(tenant.id, id).await?;
        if record.operation.state == State::Queued {
            tx.operation_event("started", TENANTRY, &record, json!({}));
        }
        tx.commit().await?;
        let only =
            record.automatic.then(|| record.operation.plan.changes.iter().map(|change| change.key.clone()).collect());
        Ok(Some(Run { lease, record, owner: self.owner(tenant.id), tenant, only }))
    }

    /// Stores the inventory's last step, from `before` to `after`, together with the outcome.
    pub async fn finish(
        &self,
        run: &Run,
        before: &Inventory,
        after: &Inventory,
        outcome: Outcome,
        report: Report,
    ) -> Result<()> {
        let mut tx = self.store.begin().await?;
        let mut tenant = tx.end_run(&run.tenant, run.lease, report.stage, before, after).await?;
        let mut record = tenant.take(run.lease.operation).ok_or(store::Error::LeaseLost)?;
        let (kind, operation) = (record.operation.kind, &mut record.operation);
        (operation.checks, operation.retained_volumes) = (report.checks, report.retained_volumes);
        operation.plan = report.plan.unwrap_or(std::mem::take(&mut operation.plan));
        match outcome {
            Outcome::Succeeded => succeed(&mut tx, &mut tenant, record).await?,
            Outcome::Failed(failure) => drop(line::end(&mut tx, record, State::Failed, TENANTRY, Some(failure)).await?),
            // Its target lost a member meanwhile, so this plan is out of date too. The next run makes another.
            Outcome::NeedsApproval(_) if record.target_id != run.record.target_id => {
                tx.save(&record).await?;
                tenant.unfinished.push(record);
            }
            Outcome::NeedsApproval(plan) => {
                (operation.plan, operation.approved_by, operation.comment) = (plan, None, None);
                let cause = format!("It stood behind the operation {}, which went back for approval.", operation.id);
                line::cancel_rest(&mut tx, &mut tenant, |other| !other.revokes, &cause).await?;
                line::hold(&mut tx, &mut tenant, record, &self.config).await?;
            }
        }
        if line::settle(&mut tx, &mut tenant).await? {
            let inspection =
                report.outdates_states.then_some(Duration::ZERO).or(self.check_interval(&tenant.inventory));
            if inspection.is_some() {
                tx.ask_inspection(tenant.id, inspection).await?;
            }
            if !tenant.drift.is_empty() {
                self.look_for_drift(&mut tx, &tenant).await?;
            }
            tx.ask_review(&tenant.name, Duration::from_secs((kind == OperationKind::Create).into())).await?;
        }
        Ok(tx.commit().await?)
    }
}

async fn succeed(tx: &mut Tx, tenant: &mut TenantState, record: OperationRecord) -> Result<()> {
    if record.operation.kind.ends_tenant() {
        (tenant.applied_revision, tenant.applied_id) = (None, None);
        line::cancel_rest(tx, tenant, |_| true, "The tenant is gone.").await?;
    }
    // A revocation delivers its revision only if nothing else of that revision was left to do.
    let is_whole = |target: &Target| {
        let written = tenant
            .inventory
            .iter()
            .map(|(key, entry)| (key, entry.body.as_ref()))
            .filter(|(_, body)| !body.is_some_and(planner::is_vacant));
        let is_alone = tenant.applied_revision.is_some() && tenant.under_way().all(|other| other.revokes);
        is_alone && written.eq(target.objects.iter().chain(&target.addons).map(|(key, body)| (key, Some(body))))
    };
    let delivered = record.operation.revision.zip(record.target_id);
    if let Some((revision, id)) = delivered.filter(|(_, id)| !record.revokes || is_whole(&tenant.targets[id])) {
        tx.apply_revision(tenant, revision, id).await?;
    }
    line::end(tx, record, State::Succeeded, TENANTRY, None).await.map(drop)
}
