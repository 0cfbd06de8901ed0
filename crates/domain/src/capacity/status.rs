//! Pools and clusters as the API shows them.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{Balance, CPU, ClusterName, MEMORY, PODS, PoolName, Quantity, Resources, Taint, Timestamp};

/// A pool and its capacity.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Pool {
    pub name: PoolName,
    /// The number of nodes that are Ready and schedulable, with no taint beyond the pool's.
    pub nodes: u32,
    /// Whether `allocatable` is what the pool may grow to.
    pub autoscaled: bool,
    pub allocatable: Resources,
    /// The requests of pods in namespaces that have no charge in this pool.
    pub unmanaged: Resources,
    pub headroom: Resources,
    /// The sum of the tenants' charges.
    pub reserved: Resources,
    /// The available capacity is negative where the pool has granted more than it holds.
    pub available: Resources,
    pub taints: Vec<Taint>,
    /// The time up to which all of the cluster's watches are known to be current.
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
