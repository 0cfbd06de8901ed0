use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::*;

/// A pool in a cluster.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, ToSchema)]
pub struct PoolKey {
    pub cluster: ClusterName,
    pub pool: PoolName,
}

/// What a pool's nodes offer.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Supply {
    /// Whether the pool has a node, counted or not, or an autoscaler that could make one.
    pub present: bool,
    pub shape: PoolShape,
    /// How many there are of each size among the nodes that count, from the smallest to the largest.
    pub sizes: Vec<(Resources, u32)>,
    /// What DaemonSets take on each node.
    pub daemons: Resources,
    /// What the pool offers once its autoscaler has grown it all the way.
    pub ceiling: Option<Resources>,
    /// These two follow from the rest and from the pool's settings.
    pub allocatable: Resources,
    pub headroom: Resources,
}

impl Supply {
    pub fn nodes(&self) -> u32 {
        self.sizes.iter().map(|(_, count)| count).sum()
    }
}

/// What rendering needs to know of a pool.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct PoolShape {
    /// The most that one node offers.
    pub largest: Resources,
    pub taints: Vec<Taint>,
    /// Its nodes are those that lack the pool label.
    pub unlabelled: bool,
}

/// A taint that all of a pool's nodes have.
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
    /// Whether `allocatable` is what the pool may grow to.
    pub autoscaled: bool,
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
            nodes: balance.supply.nodes(),
            autoscaled: balance.supply.ceiling.is_some(),
            allocatable: all(&balance.supply.allocatable),
            unmanaged: all(&balance.unmanaged),
            headroom: all(&balance.supply.headroom),
            reserved: all(&balance.reserved),
            available: all(&balance.available()),
            taints: balance.supply.shape.taints.clone(),
            observed_at,
        }
    }
}

/// A cluster of the configuration.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct ClusterStatus {
    pub name: ClusterName,
    /// Whether a request that names no cluster gets this one.
    pub default: bool,
    /// The nodes' label whose value names their pool.
    pub pool_label: String,
    /// The admission policies that it lacks. It takes no tenants until `tenantry cluster bootstrap` has installed them.
    pub missing_policies: Vec<String>,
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

impl Shortfall {
    /// Those of the resources in `requested` that `available` doesn't cover.
    pub fn all(key: &PoolKey, requested: &Resources, available: &Resources) -> Vec<Self> {
        let shortfall = |(resource, more): (&str, Quantity)| Self {
            cluster: key.cluster.clone(),
            pool: key.pool.clone(),
            resource: resource.into(),
            requested: more.spell(resource),
            available: available.get(resource).max(Quantity::ZERO).spell(resource),
        };
        requested.iter().filter(|(resource, more)| *more > available.get(resource)).map(shortfall).collect()
    }
}

/// How many more nodes, of its most common size, would let a pool take a request.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct NodesNeeded {
    pub cluster: ClusterName,
    pub pool: PoolName,
    pub nodes: u32,
}

/// What the observer last saw of a cluster.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Observation {
    /// The oldest sign of life among its watches.
    pub time: Timestamp,
    /// Where the observer reaches it, unless that is from inside.
    pub server: Option<String>,
    pub missing_policies: Vec<String>,
}
