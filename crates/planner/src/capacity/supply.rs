//! Adds up what nodes offer and what pods request.

use std::collections::BTreeMap;

use domain::{CPU, MEMORY, PODS, PoolName, PoolShape, Quantity, Resources, Supply, Taint, Usage, config, items};
use serde_json::Value;

use crate::capacity::allocatable;
use crate::capacity::autoscalers::Autoscalers;
pub use crate::capacity::node::Node;

/// Whether a taint tells of the node's state, and so can't be part of what its pool is.
fn is_about_state(taint: &Taint) -> bool {
    let domain = taint.key.split_once('/').map_or("", |(domain, _)| domain);
    domain.ends_with(".kubernetes.io") || domain == "karpenter.sh" || taint.key == "ToBeDeletedByClusterAutoscaler"
}

pub fn supplies<'a>(
    nodes: &BTreeMap<String, Node>,
    pods: impl Iterator<Item = &'a Pod>,
    autoscalers: &Autoscalers,
    settings: &config::Cluster,
) -> BTreeMap<PoolName, Supply> {
    let mut daemons = BTreeMap::<_, Resources>::new();
    for (node, pod) in pods.filter(|pod| pod.is_daemon).filter_map(|pod| Some((pod.node.as_ref()?, pod))) {
        *daemons.entry(node).or_default() += &pod.requests;
    }
    let mut pools: BTreeMap<_, (Vec<_>, Resources)> =
        autoscalers.pools(settings).map(|pool| (pool, Default::default())).collect();
    for (name, node) in nodes {
        let (members, most) = pools.entry(node.pool.clone()).or_default();
        members.push(node);
        *most = daemons.remove(name).unwrap_or_default().max(most);
    }
    let supply = |(name, (nodes, daemons)): (PoolName, (Vec<&Node>, Resources))| {
        let mut supply = Supply { daemons, ..of_nodes(&nodes) };
        autoscalers.grow(&mut supply, &name, &nodes, settings);
        allocatable::apply(&mut supply, settings.pool(&name));
        supply.present.then_some((name, supply))
    };
    pools.into_iter().filter_map(supply).collect()
}

fn of_nodes(nodes: &[&Node]) -> Supply {
    // Where some nodes are labelled `default`, pods are pinned to those, so the nodes with no label can't count.
    let unlabelled = !nodes.is_empty() && !nodes.iter().any(|node| node.is_labelled);
    let nodes: Vec<_> = nodes.iter().filter(|node| node.is_labelled != unlabelled).collect();
    let is_shared = |taint: &&Taint| !is_about_state(taint) && nodes.iter().all(|node| node.taints.contains(taint));
    let shape = PoolShape {
        largest: nodes.iter().fold(Resources::default(), |most, node| most.max(&node.allocatable)),
        taints: nodes.iter().take(1).flat_map(|node| &node.taints).filter(is_shared).cloned().collect(),
        unlabelled,
    };
    let mut counted: Vec<_> =
        nodes.iter().filter(|node| node.counts_in(&shape)).map(|node| &node.allocatable).collect();
    counted.sort_by_key(|size| (size.get(CPU), size.get(MEMORY), size.get(PODS)));
    let sizes = counted.chunk_by(PartialEq::eq).map(|alike| (alike[0].clone(), alike.len() as u32)).collect();
    Supply { present: !nodes.is_empty(), shape, sizes, ..Supply::default() }
}

/// A pod that hasn't finished.
#[derive(Debug, PartialEq)]
pub struct Pod {
    node: Option<String>,
    /// The pool that its node selector names.
    selects: Option<PoolName>,
    requests: Resources,
    pub is_daemon: bool,
}

impl Pod {
    pub fn read(pod: &Value, pool_label: &str) -> Self {
        let spec = &pod["spec"];
        Self {
            node: spec["nodeName"].as_str().map(Into::into),
            selects: spec["nodeSelector"][pool_label].as_str().and_then(|name| name.parse().ok()),
            requests: requests(spec),
            is_daemon: items(&pod["metadata"]["ownerReferences"]).iter().any(|owner| owner["kind"] == "DaemonSet"),
        }
    }
}

/// What the scheduler sets aside for a pod.
pub fn requests(spec: &Value) -> Resources {
    let of = |holder: &Value| Resources::from_list(&holder["resources"]["requests"]);
    let (mut sidecars, mut starting) = (Resources::default(), Resources::default());
    for init in items(&spec["initContainers"]) {
        if init["restartPolicy"] == "Always" {
            sidecars += &of(init);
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
        *all += &pod.requests;
        if node.is_some_and(|node| node.counts_in(&supply.shape)) {
            *counted += &pod.requests;
        }
    }
    usage
}
