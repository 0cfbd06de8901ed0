//! Computes a tenant's reservations, and whether its growth fits.

use std::collections::BTreeMap;

use domain::{
    Balance, Billed, CapacityLedger, Charge, ChargeKey, ClusterName, ClusterNamespace, Entry, Grant, Hold, Inventory,
    Kind, Metadata, PoolGrowth, PoolKey, PoolName, QUOTA_NAME, Resources, Shortfall, Target, labels,
};
use uuid::Uuid;

pub type Holds = BTreeMap<ChargeKey, Hold>;
/// For each pool, how much more is granted than before.
pub type Growth = BTreeMap<PoolKey, Resources>;

/// Returns, for each namespace, the largest of its applied quota and its unfinished targets. The applied quota stays
/// reserved while the namespace is in the inventory, that is, until the cluster has shown it to be gone.
pub fn holds(tenant: Uuid, inventory: &Inventory, applied: Option<&Target>, unfinished: &[Grant]) -> Holds {
    let mut holds = Holds::new();
    let mut hold = |place: &ClusterNamespace, pool: &PoolName, amounts: &Resources, home: bool| {
        let empty = Hold { tenant, granted: Resources::default(), home, billed: None };
        let hold = holds.entry(ChargeKey::new(place, pool)).or_insert(empty);
        hold.granted = hold.granted.clone().max(amounts);
    };
    for (key, entry) in inventory.iter().filter(|(key, _)| key.kind == Kind::Namespace) {
        let Some(place) = key.place() else { continue };
        let quotas = inventory.get(&place.key_of(Kind::ResourceQuota, QUOTA_NAME)).into_iter().flat_map(Entry::bodies);
        let written = quotas.fold(Resources::default(), |most, quota| most.max(&Resources::from_quota(quota)));
        for pool in entry.bodies().filter_map(|body| body.label(labels::POOL)?.parse().ok()) {
            hold(&place, &pool, &written, true);
        }
    }
    let delivered =
        || applied.iter().flat_map(|target| &target.grants).filter(|grant| inventory.contains_key(&grant.place.key()));
    for grant in delivered().chain(unfinished) {
        hold(&grant.place, &grant.pool, &grant.amounts, false);
    }
    for (Grant { place, pool, amounts }, Target { spec, .. }) in delivered().zip(applied.into_iter().cycle()) {
        let billed =
            Billed { tenant: spec.name.clone(), cost_center: spec.cost_center.clone(), amounts: amounts.clone() };
        holds.entry(ChargeKey::new(place, pool)).and_modify(|hold| hold.billed = Some(billed));
    }
    holds
}

/// Replaces all of the tenant's holds, and returns the growth. `ledger` must have both its old and its new charges.
pub fn replace_holds(ledger: &mut CapacityLedger, tenant: Uuid, holds: &Holds) -> Growth {
    let is_dropped = |(key, charge): &(&ChargeKey, &Charge)| {
        charge.hold.as_ref().is_some_and(|hold| hold.tenant == tenant) && !holds.contains_key(key)
    };
    let dropped: Vec<_> = ledger.charges().iter().filter(is_dropped).map(|(key, _)| key.clone()).collect();
    for key in dropped {
        ledger.change(&key, |charge| charge.hold = None);
    }
    let mut growth = Growth::new();
    for (key, hold) in holds {
        ledger.change(key, |charge| {
            let more = hold.granted.beyond(&charge.granted());
            if !more.is_zero() {
                *growth.entry(key.pool.clone()).or_default() += &more;
            }
            charge.hold = Some(hold.clone());
        });
    }
    growth
}

/// Returns the capacity that was available `before` and no longer is in `ledger`.
pub fn taken(before: &BTreeMap<PoolKey, Balance>, ledger: &CapacityLedger) -> Vec<PoolGrowth> {
    let of_pool = |(key, after): (&PoolKey, &Balance)| {
        let amounts = before.get(key).map(Balance::available).unwrap_or_default().beyond(&after.available());
        (!amounts.is_zero()).then(|| PoolGrowth { cluster: key.cluster.clone(), pool: key.pool.clone(), amounts })
    };
    ledger.balances.iter().filter_map(of_pool).collect()
}

/// Returns where growth that is already in `ledger` exceeds a pool's capacity.
pub fn shortfalls(ledger: &CapacityLedger, growth: &Growth) -> Vec<Shortfall> {
    let before = |key, more| ledger.balances.get(key).map(Balance::available).unwrap_or_default() + more;
    growth.iter().flat_map(|(key, more)| Shortfall::all(key, more, &before(key, more))).collect()
}

/// Returns the pools with room for all that the target puts in the pools that fall short, besides its other growth.
pub fn alternatives(
    pools: &BTreeMap<PoolKey, Balance>,
    target: &Target,
    growth: &Growth,
    short: &[Shortfall],
) -> Vec<PoolKey> {
    let is_short =
        |cluster: &ClusterName, pool: &PoolName| short.iter().any(|one| one.cluster == *cluster && one.pool == *pool);
    let refused = target.grants.iter().filter(|grant| is_short(&grant.place.cluster, &grant.pool));
    let needed: Resources = refused.map(|grant| &grant.amounts).sum();
    let has_room = |(key, balance): &(&PoolKey, &Balance)| {
        let needed = growth.get(key).cloned().unwrap_or_default() + &needed;
        !is_short(&key.cluster, &key.pool) && needed.beyond(&balance.available().max(&Resources::default())).is_zero()
    };
    pools.iter().filter(has_room).map(|(key, _)| key.clone()).collect()
}

/// Returns a reason for each pool in which the growth takes one person's tenants past their share. `held` includes it.
pub fn past_share(
    ledger: &CapacityLedger,
    growth: &Growth,
    held: &BTreeMap<PoolKey, Resources>,
    percent: u32,
) -> Vec<String> {
    let reason = |(key, more): (&PoolKey, &Resources)| {
        let (offered, held) = (&ledger.balances.get(key)?.supply.allocatable, held.get(key)?);
        let is_past =
            |resource: &&str| held.get(resource).millis() * 100 > offered.get(resource).millis() * i128::from(percent);
        let past: Resources =
            more.iter().map(|(name, _)| name).filter(is_past).map(|name| (name, held.get(name))).collect();
        (!past.is_zero()).then(|| format!("past {percent}% of the pool {}, to {past}", key.pool))
    };
    growth.iter().filter_map(reason).collect()
}

/// Warnings for the quotas that are lowered under what is in use.
pub fn under_use(ledger: &CapacityLedger, target: &Target) -> Vec<String> {
    let warning = |grant: &Grant| {
        let used = &ledger.charges().get(&ChargeKey::new(&grant.place, &grant.pool))?.usage.all;
        let over: Resources = used.beyond(&grant.amounts).iter().map(|(name, _)| (name, used.get(name))).collect();
        (!over.is_zero()).then(|| {
            let namespace = &grant.place.namespace;
            format!("The quota of {namespace} is below what is in use ({over}). Nothing is evicted, and that use stays counted.")
        })
    };
    target.grants.iter().filter_map(warning).collect()
}
