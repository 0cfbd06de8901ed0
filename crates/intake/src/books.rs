//! Holds a tenant's names and capacity.

use std::collections::{BTreeMap, BTreeSet};

use chrono::Utc;
use domain::*;
use planner::capacity::{self, Growth, Holds};
use serde_json::json;
use store::{Dossier, Ledger, Record, Tx};

use crate::submit::Submission;
use crate::{Intake, Result, refuse};

fn unfinished<'a>(tenant: &'a Dossier, also: Option<&'a Record>) -> impl Iterator<Item = &'a Target> {
    let delivering = tenant.unfinished.iter().chain(also).filter(|record| !record.revokes);
    delivering.filter_map(|record| tenant.target_of(record)).map(|target| &**target)
}

fn holds(tenant: &Dossier, also: Option<&Record>) -> Holds {
    let wanted: Vec<_> = unfinished(tenant, also).flat_map(|target| target.grants.clone()).collect();
    capacity::holds(tenant.id, &tenant.inventory, tenant.applied().map_or(&[], |applied| &applied.grants), &wanted)
}

/// Answers with the names that another tenant has.
async fn claim(tx: &mut Tx, tenant: &Dossier, also: Option<&Record>) -> Result<Vec<ObjectKey>> {
    let keys = tenant.inventory.keys().chain(unfinished(tenant, also).flat_map(|target| target.objects.keys()));
    Ok(tx.claim(tenant.id, &keys.filter(|key| key.namespace.is_none()).collect()).await?)
}

async fn open(tx: &mut Tx, tenant: &Dossier, holds: &Holds) -> Result<Ledger> {
    let keys = tx.charges_of(tenant.id).await?.into_keys().chain(holds.keys().cloned()).collect();
    Ok(tx.open_books(BTreeSet::new(), &keys).await?)
}

/// Frees the names and the capacity that the tenant's records no longer call for.
pub(crate) async fn release_surplus(tx: &mut Tx, tenant: &Dossier) -> Result<()> {
    claim(tx, tenant, None).await?;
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
        let after = holds(tenant, Some(record));
        let mut ledger = open(tx, tenant, &after).await?;
        // Growth is measured from what is held without this request, and without the one that it supersedes.
        capacity::rehold(&mut ledger.books, tenant.id, &holds(tenant, None));
        let growth = capacity::rehold(&mut ledger.books, tenant.id, &after);
        if let Some(target) = &target {
            self.require_fresh(tx, growth.keys().map(|key| &key.cluster)).await?;
            check_fit(tx, submission, target, &ledger.books, &growth).await?;
            let reasons = self.past_share(tx, submission, &ledger.books, &growth, &after).await?;
            let plan = &mut submission.record.operation.plan;
            plan.approval_reasons.extend(reasons);
            if !plan.changes.is_empty() {
                plan.warnings.extend(capacity::under_use(&ledger.books, target));
            }
        }
        if let Some(policies) = &self.policies {
            let granted = others + &after.values().map(|hold| &hold.granted).sum();
            let reasons = policies.judge(submission, &ledger.books, &growth, &granted)?;
            submission.record.operation.plan.approval_reasons.extend(reasons);
        }
        Ok(tx.close_books(&ledger).await?)
    }

    pub(crate) async fn require_fresh(&self, tx: &mut Tx, clusters: impl Iterator<Item = &ClusterName>) -> Result<()> {
        let clusters: BTreeSet<_> = clusters.collect();
        if clusters.is_empty() {
            return Ok(());
        }
        let (observations, limit) = (tx.observations().await?, Utc::now() - self.config.capacity.max_age.0);
        for cluster in clusters {
            let since = match observations.get(cluster) {
                Some(time) if *time >= limit => continue,
                Some(time) => format!("since {}", time.format("%F %T UTC")),
                None => "yet".into(),
            };
            return refuse(
                Code::Unavailable,
                format!("No worker has seen the cluster {cluster} {since}, so nothing more is granted there."),
            );
        }
        Ok(())
    }

    /// Judges both whoever asks now and whoever asked for the tenant, so that two people can't grow each other's.
    async fn past_share(
        &self,
        tx: &mut Tx,
        submission: &Submission<'_>,
        books: &Books,
        growth: &Growth,
        holds: &Holds,
    ) -> Result<Vec<String>> {
        let Submission { caller, tenant, .. } = submission;
        let mut reasons = Vec::new();
        if caller.is_admin() || growth.is_empty() {
            return Ok(reasons);
        }
        for person in BTreeSet::from([&caller.subject, &tenant.requested_by]) {
            let own = holds.iter().map(|(key, hold)| (key.pool.clone(), hold.granted.clone()));
            let mut held = BTreeMap::<_, Resources>::new();
            for (pool, granted) in tx.granted_to_person(person, tenant.id).await?.into_iter().chain(own) {
                let total = held.entry(pool).or_default();
                *total = granted + total;
            }
            let past = capacity::past_share(books, growth, &held, self.config.approvals.pool_share_percent);
            reasons.extend(past.into_iter().map(|past| format!("takes the tenants of {person} {past}")));
        }
        Ok(reasons)
    }
}

async fn check_fit(
    tx: &mut Tx,
    submission: &mut Submission<'_>,
    target: &Target,
    books: &Books,
    growth: &Growth,
) -> Result<()> {
    let shortfalls = capacity::shortfalls(books, growth);
    if shortfalls.is_empty() {
        return Ok(());
    }
    let describe = |one: &Shortfall| {
        format!(
            "the pool {} has {} {} available, and this asks for {}",
            one.pool, one.available, one.resource, one.requested
        )
    };
    let summary = shortfalls.iter().map(describe).collect::<Vec<_>>().join("; ");
    let Some(reason) = &submission.terms.overbook else {
        let fits_in = Some(capacity::alternatives(&tx.pools().await?, target, growth, &shortfalls));
        return Err(Problem {
            shortfalls,
            fits_in,
            ..Problem::new(Code::CapacityExceeded, format!("It doesn't fit: {summary}."))
        }
        .into());
    };
    let data = json!({"reason": reason, "shortfalls": shortfalls, "operation": submission.record.operation.id});
    tx.event("pool.overbooked", &submission.caller.subject, Some(&submission.tenant), data);
    submission.record.operation.plan.warnings.push(format!("Granted although {summary}."));
    Ok(())
}
