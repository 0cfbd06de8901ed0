use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{ClusterName, PoolName, Quantity, Resources, Timestamp};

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
    /// The number of counted nodes of each size, from the smallest to the largest.
    pub sizes: Vec<(Resources, u32)>,
    /// What DaemonSets take on each node.
    pub daemons: Resources,
    /// What the pool offers once its autoscaler has grown it all the way.
    pub ceiling: Option<Resources>,
    /// `allocatable` and `headroom` are computed from the other fields and the pool's settings.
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
    /// Whether the pool consists of the nodes that lack the pool label.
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
    /// Returns a shortfall for each resource in `requested` that `available` doesn't cover.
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
    /// The time up to which all of the cluster's watches are known to be current.
    pub time: Timestamp,
    /// The API server's address, unless the observer reaches it from inside the cluster.
    pub server: Option<String>,
    pub missing_policies: Vec<String>,
}
