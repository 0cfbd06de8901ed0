//! Holds a tenant's names and capacity.

use std::collections::BTreeSet;

use domain::*;
use planner::capacity::{self, Holds};

use store::{LockedLedger, OperationRecord, TenantState, Tx};

use crate::submit::Submission;
use crate::{Intake, Result, refuse};

fn unfinished<'a>(tenant: &'a TenantState, also: Option<&'a OperationRecord>) -> impl Iterator<Item = &'a Target> {
    let delivering = tenant.unfinished.iter().chain(also).filter(|record| !record.revokes);
    delivering.filter_map(|record| tenant.target_of(record)).map(|target| &**target)
}

fn holds(tenant: &TenantState, also: Option<&OperationRecord>) -> Holds {
    let wanted: Vec<_> = unfinished(tenant, also).flat_map(|target| target.grants.clone()).collect();
    capacity::holds(tenant.id, &tenant.inventory, tenant.applied().map(|applied| &**applied), &wanted)
}

/// Answers with the names that another tenant has.
async fn claim(tx: &mut Tx, tenant: &TenantState, also: Option<&OperationRecord>) -> Result<Vec<ObjectKey>> {
    let keys = tenant.inventory.keys().chain(unfinished(tenant, also).flat_map(|target| target.objects.keys()));
    Ok(tx.claim(tenant.id, &keys.filter(|key| key.namespace.is_none()).collect()).await?)
}

/// Answers with the hosts that are new to the tenant.
async fn claim_hosts(
    tx: &mut Tx,
    tenant: &TenantState,
    also: Option<&OperationRecord>,
) -> Result<Vec<(ClusterName, Host)>> {
    if tenant.targets.values().all(|target| target.hosts().next().is_none()) {
        return Ok(Vec::new());
    }
    // The newest revision counts even if it failed, since the cluster may admit its hosts by now.
    let newest = Some(tenant.target()).filter(|_| !tenant.inventory.is_empty());
    let targets = tenant.applied().into_iter().chain(newest).map(|target| &**target).chain(unfinished(tenant, also));
    Ok(tx
        .claim_hosts(tenant.id, &targets.flat_map(Target::hosts).map(|(_, cluster, host)| (cluster, host)).collect())
        .await?)
}

async fn check_hosts(tx: &mut Tx, tenant: &TenantState, record: &OperationRecord) -> Result<()> {
    let added = claim_hosts(tx, tenant, Some(record)).await?;
    let mut errors = Vec::new();
    for cluster in added.iter().map(|(cluster, _)| cluster).collect::<BTreeSet<_>>() {
        let taken = tx.others_hosts(tenant.id, cluster).await?;
        for (index, _, host) in
            tenant.target_of(record).iter().flat_map(|target| target.hosts()).filter(|(_, of, _)| *of == cluster)
        {
            if added.contains(&(cluster.clone(), host.clone())) && taken.iter().any(|other| host.overlaps(other)) {
                let detail = format!("`{host}` overlaps another tenant's host, or an Ingress outside this tenant");
                errors.push(Fault { pointer: format!("/namespaces/{index}/ingress/hosts"), detail });
            }
        }
    }
    if errors.is_empty() {
        Ok(())
    } else {
        Err(Problem::new(Code::AlreadyExists, "A host name is taken.").with_errors(errors).into())
    }
}

async fn open(tx: &mut Tx, tenant: &TenantState, holds: &Holds) -> Result<LockedLedger> {
    Ok(tx.open_books(BTreeSet::new(), &holds.keys().cloned().collect(), Some(tenant.id)).await?)
}

/// Frees the names and the capacity that the tenant's records no longer call for.
pub(crate) async fn release_surplus(tx: &mut Tx, tenant: &TenantState) -> Result<()> {
    claim(tx, tenant, None).await?;
    claim_hosts(tx, tenant, None).await?;
    let holds = holds(tenant, None);
    let mut ledger = open(tx, tenant, &holds).await?;
    capacity::rehold(&mut ledger.books, tenant.id, &holds);
    Ok(tx.close_books(&ledger).await?)
}

impl Intake {
    /// Takes the names and the capacity that the request needs, and applies the rules that depend on the books.
    pub(crate) async fn reserve(&self, tx: &mut Tx, submission: &mut Submission<'_>) -> Result<()> {
        let Submission { tenant, record, .. } = &*submission;
        let target = tenant.target_of(record).cloned();
        let cost_center = &target.as_ref().unwrap_or(tenant.target()).spec.cost_center;
        let others = match self.policies {
            Some(_) => tx.lock_cost_center(cost_center, tenant.id).await?,
            None => Resources::default(),
        };
        if let Some(taken) = claim(tx, tenant, Some(record)).await?.first() {
            return refuse(
                Code::AlreadyExists,
                format!("{taken} in cluster {} belongs to another tenant.", taken.cluster),
            );
        }
        check_hosts(tx, tenant, record).await?;
        let after = holds(tenant, Some(record));
        let mut ledger = open(tx, tenant, &after).await?;
        let before = ledger.books.balances.clone();
        // Growth is measured from what is held without this request, and without the one that it supersedes.
        capacity::rehold(&mut ledger.books, tenant.id, &holds(tenant, None));
        let growth = capacity::rehold(&mut ledger.books, tenant.id, &after);
        if let Some(target) = &target {
            self.require_fresh(tx, growth.keys().map(|key| &key.cluster)).await?;
            self.check_pool_access(submission.caller, target, &growth)?;
            self.check_fit(tx, submission, target, &ledger.books, &growth).await?;
            let reasons = self.past_share(tx, submission, &ledger.books, &growth, &after).await?;
            let plan = &mut submission.record.operation.plan;
            plan.approval_reasons.extend(reasons);
            plan.growth = capacity::taken(&before, &ledger.books);
            if !plan.changes.is_empty() {
                plan.warnings.extend(capacity::under_use(&ledger.books, target));
            }
        }
        if let Some(policies) = &self.policies {
            let granted = others + &after.values().map(|hold| &hold.granted).sum();
            let reasons = policies.judge(submission, &ledger.books, &growth, &granted)?;
            submission.record.operation.plan.approval_reasons.extend(reasons);
        }
        if submission.terms.dry_run { Ok(()) } else { Ok(tx.close_books(&ledger).await?) }
    }
}
