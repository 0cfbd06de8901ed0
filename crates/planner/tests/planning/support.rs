//! A platform with two clusters, and a cluster in memory that accepts every write.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use domain::config::Config;
use domain::{
    Balance, Change, Inventory, Kind, ObjectKey, Owner, PoolKey, PoolShape, Supply, Target, TenantSpec, document,
};
use serde_json::{Value, json};
use tenantry_planner::{ObservedState, Past, PlanMode, Platform, Wave, Write, resolve};
use uuid::Uuid;

pub const OWNER: Owner = Owner { installation: Uuid::from_u128(1), tenant: Uuid::from_u128(2) };

pub static CONFIG: LazyLock<Config> =
    LazyLock::new(|| serde_json::from_value(yaml(include_str!("config.yaml"))).unwrap());

static POOLS: LazyLock<BTreeMap<PoolKey, Balance>> = LazyLock::new(|| {
    let pool = |cluster: &str, pool: &str, shape: Value| {
        let shape: PoolShape = serde_json::from_value(shape).unwrap();
        let key = PoolKey { cluster: cluster.parse().unwrap(), pool: pool.parse().unwrap() };
        (key, Balance { supply: Supply { present: true, shape, ..Supply::default() }, ..Balance::default() })
    };
    let node = json!({"cpu": "8", "memory": "32Gi", "pods": "110"});
    let gpu_node = json!({"cpu": "16", "memory": "64Gi", "pods": "110", "nvidia.com/gpu": "4"});
    let taints = json!([{"key": "gpu", "value": "true", "effect": "NoSchedule"}]);
    BTreeMap::from([
        pool("local", "general", json!({"largest": node})),
        pool("local", "gpu", json!({"largest": gpu_node, "taints": taints})),
        pool("edge", "general", json!({"largest": node})),
        pool("edge", "default", json!({"largest": node, "unlabelled": true})),
    ])
});

pub fn yaml(text: &str) -> Value {
    document::one_yaml(text.as_bytes()).unwrap()
}

pub fn target(spec: Value) -> Target {
    let tenants = BTreeMap::from([("search".parse().unwrap(), Uuid::from_u128(3))]);
    let platform = Platform { config: &CONFIG, pools: &POOLS, tenants, owners: BTreeMap::new() };
    resolve(TenantSpec::read(spec).unwrap(), OWNER, &Past::default(), &platform).unwrap()
}

/// The tenant `shop`, with a merge patch for the tenant and one for its namespace.
pub fn shop(tenant: Value, namespace: Value) -> Target {
    let mut spec = yaml(
        "
        name: shop
        costCenter: cc-1
        members:
          - {kind: User, name: ana, role: admin}
          - {kind: User, name: bo, role: admin}
          - {kind: Group, name: devs, role: editor}
        namespaces:
          - {name: shop-prod, env: prod, pool: general, quota: {cpu: 2, memory: 4Gi}}
        ",
    );
    json_patch::merge(&mut spec, &tenant);
    json_patch::merge(&mut spec["namespaces"][0], &namespace);
    target(spec)
}

pub fn plain_shop() -> Target {
    shop(json!({}), json!({}))
}

/// The key of an object of `shop` in the cluster `local`.
pub fn key(kind: Kind, name: &str) -> ObjectKey {
    let is_namespaced = ![Kind::Namespace, Kind::StorageClass].contains(&kind);
    let namespace = is_namespaced.then(|| "shop-prod".parse().unwrap());
    ObjectKey { kind, cluster: "local".parse().unwrap(), namespace, name: name.into() }
}

pub fn empty_cluster() -> ObservedState {
    ObservedState::new(OWNER, Inventory::new())
}

pub fn delivered(target: &Target) -> ObservedState {
    let mut state = empty_cluster();
    apply(&mut state, PlanMode::Deliver(target));
    state
}

/// Plans and makes the writes of each wave, as a worker does.
pub fn apply(state: &mut ObservedState, mode: PlanMode) {
    for wave in Wave::ALL {
        let planned = state.plan(mode).unwrap();
        for step in state.steps(&planned, wave) {
            let stored = match &step.write {
                Write::Create(body) | Write::Replace(_, body) => {
                    let mut stored = body.clone();
                    stored["metadata"]["uid"] = json!(format!("uid of {}", step.key));
                    Some(stored)
                }
                Write::Update(body) => Some(body.clone()),
                Write::Delete(_) | Write::Nothing => None,
            };
            state.record_write(step, stored);
        }
    }
}

/// Applies a merge patch to a live object, or creates the object, as someone with kubectl would.
pub fn edit(state: &mut ObservedState, key: &ObjectKey, patch: Value) {
    let new = json!({"metadata": {"name": key.name, "uid": "made by hand"}});
    json_patch::merge(state.live.entry(key.clone()).or_insert(new), &patch);
}

pub fn changes(state: &ObservedState, mode: PlanMode) -> Vec<Change> {
    state.plan(mode).unwrap().changes
}

pub fn summary(changes: &[Change]) -> Vec<String> {
    changes.iter().map(|change| format!("{} {}", change.action, change.key)).collect()
}

/// The changed fields, each as `[path, before, after]`.
pub fn fields(change: &Change) -> Value {
    change.fields.iter().map(|field| json!([field.path, field.before, field.after])).collect()
}

pub fn user(name: &str) -> Value {
    json!({"apiGroup": "rbac.authorization.k8s.io", "kind": "User", "name": name})
}
