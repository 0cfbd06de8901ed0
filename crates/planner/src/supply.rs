//! What nodes offer and pods take.

use std::collections::{BTreeMap, BTreeSet};

use domain::*;
use serde_json::Value;

#[derive(Debug, PartialEq)]
pub struct Node {
    pub pool: PoolName,
    is_ready: bool,
    allocatable: Resources,
    /// Those that keep pods off.
    taints: BTreeSet<Taint>,
}

impl Node {
    pub fn read(node: &Value, pool_label: &str) -> Self {
        let is_ready =
            items(&node["status"]["conditions"]).iter().any(|it| it["type"] == "Ready" && it["status"] == "True");
        let taints =
            items(&node["spec"]["taints"]).iter().filter_map(|taint| serde_json::from_value(taint.clone()).ok());
        Self {
            pool: node.label(pool_label).and_then(|name| name.parse().ok()).unwrap_or_default(),
            is_ready: is_ready && node["spec"]["unschedulable"] != true && !node.is_terminating(),
            allocatable: Resources::from_list(&node["status"]["allocatable"]),
            taints: taints.filter(|taint: &Taint| taint.effect != "PreferNoSchedule").collect(),
        }
    }

    pub fn counts_in(&self, supply: &Supply) -> bool {
        self.is_ready && self.taints.iter().all(|taint| supply.taints.contains(taint))
    }
}

/// Whether a taint tells of the node's state, and so can't be part of what its pool is.
fn is_about_state(taint: &Taint) -> bool {
    let domain = taint.key.split_once('/').map_or("", |(domain, _)| domain);
    domain.ends_with(".kubernetes.io") || domain == "karpenter.sh" || taint.key == "ToBeDeletedByClusterAutoscaler"
}

pub fn supplies<'a>(nodes: impl Iterator<Item = &'a Node>) -> BTreeMap<PoolName, Supply> {
    let mut pools = BTreeMap::<_, Vec<_>>::new();
    for node in nodes {
        pools.entry(&node.pool).or_default().push(node);
    }
    pools.into_iter().map(|(name, nodes)| (name.clone(), supply(&nodes))).collect()
}

fn supply(nodes: &[&Node]) -> Supply {
    let is_shared = |taint: &&Taint| !is_about_state(taint) && nodes.iter().all(|node| node.taints.contains(taint));
    let taints = nodes.iter().take(1).flat_map(|node| &node.taints).filter(is_shared).cloned().collect();
    let mut supply = Supply { present: true, taints, ..Supply::default() };
    for node in nodes {
        if node.counts_in(&supply) {
            supply.nodes += 1;
            supply.allocatable = supply.allocatable + &node.allocatable;
        }
        supply.largest = supply.largest.max(&node.allocatable);
    }
    supply
}

/// A pod that hasn't finished.
#[derive(Debug, PartialEq)]
pub struct Pod {
    node: Option<String>,
    /// The pool that its node selector names.
    selects: Option<PoolName>,
    requests: Resources,
}

impl Pod {
    pub fn read(pod: &Value, pool_label: &str) -> Self {
        let spec = &pod["spec"];
        Self {
            node: spec["nodeName"].as_str().map(Into::into),
            selects: spec["nodeSelector"][pool_label].as_str().and_then(|name| name.parse().ok()),
            requests: requests(spec),
        }
    }
}

/// What the scheduler sets aside for a pod.
pub fn requests(spec: &Value) -> Resources {
    let of = |holder: &Value| Resources::from_list(&holder["resources"]["requests"]);
    let (mut sidecars, mut starting) = (Resources::default(), Resources::default());
    for init in items(&spec["initContainers"]) {
        if init["restartPolicy"] == "Always" {
            sidecars = sidecars + &of(init);
        } else {
            starting = starting.max(&(of(init) + &sidecars));
        }
    }
    let running = items(&spec["containers"]).iter().fold(sidecars, |sum, container| sum + &of(container));
    let mut requests = running.max(&starting);
    for (resource, amount) in of(spec).iter() {
        requests.set(resource, amount);
    }
    requests.set(PODS, Quantity::whole(1));
    requests + &Resources::from_list(&spec["overhead"])
}

/// What one namespace's pods take from each pool.
pub fn usage<'a>(
    pods: impl Iterator<Item = &'a Pod>,
    nodes: &BTreeMap<String, Node>,
    supplies: &BTreeMap<PoolName, Supply>,
) -> BTreeMap<PoolName, Usage> {
    let mut usage = BTreeMap::<_, Usage>::new();
    for pod in pods {
        let node = pod.node.as_ref().and_then(|name| nodes.get(name));
        let pool = node.map(|node| &node.pool).or(pod.selects.as_ref());
        let Some((pool, supply)) = pool.and_then(|pool| supplies.get_key_value(pool)) else { continue };
        let Usage { all, counted } = usage.entry(pool.clone()).or_default();
        *all = std::mem::take(all) + &pod.requests;
        if node.is_some_and(|node| node.counts_in(supply)) {
            *counted = std::mem::take(counted) + &pod.requests;
        }
    }
    usage
}
