use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{CPU, Caller, Count, Cpu, LabelKey, LabelValue, MEMORY, NamespaceName, PODS, Resources, Size};

#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct PoolSettings {
    pub headroom: Headroom,
    /// No more nodes than this count, so that an upgrade's surge isn't granted away.
    #[schema(minimum = 1)]
    pub max_nodes: Option<u32>,
    pub overcommit_percent: Overcommit,
    /// Only these groups may ask for the pool. When empty, anyone may.
    pub groups: Vec<String>,
    pub growth: Option<Growth>,
}

impl PoolSettings {
    pub fn admits(&self, caller: &Caller) -> bool {
        self.groups.is_empty() || caller.is_admin() || caller.groups.iter().any(|group| self.groups.contains(group))
    }
}

/// Capacity that is never granted. For each resource, the largest of these amounts applies.
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(default)]
pub struct Headroom {
    pub cpu: Option<Cpu>,
    pub memory: Option<Size>,
    #[schema(maximum = 100)]
    pub percent: u32,
    /// Keeps enough capacity free to survive the loss of this many of the largest nodes.
    pub nodes: u32,
}

/// How much of what the nodes offer may be granted.
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(default)]
pub struct Overcommit {
    #[schema(minimum = 100, maximum = 10000)]
    pub cpu: Option<u32>,
    #[schema(minimum = 100, maximum = 10000)]
    pub memory: Option<u32>,
}

/// The node groups whose limits say how far a pool may grow.
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct Growth {
    /// The names of Karpenter's NodePools.
    pub node_pools: Vec<String>,
    /// The names of Cluster API's MachineDeployments.
    pub machine_deployments: Vec<String>,
    /// The names of node groups in the cluster autoscaler's status.
    pub node_groups: Vec<String>,
    /// What a new node offers, where neither its group nor a node of the pool shows it.
    pub node: Option<NodeSize>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct NodeSize {
    pub cpu: Cpu,
    pub memory: Size,
    pub pods: Count,
    #[serde(default)]
    pub extended: std::collections::BTreeMap<LabelKey, Count>,
}

impl NodeSize {
    pub fn amounts(&self) -> Resources {
        let extended = self.extended.iter().map(|(name, count)| (&**name, count.get()));
        extended.chain([(CPU, self.cpu.get()), (MEMORY, self.memory.get()), (PODS, self.pods.get())]).collect()
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct ClusterApi {
    pub namespace: NamespaceName,
    /// The management cluster's kubeconfig. Without it, the MachineDeployments are in the cluster itself.
    #[schema(value_type = Option<String>)]
    pub kubeconfig: Option<PathBuf>,
    pub context: Option<String>,
    /// `v1beta2` by default.
    pub version: Option<LabelValue>,
}
