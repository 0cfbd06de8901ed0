//! How far autoscalers may grow a pool.

use std::collections::BTreeMap;

use domain::config::{self, Growth, Platform};
use domain::{CPU, MEMORY, Metadata, PODS, PoolName, Resources, Supply, Taint, document, items};
use serde_json::{Value, json};

use crate::capacity::node::{Node, taints};

const MAX_SIZE: &str = "cluster.x-k8s.io/cluster-api-autoscaler-node-group-max-size";
const CAPACITY: &str = "capacity.cluster-autoscaler.kubernetes.io/";
/// The amounts that are assumed for a resource on which Karpenter has no limit.
const UNLIMITED: [(&str, i64); 3] = [(CPU, 1_000_000), (MEMORY, 1 << 50), (PODS, 1_000_000)];

/// The autoscalers' objects, by name.
pub struct Autoscalers<'a> {
    pub node_pools: &'a BTreeMap<String, Value>,
    pub machine_deployments: &'a BTreeMap<String, Value>,
    /// The cluster autoscaler's status ConfigMap.
    pub status: Option<&'a Value>,
}

/// A node group at its largest.
struct Group {
    nodes: i64,
    /// What one of its nodes offers, or may.
    size: Resources,
    total: Resources,
    taints: Vec<Taint>,
}

impl Autoscalers<'_> {
    /// The pools that may exist with no node.
    pub(crate) fn pools(&self, settings: &config::Cluster) -> impl Iterator<Item = PoolName> {
        let karpenters = self.node_pools.values().filter_map(|node_pool| preset_pool(node_pool, settings));
        settings.pools.iter().filter(|(_, pool)| pool.growth.is_some()).map(|(name, _)| name.clone()).chain(karpenters)
    }

    pub(crate) fn grow(&self, supply: &mut Supply, pool: &PoolName, nodes: &[&Node], settings: &config::Cluster) {
        let preset = || {
            let own =
                self.node_pools.iter().filter(|(_, node_pool)| preset_pool(node_pool, settings).as_ref() == Some(pool));
            Growth { node_pools: own.map(|(name, _)| name.clone()).collect(), ..Growth::default() }
        };
        let growth = settings.pool(pool).growth.clone().unwrap_or_else(preset);
        let stated = growth.node.as_ref().map(config::NodeSize::amounts);
        let usual = stated.clone().or(supply.sizes.first().map(|(smallest, _)| smallest.clone()));
        let karpenters =
            growth.node_pools.iter().filter_map(|name| karpenter(self.node_pools.get(name)?, stated.as_ref()));
        let deployments = growth
            .machine_deployments
            .iter()
            .filter_map(|name| deployment(self.machine_deployments.get(name)?, nodes, usual.as_ref()));
        let listed = growth
            .node_groups
            .iter()
            .filter_map(|name| Some(Group::of(self.max_size(name)?, usual.clone()?, Vec::new())));
        let groups: Vec<_> = karpenters.chain(deployments).chain(listed).collect();
        let Some(first) = groups.first() else { return };

        // The DaemonSets of the nodes that exist are in `unmanaged` already. Karpenter's limits are on whole machines.
        let coming = groups.iter().map(|group| group.nodes).sum::<i64>() - i64::from(supply.nodes());
        let kept: Resources = nodes.iter().filter(|_| !growth.node_pools.is_empty()).map(|node| &node.overhead).sum();
        let total: Resources = groups.iter().map(|group| &group.total).sum();
        supply.ceiling = Some(total.beyond(&(supply.daemons.times(coming.max(0)) + &kept)));
        supply.shape.largest = groups.iter().fold(supply.shape.largest.clone(), |most, group| most.max(&group.size));
        if !supply.present || supply.shape.unlabelled {
            let is_shared = |taint: &&Taint| groups.iter().all(|group| group.taints.contains(taint));
            (supply.shape.taints, supply.shape.unlabelled) =
                (first.taints.iter().filter(is_shared).cloned().collect(), false);
            (supply.present, supply.sizes) = (true, Vec::new());
        }
    }

    fn max_size(&self, group: &str) -> Option<i64> {
        let status = document::one_yaml(self.status?["data"]["status"].as_str()?.as_bytes()).ok()?;
        items(&status["nodeGroups"]).iter().find(|listed| listed["name"] == group)?["health"]["maxSize"].as_i64()
    }
}

impl Group {
    fn of(nodes: i64, size: Resources, taints: Vec<Taint>) -> Self {
        Self { nodes, total: size.times(nodes), size, taints }
    }
}

/// Under the Karpenter preset, the pool that a NodePool's nodes join.
fn preset_pool(node_pool: &Value, settings: &config::Cluster) -> Option<PoolName> {
    let labelled = node_pool["spec"]["template"].label(settings.pool_label());
    let name = if settings.pool_label() == "karpenter.sh/nodepool" { Some(node_pool.name()) } else { labelled };
    name.filter(|_| settings.platform == Some(Platform::Karpenter))?.parse().ok()
}

/// A NodePool with no limit on CPU or memory says nothing of what the platform will pay for, so it adds nothing.
fn karpenter(node_pool: &Value, stated: Option<&Resources>) -> Option<Group> {
    let limits = node_pool["spec"]["limits"]
        .as_object()
        .filter(|limits| limits.contains_key(CPU) || limits.contains_key(MEMORY))?;
    let text = |amount: &Value| amount.as_str().map_or_else(|| amount.to_string(), Into::into);
    let unlimited = UNLIMITED.into_iter().map(|(name, amount)| (name, amount.to_string()));
    let total =
        Resources::from_list(&unlimited.chain(limits.iter().map(|(name, amount)| (&**name, text(amount)))).collect());
    let taints = taints(&node_pool["spec"]["template"]["spec"]["taints"]).collect();
    Some(Group { nodes: 0, size: stated.unwrap_or(&total).clone(), total, taints })
}

fn deployment(deployment: &Value, nodes: &[&Node], usual: Option<&Resources>) -> Option<Group> {
    let most = deployment
        .annotation(MAX_SIZE)
        .and_then(|size| size.parse().ok())
        .or(deployment["spec"]["replicas"].as_i64())?;
    // A MachineSet is named after its deployment, with one more part.
    let is_own = |node: &&&Node| {
        node.machine_set
            .as_ref()
            .and_then(|set| set.rsplit_once('-'))
            .is_some_and(|(name, _)| name == deployment.name())
    };
    let noted = |key: &str| deployment.annotation(&format!("{CAPACITY}{key}"));
    let annotated = noted(CPU).zip(noted(MEMORY)).map(|(cpu, memory)| {
        let gpu = noted("gpu-type").unwrap_or("nvidia.com/gpu");
        Resources::from_list(
            &json!({CPU: cpu, MEMORY: memory, PODS: noted("maxPods").unwrap_or("110"), gpu: noted("gpu-count")}),
        )
    });
    let size = nodes.iter().find(is_own).map(|node| node.allocatable.clone()).or(annotated).or(usual.cloned())?;
    let taint = |text: &str| {
        let (pair, effect) = text.trim().split_once(':')?;
        let (key, value) = pair.split_once('=').unwrap_or((pair, ""));
        Some(json!({"key": key, "value": value, "effect": effect}))
    };
    Some(Group::of(
        most,
        size,
        taints(&noted("taints").unwrap_or_default().split(',').filter_map(taint).collect()).collect(),
    ))
}
