use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::*;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, ToSchema)]
pub struct PoolKey {
    pub cluster: ClusterName,
    pub pool: PoolName,
}

/// What a pool's nodes offer.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Supply {
    /// Whether any node is in the pool, counted or not.
    pub present: bool,
    /// Those that count: Ready, schedulable, and with no taint beyond the pool's.
    pub nodes: u32,
    pub allocatable: Resources,
    pub headroom: Resources,
    pub largest: Resources,
    pub taints: Vec<Taint>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema)]
pub struct Taint {
    pub key: String,
    #[serde(default)]
    pub value: String,
    pub effect: String,
}

/// A pool and its books.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Pool {
    pub name: PoolName,
    /// Those that are Ready and schedulable, with no taint beyond the pool's.
    pub nodes: u32,
    pub allocatable: Resources,
    /// Requested by pods of namespaces that have no charge in this pool.
    pub unmanaged: Resources,
    pub headroom: Resources,
    /// The sum of the tenants' charges.
    pub reserved: Resources,
    /// Negative where the pool holds less than it has granted.
    pub available: Resources,
    pub taints: Vec<Taint>,
    /// The oldest sign of life among the cluster's watches.
    #[schema(value_type = Option<String>, format = DateTime)]
    pub observed_at: Option<Timestamp>,
}

impl Pool {
    /// Every amount names the same resources: those that the pool has or has granted.
    pub fn new(name: PoolName, balance: &Balance, observed_at: Option<Timestamp>) -> Self {
        let offered = balance.supply.allocatable.clone().max(&balance.reserved);
        let names = || offered.iter().filter(|(_, amount)| *amount > Quantity::ZERO).map(|(name, _)| name);
        let all = |of: &Resources| names().chain([CPU, MEMORY, PODS]).map(|name| (name, of.get(name))).collect();
        Self {
            name,
            nodes: balance.supply.nodes,
            allocatable: all(&balance.supply.allocatable),
            unmanaged: all(&balance.unmanaged),
            headroom: all(&balance.supply.headroom),
            reserved: all(&balance.reserved),
            available: all(&balance.available()),
            taints: balance.supply.taints.clone(),
            observed_at,
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct ClusterStatus {
    pub name: ClusterName,
    pub default: bool,
    pub pool_label: LabelKey,
    /// The rules that `network.allow` can name.
    pub network_rules: Vec<String>,
    #[schema(value_type = Option<String>, format = DateTime)]
    pub observed_at: Option<Timestamp>,
}

/// One resource of which a pool has too little.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Shortfall {
    pub cluster: ClusterName,
    pub pool: PoolName,
    pub resource: String,
    /// The growth over what is already granted.
    pub requested: String,
    pub available: String,
}
