use std::collections::BTreeMap;

use domain::{Balance, ClusterName, Observation, PoolKey};

/// The pools, and the clusters that have been seen in whole.
pub struct Overview {
    pub pools: BTreeMap<PoolKey, Balance>,
    pub observations: BTreeMap<ClusterName, Observation>,
}
