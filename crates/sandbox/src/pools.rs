//! Pools of Node objects that the scheduler takes for real nodes.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use futures::future::try_join_all;
use k8s_openapi::api::core::v1::Node;
use kube::api::{Patch, PatchParams};
use kube::{Api, Client};
use serde_json::json;

use crate::FIELD_OWNER;

/// The node label whose value names a node's pool.
pub const POOL_LABEL: &str = "workload";

#[derive(Clone, Debug)]
pub struct NodePool {
    /// The value of [`POOL_LABEL`]. The nodes are named `<name>-1`, `<name>-2` and so on.
    pub name: String,
    pub nodes: u32,
    /// What each node offers. The scheduler puts nothing on a node without `pods`.
    pub allocatable: BTreeMap<String, String>,
    /// Whether the nodes have the taint `dedicated=<name>:NoSchedule`.
    pub tainted: bool,
}

/// Creates the pool's nodes, or brings them up to date, as Ready and with no taint but the pool's own.
/// It deletes no node.
pub async fn add_pool(client: &Client, pool: &NodePool) -> Result<()> {
    let nodes = Api::all(client.clone());
    for number in 1..=pool.nodes {
        let name = format!("{}-{number}", pool.name);
        add_node(&nodes, &name, pool).await.with_context(|| format!("can't add the node {name}"))?;
    }
    Ok(())
}

async fn add_node(nodes: &Api<Node>, name: &str, pool: &NodePool) -> kube::Result<()> {
    let taint = pool.tainted.then(|| json!([{"key": "dedicated", "value": pool.name, "effect": "NoSchedule"}]));
    let labels = json!({POOL_LABEL: pool.name, "kubernetes.io/hostname": name, "kubernetes.io/os": "linux"});
    let ready = json!({"type": "Ready", "status": "True", "reason": "Sandbox", "message": "This node has no kubelet"});
    let node = Patch::Apply(json!({
        "apiVersion": "v1",
        "kind": "Node",
        "metadata": {"name": name, "labels": labels},
        "status": {"capacity": pool.allocatable, "allocatable": pool.allocatable, "conditions": [ready]},
    }));
    let apply = PatchParams::apply(FIELD_OWNER).force();
    nodes.patch(name, &apply, &node).await?;
    nodes.patch_status(name, &apply, &node).await?;
    // This is a separate step, because the API server gives each new node a not-ready taint.
    nodes.patch(name, &PatchParams::default(), &Patch::Merge(json!({"spec": {"taints": taint}}))).await?;
    Ok(())
}

pub(crate) async fn add_standard_pools(client: &Client) -> Result<()> {
    let pool = |name: &str, nodes, tainted, amounts: &[(&str, &str)]| NodePool {
        name: name.into(),
        nodes,
        allocatable: amounts.iter().chain(&[("pods", "110")]).map(|&(key, value)| (key.into(), value.into())).collect(),
        tainted,
    };
    let pools = [
        pool("general", 6, false, &[("cpu", "6500m"), ("memory", "13Gi")]),
        pool("memory", 2, true, &[("cpu", "7"), ("memory", "58Gi")]),
        pool("gpu", 2, true, &[("cpu", "15"), ("memory", "58Gi"), ("nvidia.com/gpu", "4")]),
    ];
    try_join_all(pools.iter().map(|pool| add_pool(client, pool))).await?;
    Ok(())
}
