//! What capacity accounting reads from a Node.

use std::collections::BTreeSet;

use domain::{Metadata, PoolName, PoolShape, Resources, Taint, items};
use serde_json::Value;

#[derive(Debug, PartialEq)]
pub struct Node {
    pub pool: PoolName,
    pub(crate) is_labelled: bool,
    is_ready: bool,
    pub(crate) allocatable: Resources,
    /// The capacity that the node reserves for the system.
    pub(crate) overhead: Resources,
    /// The Cluster API MachineSet that made it.
    pub(crate) machine_set: Option<String>,
    /// The taints that keep pods off the node.
    pub(crate) taints: BTreeSet<Taint>,
}

impl Node {
    pub fn read(node: &Value, pool_label: &str) -> Self {
        let is_ready =
            items(&node["status"]["conditions"]).iter().any(|it| it["type"] == "Ready" && it["status"] == "True");
        let (pool, allocatable) = (
            node.label(pool_label).and_then(|name| name.parse().ok()),
            Resources::from_list(&node["status"]["allocatable"]),
        );
        Self {
            is_labelled: pool.is_some(),
            pool: pool.unwrap_or_default(),
            is_ready: is_ready && node["spec"]["unschedulable"] != true && !node.is_terminating(),
            overhead: Resources::from_list(&node["status"]["capacity"]).beyond(&allocatable),
            allocatable,
            machine_set: node.annotation("cluster.x-k8s.io/owner-name").map(Into::into),
            taints: taints(&node["spec"]["taints"]).collect(),
        }
    }

    pub fn counts_in(&self, PoolShape { taints, unlabelled, .. }: &PoolShape) -> bool {
        self.is_ready && self.is_labelled != *unlabelled && self.taints.iter().all(|taint| taints.contains(taint))
    }
}

/// Returns the taints in a list that keep pods off a node.
pub(crate) fn taints(list: &Value) -> impl Iterator<Item = Taint> {
    let all = items(list).iter().filter_map(|taint| serde_json::from_value::<Taint>(taint.clone()).ok());
    all.filter(|taint| taint.effect != "PreferNoSchedule")
}
