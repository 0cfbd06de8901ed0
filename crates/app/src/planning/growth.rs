//! What a request for more capacity has to meet.

use std::collections::{BTreeMap, BTreeSet};

use chrono::Utc;
use domain::config::Config;
use domain::{
    ApprovalCode, ApprovalReason, CapacityLedger, ChargeKey, ClusterName, Code, EventType, Fault, Grant, NodesNeeded,
    Observation, PoolKey, Problem, Resources, Shortfall, Target,
};
use lifecycle::{OperationRecord, TenantState};
use planner::capacity::allocatable;
use planner::capacity::{self, Growth, Holds};
use serde_json::json;
use store::Tx;

use crate::error::{Result, refuse};

/// Refuses unless a worker has recently seen each of these clusters, with its admission policies in place.
pub async fn require_fresh(tx: &mut Tx, config: &Config, clusters: impl Iterator<Item = &ClusterName>) -> Result<()> {
    let clusters: BTreeSet<_> = clusters.collect();
    if clusters.is_empty() {
        return Ok(());
    }
    let (overview, limit) = (tx.overview().await?, Utc::now() - config.capacity.max_age.0);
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
        let detail = format!("No worker has seen the cluster {cluster} {since}, so nothing more is granted there.");
        return refuse(Code::Unavailable, detail);
    }
    Ok(())
}

/// An operation's target, and a ledger that holds it already.
pub struct Demand<'a> {
    pub config: &'a Config,
    pub tenant: &'a TenantState,
    pub record: &'a OperationRecord,
    pub target: &'a Target,
    pub ledger: &'a CapacityLedger,
}

impl Demand<'_> {
    pub fn check_pool_access(&self, growth: &Growth) -> Result<()> {
        let closed = |(index, grant): (usize, &Grant)| {
            let key = ChargeKey::new(&grant.place, &grant.pool).pool;
            let settings = self.config.pool(&key);
            let detail = format!("the pool {} is only for the groups {}", key.pool, settings.groups.join(", "));
            (growth.contains_key(&key) && !settings.admits(&self.record.caller))
                .then(|| Fault { pointer: format!("/namespaces/{index}/pool"), detail })
        };
        let errors: Vec<_> = self.target.grants.iter().enumerate().filter_map(closed).collect();
        if errors.is_empty() {
            Ok(())
        } else {
            Err(Problem::new(Code::PolicyDenied, "A pool isn't open to you.").with_errors(errors).into())
        }
    }

    /// Refuses growth that doesn't fit. If the operation may overbook, it returns what is short instead.
    pub async fn check_fit(&self, tx: &mut Tx, growth: &Growth) -> Result<Vec<Shortfall>> {
        let shortfalls = capacity::shortfalls(self.ledger, growth);
        if shortfalls.is_empty() || self.record.overbook.is_some() {
            return Ok(shortfalls);
        }
        let mut fits_in = capacity::alternatives(&tx.overview().await?.pools, self.target, growth, &shortfalls);
        fits_in.retain(|key| self.config.pool(key).admits(&self.record.caller));
        let refusal = Problem::new(Code::CapacityExceeded, format!("It doesn't fit: {}.", summary(&shortfalls)));
        Err(Problem { nodes_needed: self.nodes_needed(&shortfalls), fits_in: Some(fits_in), shortfalls, ..refusal }
            .into())
    }

    /// Adds the event for a grant that doesn't fit, and returns its warning.
    pub fn report_overbooking(&self, tx: &mut Tx, shortfalls: &[Shortfall]) -> Option<String> {
        let reason = self.record.overbook.as_ref().filter(|_| !shortfalls.is_empty())?;
        let data = json!({"reason": reason, "shortfalls": shortfalls, "operation": self.record.id()});
        tx.event(EventType::PoolOverbooked, &self.record.caller.subject, Some(self.tenant), data);
        Some(format!("Granted although {}.", summary(shortfalls)))
    }

    fn nodes_needed(&self, shortfalls: &[Shortfall]) -> Box<[NodesNeeded]> {
        let of_pool = |short: &[Shortfall]| {
            let key = PoolKey { cluster: short[0].cluster.clone(), pool: short[0].pool.clone() };
            let resources: Vec<_> = short.iter().map(|one| one.resource.as_str()).collect();
            let nodes =
                allocatable::nodes_needed(self.ledger.balances.get(&key)?, &self.config.pool(&key), &resources)?;
            Some(NodesNeeded { cluster: key.cluster, pool: key.pool, nodes })
        };
        shortfalls.chunk_by(|a, b| (&a.cluster, &a.pool) == (&b.cluster, &b.pool)).filter_map(of_pool).collect()
    }

    /// Judges both whoever asks now and whoever asked for the tenant, so that two people can't grow each other's.
    pub async fn past_share(&self, tx: &mut Tx, growth: &Growth, holds: &Holds) -> Result<Vec<ApprovalReason>> {
        let Self { config, tenant, record, ledger, .. } = self;
        let mut reasons = Vec::new();
        let past = |held: &_| capacity::past_share(ledger, growth, held, config.approvals.pool_share_percent);
        // Nobody holds more than all do together.
        let by_all = ledger.balances.iter().map(|(key, balance)| (key.clone(), balance.reserved.clone())).collect();
        if record.caller.is_admin() || past(&by_all).is_empty() {
            return Ok(reasons);
        }
        for person in BTreeSet::from([&record.caller.subject, &tenant.requested_by]) {
            let own = holds.iter().map(|(key, hold)| (key.pool.clone(), hold.granted.clone()));
            let mut held = BTreeMap::<_, Resources>::new();
            for (pool, granted) in tx.granted_to_person(person, tenant.id()).await?.into_iter().chain(own) {
                *held.entry(pool).or_default() += &granted;
            }
            let reason =
                |past| ApprovalReason::new(ApprovalCode::PoolShare, format!("takes the tenants of {person} {past}"));
            reasons.extend(past(&held).into_iter().map(reason));
        }
        Ok(reasons)
    }
}

fn summary(shortfalls: &[Shortfall]) -> String {
    let describe = |Shortfall { pool, available, resource, requested, .. }: &Shortfall| {
        format!("the pool {pool} has {available} {resource} available, and this asks for {requested}")
    };
    shortfalls.iter().map(describe).collect::<Vec<_>>().join("; ")
}
