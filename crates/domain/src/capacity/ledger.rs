//! The capacity ledger: what each pool offers, and what each namespace is charged.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use uuid::Uuid;

use crate::{ClusterNamespace, LabelValue, NamespaceName, PoolKey, PoolName, Quantity, Resources, Supply, TenantName};

/// The totals of some pools, and some of their charges. Changing a charge updates its pool's totals.
#[derive(Clone, Debug, Default)]
pub struct CapacityLedger {
    pub balances: BTreeMap<PoolKey, Balance>,
    charges: BTreeMap<ChargeKey, Charge>,
}

impl CapacityLedger {
    /// The totals must already include the charges.
    pub fn new(balances: BTreeMap<PoolKey, Balance>, charges: BTreeMap<ChargeKey, Charge>) -> Self {
        Self { balances, charges }
    }

    pub fn charges(&self) -> &BTreeMap<ChargeKey, Charge> {
        &self.charges
    }

    pub fn change(&mut self, key: &ChargeKey, change: impl FnOnce(&mut Charge)) {
        let charge = self.charges.entry(key.clone()).or_default();
        let before = charge.clone();
        change(charge);
        self.balances.entry(key.pool.clone()).or_default().update_totals(&before, charge);
    }
}

/// A pool's running totals.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Balance {
    pub supply: Supply,
    pub unmanaged: Resources,
    pub reserved: Resources,
}

impl Balance {
    /// The available capacity is negative where the pool has granted more than it holds.
    pub fn available(&self) -> Resources {
        self.supply.allocatable.clone() - &self.unmanaged - &self.supply.headroom - &self.reserved
    }

    /// Returns the capacity that the pool lacks to honour its grants.
    pub fn deficit(&self) -> Resources {
        let missing = Resources::default().beyond(&self.available());
        missing.iter().filter(|(resource, _)| self.reserved.get(resource) > Quantity::ZERO).collect()
    }

    /// A pool whose nodes are all gone still exists while it has grants.
    pub fn exists(&self) -> bool {
        self.supply.present || !self.reserved.is_zero()
    }

    fn update_totals(&mut self, before: &Charge, after: &Charge) {
        self.reserved = self.reserved.clone() - &before.reserved() + &after.reserved();
        self.unmanaged = self.unmanaged.clone() - &before.unmanaged() + &after.unmanaged();
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct ChargeKey {
    #[serde(flatten)]
    pub pool: PoolKey,
    pub namespace: NamespaceName,
}

impl ChargeKey {
    pub fn new(place: &ClusterNamespace, pool: &PoolName) -> Self {
        Self {
            pool: PoolKey { cluster: place.cluster.clone(), pool: pool.clone() },
            namespace: place.namespace.clone(),
        }
    }

    pub fn place(&self) -> ClusterNamespace {
        ClusterNamespace { cluster: self.pool.cluster.clone(), namespace: self.namespace.clone() }
    }
}

/// What one namespace takes from one pool.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Charge {
    /// The tenant's reservation. Without one, the namespace's pods count as `unmanaged`.
    pub hold: Option<Hold>,
    /// The quota that is live in the cluster. It counts in the namespace's home pool.
    pub quota: Resources,
    pub usage: Usage,
    /// The namespace has this installation's labels, but no tenant's records have it. Its quota counts all the same.
    pub stray: bool,
}

/// The capacity that a tenant has reserved for one namespace in one pool.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Hold {
    pub tenant: Uuid,
    /// The largest of the applied quota and each unfinished target.
    pub granted: Resources,
    /// Whether the namespace is in this pool now, as opposed to on its way in or out.
    pub home: bool,
    /// What the applied revision grants, for cost reports. A request that isn't delivered yet costs nothing.
    pub billed: Option<Billed>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Billed {
    pub tenant: TenantName,
    pub cost_center: LabelValue,
    pub amounts: Resources,
}

/// The requests of a namespace's pods in one pool.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Usage {
    /// The requests of the pods that run in the pool or select it.
    pub all: Resources,
    /// The requests of the pods on the nodes that count towards the pool's capacity.
    pub counted: Resources,
}

impl Charge {
    pub fn granted(&self) -> Resources {
        self.hold.as_ref().map(|hold| hold.granted.clone()).unwrap_or_default()
    }

    pub fn reserved(&self) -> Resources {
        match &self.hold {
            Some(hold) if hold.home || self.stray => hold.granted.clone().max(&self.usage.all).max(&self.quota),
            Some(hold) => hold.granted.clone().max(&self.usage.all),
            None => Resources::default(),
        }
    }

    pub fn unmanaged(&self) -> Resources {
        match self.hold {
            None if self.stray => self.usage.counted.clone().max(&self.quota),
            None => self.usage.counted.clone(),
            Some(_) => Resources::default(),
        }
    }
}
