//! What a request for more capacity has to meet.

use std::collections::{BTreeMap, BTreeSet};

use chrono::Utc;
use domain::*;
use planner::capacity::{self, Growth, Holds};
use planner::offer;
use serde_json::json;
use store::{Overview, Tx};

use crate::submit::Submission;
use crate::{Intake, Result, refuse};

impl Intake {
    pub(crate) async fn require_fresh(&self, tx: &mut Tx, clusters: impl Iterator<Item = &ClusterName>) -> Result<()> {
        let clusters: BTreeSet<_> = clusters.collect();
        if clusters.is_empty() {
            return Ok(());
        }
        let (overview, limit) = (tx.overview().await?, Utc::now() - self.config.capacity.max_age.0);
        for cluster in clusters {
            let since = match overview.observations.get(cluster) {
                Some(Observation { missing_policies, .. }) if !missing_policies.is_empty() => {
                    let detail = format!(
                        "The cluster {cluster} takes no tenants until `tenantry cluster bootstrap` has been run for it."
                    );
                    return refuse(Code::Unavailable, detail);
                }
                Some(Observation { time, .. }) if *time >= limit => continue,
                Some(Observation { time, .. }) => format!("since {}", time.format("%F %T UTC")),
                None => "yet".into(),
            };
            return refuse(
                Code::Unavailable,
                format!("No worker has seen the cluster {cluster} {since}, so nothing more is granted there."),
            );
        }
        Ok(())
    }

    pub(crate) fn check_pool_access(&self, caller: &Caller, target: &Target, growth: &Growth) -> Result<()> {
        let closed = |(index, grant): (usize, &Grant)| {
            let key = ChargeKey::new(&grant.place, &grant.pool).pool;
            let settings = self.config.pool(&key);
            let detail = format!("the pool {} is only for the groups {}", key.pool, settings.groups.join(", "));
            (growth.contains_key(&key) && !settings.admits(caller))
                .then(|| Fault { pointer: format!("/namespaces/{index}/pool"), detail })
        };
        let errors: Vec<_> = target.grants.iter().enumerate().filter_map(closed).collect();
        if errors.is_empty() {
            Ok(())
        } else {
            Err(Problem::new(Code::PolicyDenied, "A pool isn't open to you.").with_errors(errors).into())
        }
    }

    pub(crate) async fn check_fit(
        &self,
        tx: &mut Tx,
        submission: &mut Submission<'_>,
        target: &Target,
        books: &CapacityLedger,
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
            let mut fits_in = capacity::alternatives(&tx.overview().await?.pools, target, growth, &shortfalls);
            fits_in.retain(|key| self.config.pool(key).admits(submission.caller));
            let (fits_in, nodes_needed) = (Some(fits_in), self.nodes_needed(books, &shortfalls));
            return Err(Problem {
                shortfalls,
                fits_in,
                nodes_needed,
                ..Problem::new(Code::CapacityExceeded, format!("It doesn't fit: {summary}."))
            }
            .into());
        };
        let data = json!({"reason": reason, "shortfalls": shortfalls, "operation": submission.record.operation.id});
        tx.event("pool.overbooked", &submission.caller.subject, Some(&submission.tenant), data);
        submission.record.operation.plan.warnings.push(format!("Granted although {summary}."));
        Ok(())
    }

    fn nodes_needed(&self, books: &CapacityLedger, shortfalls: &[Shortfall]) -> Box<[NodesNeeded]> {
        let of_pool = |short: &[Shortfall]| {
            let key = PoolKey { cluster: short[0].cluster.clone(), pool: short[0].pool.clone() };
            let resources: Vec<_> = short.iter().map(|one| one.resource.as_str()).collect();
            let nodes = offer::nodes_needed(books.balances.get(&key)?, &self.config.pool(&key), &resources)?;
            Some(NodesNeeded { cluster: key.cluster, pool: key.pool, nodes })
        };
        shortfalls.chunk_by(|a, b| (&a.cluster, &a.pool) == (&b.cluster, &b.pool)).filter_map(of_pool).collect()
    }

    /// A pool's books, had it this many nodes more or fewer.
    pub async fn what_if(&self, key: &PoolKey, nodes: i32) -> Result<Pool> {
        let Overview { pools, observations } = self.store.overview().await?;
        let balance = pools.get(key).ok_or_else(|| Problem::not_found("pool", &key.pool))?;
        let observed_at = observations.get(&key.cluster).map(|seen| seen.time);
        Ok(Pool::new(key.pool.clone(), &offer::what_if(balance, &self.config.pool(key), nodes), observed_at))
    }

    /// Raises an event for each pool that has stayed short of what it has granted, and for each that is whole again.
    pub async fn report_shortages(&self) -> Result<()> {
        let mut tx = self.store.begin().await?;
        let mut deficits: BTreeMap<_, _> =
            tx.overview().await?.pools.iter().map(|(key, balance)| (key.clone(), balance.deficit())).collect();
        deficits.retain(|_, deficit| !deficit.is_zero());
        for (key, is_short) in
            tx.note_shortages(&deficits.keys().collect::<Vec<_>>(), self.config.capacity.short_for.0).await?
        {
            let data = json!({"cluster": key.cluster, "pool": key.pool, "missing": deficits.get(&key)});
            tx.event(if is_short { "pool.short" } else { "pool.recovered" }, TENANTRY, None, data);
        }
        Ok(tx.commit().await?)
    }

    /// Judges both whoever asks now and whoever asked for the tenant, so that two people can't grow each other's.
    pub(crate) async fn past_share(
        &self,
        tx: &mut Tx,
        submission: &Submission<'_>,
        books: &CapacityLedger,
        growth: &Growth,
        holds: &Holds,
    ) -> Result<Vec<String>> {
        let Submission { caller, tenant, .. } = submission;
        let mut reasons = Vec::new();
        let past = |held: &_| capacity::past_share(books, growth, held, self.config.approvals.pool_share_percent);
        // Nobody holds more than all do together.
        let by_all = books.balances.iter().map(|(key, balance)| (key.clone(), balance.reserved.clone())).collect();
        if caller.is_admin() || past(&by_all).is_empty() {
            return Ok(reasons);
        }
        for person in BTreeSet::from([&caller.subject, &tenant.requested_by]) {
            let own = holds.iter().map(|(key, hold)| (key.pool.clone(), hold.granted.clone()));
            let mut held = BTreeMap::<_, Resources>::new();
            for (pool, granted) in tx.granted_to_person(person, tenant.id).await?.into_iter().chain(own) {
                *held.entry(pool).or_default() += &granted;
            }
            reasons.extend(past(&held).into_iter().map(|past| format!("takes the tenants of {person} {past}")));
        }
        Ok(reasons)
    }
}
