//! The names, the hosts and the capacity that a tenant holds: those of what is written, and those of some `planned`
//! targets.

use std::collections::BTreeSet;

use domain::{ClusterName, Code, Fault, Host, ObjectKey, Problem, Target};
use lifecycle::{OperationRecord, TenantState};
use planner::capacity::{self, Holds};
use store::{LockedLedger, Tx};

use crate::error::{Result, refuse};

/// The targets that these operations are to deliver.
pub fn targets_of<'a>(
    tenant: &'a TenantState,
    records: impl IntoIterator<Item = &'a OperationRecord>,
) -> Vec<&'a Target> {
    let delivering = records.into_iter().filter(|record| record.delivers());
    delivering.filter_map(|record| tenant.target(record.target_id)).map(|target| &**target).collect()
}

pub fn holds(tenant: &TenantState, planned: &[&Target]) -> Holds {
    let grants: Vec<_> = planned.iter().flat_map(|target| target.grants.clone()).collect();
    capacity::holds(tenant.id(), &tenant.inventory, tenant.delivered().map(|delivered| &**delivered), &grants)
}

/// Locks the pools that the tenant has anything in, or is to have.
pub async fn lock_ledger(tx: &mut Tx, tenant: &TenantState, holds: &Holds) -> Result<LockedLedger> {
    Ok(tx.lock_ledger(BTreeSet::new(), &holds.keys().cloned().collect(), Some(tenant.id())).await?)
}

/// Frees the names and the capacity that the tenant's records no longer call for.
pub async fn update_reservations(tx: &mut Tx, tenant: &TenantState) -> Result<()> {
    let planned = targets_of(tenant, tenant.open_operations());
    claim_names(tx, tenant, &planned).await?;
    claim_hosts(tx, tenant, &planned).await?;
    let holds = holds(tenant, &planned);
    let mut locked = lock_ledger(tx, tenant, &holds).await?;
    capacity::replace_holds(&mut locked.ledger, tenant.id(), &holds);
    Ok(tx.save_ledger(&locked).await?)
}

/// Claims the names and the hosts of the planned targets, and refuses those of `asked` that another tenant has.
pub async fn claim(tx: &mut Tx, tenant: &TenantState, planned: &[&Target], asked: Option<&Target>) -> Result<()> {
    if let Some(taken) = claim_names(tx, tenant, planned).await?.first() {
        return refuse(Code::AlreadyExists, format!("{taken} in cluster {} belongs to another tenant.", taken.cluster));
    }
    let added = claim_hosts(tx, tenant, planned).await?;
    let mut errors = Vec::new();
    for cluster in added.iter().map(|(cluster, _)| cluster).collect::<BTreeSet<_>>() {
        let taken = tx.others_hosts(tenant.id(), cluster).await?;
        for (index, _, host) in asked.iter().flat_map(|target| target.hosts()).filter(|(_, of, _)| *of == cluster) {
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

/// Returns the names that another tenant has.
async fn claim_names(tx: &mut Tx, tenant: &TenantState, planned: &[&Target]) -> Result<Vec<ObjectKey>> {
    let keys = tenant.inventory.keys().chain(planned.iter().flat_map(|target| target.objects.keys()));
    Ok(tx.claim(tenant.id(), &keys.filter(|key| key.namespace.is_none()).collect()).await?)
}

/// Returns the hosts that are new to the tenant.
async fn claim_hosts(tx: &mut Tx, tenant: &TenantState, planned: &[&Target]) -> Result<Vec<(ClusterName, Host)>> {
    let known = tenant.versions.values().map(|version| &*version.target);
    if known.chain(planned.iter().copied()).all(|target| target.hosts().next().is_none()) {
        return Ok(Vec::new());
    }
    let mut hosts: BTreeSet<_> =
        planned.iter().flat_map(|target| target.hosts()).map(|(_, cluster, host)| (cluster, host)).collect();
    // The base counts even if it wasn't delivered whole, since the cluster may admit its hosts by now.
    for target in [tenant.delivered_id, tenant.base_id].into_iter().filter_map(|id| tenant.target(id)) {
        let existing =
            target.hosts().filter(|(index, ..)| tenant.inventory.contains_key(&target.grants[*index].place.key()));
        hosts.extend(existing.map(|(_, cluster, host)| (cluster, host)));
    }
    Ok(tx.claim_hosts(tenant.id(), &hosts).await?)
}
