//! What each pool has, and who takes it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use uuid::Uuid;

use crate::{ClusterNamespace, LabelValue, NamespaceName, PoolKey, PoolName, Quantity, Resources, Supply, TenantName};

/// The totals of some pools, and some of their charges. The totals always follow the charges.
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
        self.balances.entry(key.pool.clone()).or_default().rebook(&before, charge);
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
    /// Negative where the pool holds less than it has granted.
    pub fn available(&self) -> Resources {
        self.supply.allocatable.clone() - &self.unmanaged - &self.supply.headroom - &self.reserved
    }

    /// What is missing for the pool to honour its grants.
    pub fn deficit(&self) -> Resources {
        let missing = Resources::default().beyond(&self.available());
        missing.iter().filter(|(resource, _)| self.reserved.get(resource) > Quantity::ZERO).collect()
    }

    /// A pool whose nodes are all gone still exists while it has grants.
    pub fn exists(&self) -> bool {
        self.supply.present || !self.reserved.is_zero()
    }

    fn rebook(&mut self, before: &Charge, after: &Charge) {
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
    /// Without one, the namespace's pods are `unmanaged`.
    pub hold: Option<Hold>,
    /// The quota that is live in the cluster. It counts in the namespace's home pool.
    pub quota: Resources,
    pub usage: Usage,
    /// The namespace has this installation's labels, but no tenant's records have it. Its quota counts all the same.
    pub stray: bool,
}

/// A tenant's part in a charge.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Hold {
    pub tenant: Uuid,
    /// The largest of the applied quota and each unfinished target.
    pub granted: Resources,
    /// Whether the namespace is in this pool now, as opposed to on its way in or out.
    pub home: bool,
    /// What the applied revision grants, for the reports. A request that only waits costs nothing.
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
    /// Of the pods that are on the pool or bound for it.
    pub all: Resources,
    /// Of the pods on the nodes that count.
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
