//! What a tenant holds, and whether its growth fits.

use std::collections::BTreeMap;

use domain::{
    Balance, Billed, CapacityLedger, Charge, ChargeKey, ClusterName, ClusterNamespace, Entry, Grant, Hold, Inventory,
    Kind, Metadata, PoolGrowth, PoolKey, PoolName, QUOTA_NAME, Resources, Shortfall, Target, labels,
};
use uuid::Uuid;

pub type Holds = BTreeMap<ChargeKey, Hold>;
/// For each pool, how much more is granted than before.
pub type Growth = BTreeMap<PoolKey, Resources>;

/// The largest of each namespace's applied quota and its unfinished targets. What was applied is held for as long as
/// the namespace is in the inventory, that is, until the cluster has shown it to be gone.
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

/// Makes these the tenant's only holds. `books` must have the charges that it had, and those that it is to have.
pub fn rehold(books: &mut CapacityLedger, tenant: Uuid, holds: &Holds) -> Growth {
    let is_dropped = |(key, charge): &(&ChargeKey, &Charge)| {
        charge.hold.as_ref().is_some_and(|hold| hold.tenant == tenant) && !holds.contains_key(key)
    };
    let dropped: Vec<_> = books.charges().iter().filter(is_dropped).map(|(key, _)| key.clone()).collect();
    for key in dropped {
        books.change(&key, |charge| charge.hold = None);
    }
    let mut growth = Growth::new();
    for (key, hold) in holds {
        books.change(key, |charge| {
            let more = hold.granted.beyond(&charge.granted());
            if !more.is_zero() {
                *growth.entry(key.pool.clone()).or_default() += &more;
            }
            charge.hold = Some(hold.clone());
        });
    }
    growth
}

/// What is no longer available in `books`, of what was `before`.
pub fn taken(before: &BTreeMap<PoolKey, Balance>, books: &CapacityLedger) -> Vec<PoolGrowth> {
    let of_pool = |(key, after): (&PoolKey, &Balance)| {
        let amounts = before.get(key).map(Balance::available).unwrap_or_default().beyond(&after.available());
        (!amounts.is_zero()).then(|| PoolGrowth { cluster: key.cluster.clone(), pool: key.pool.clone(), amounts })
    };
    books.balances.iter().filter_map(of_pool).collect()
}

/// Where growth that is already in `books` has taken a pool past what it holds.
pub fn shortfalls(books: &CapacityLedger, growth: &Growth) -> Vec<Shortfall> {
    let before = |key, more| books.balances.get(key).map(Balance::available).unwrap_or_default() + more;
    growth.iter().flat_map(|(key, more)| Shortfall::all(key, more, &before(key, more))).collect()
}

/// The pools that have room for all that the target puts in the pools that fall short, beside its other growth.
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

/// Where growth takes one person's tenants, which then hold `held`, past their share of a pool.
pub fn past_share(
    books: &CapacityLedger,
    growth: &Growth,
    held: &BTreeMap<PoolKey, Resources>,
    percent: u32,
) -> Vec<String> {
    let reason = |(key, more): (&PoolKey, &Resources)| {
        let (offered, held) = (&books.balances.get(key)?.supply.allocatable, held.get(key)?);
        let is_past =
            |resource: &&str| held.get(resource).millis() * 100 > offered.get(resource).millis() * i128::from(percent);
        let past: Resources =
            more.iter().map(|(name, _)| name).filter(is_past).map(|name| (name, held.get(name))).collect();
        (!past.is_zero()).then(|| format!("past {percent}% of the pool {}, to {past}", key.pool))
    };
    growth.iter().filter_map(reason).collect()
}

/// Warnings for the quotas that are lowered under what is in use.
pub fn under_use(books: &CapacityLedger, target: &Target) -> Vec<String> {
    let warning = |grant: &Grant| {
        let used = &books.charges().get(&ChargeKey::new(&grant.place, &grant.pool))?.usage.all;
        let over: Resources = used.beyond(&grant.amounts).iter().map(|(name, _)| (name, used.get(name))).collect();
        (!over.is_zero()).then(|| {
            let namespace = &grant.place.namespace;
            format!("The quota of {namespace} is below what is in use ({over}). Nothing is evicted, and that use stays counted.")
        })
    };
    target.grants.iter().filter_map(warning).collect()
}
