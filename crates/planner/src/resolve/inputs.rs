//! Looks up what a spec names. Whatever the previous revision also named is taken from that, so that a change to the
//! configuration or to a pool reaches a tenant only through a rollout.

use std::collections::{BTreeMap, BTreeSet};

use domain::config::{AddonType, Blueprint, Config, StorageProfile};
use domain::{
    AddonName, Balance, ClusterInputs, ClusterName, ClusterNamespace, Inputs, NamespaceName, Network, PoolKey,
    PoolName, PoolShape, ProfileName, TenantName, TenantSpec, is_extended, unknown,
};
use uuid::Uuid;

/// The platform as it is now.
pub struct Platform<'a> {
    pub config: &'a Config,
    pub pools: &'a BTreeMap<PoolKey, Balance>,
    /// The ids of those of [`peers`]' tenants that exist.
    pub tenants: BTreeMap<TenantName, Uuid>,
    /// The tenants of those of [`peers`]' namespaces that have one.
    pub owners: BTreeMap<ClusterNamespace, Uuid>,
}

/// The tenants and namespaces that a spec's network rules may name.
pub fn peers(spec: &TenantSpec, config: &Config) -> (BTreeSet<TenantName>, BTreeSet<NamespaceName>) {
    let blueprint = spec.blueprint.as_ref().and_then(|name| config.blueprints.get(name)?.network.as_ref());
    let networks = spec.namespaces.iter().filter_map(|namespace| namespace.network.as_ref()).chain(blueprint);
    let rules: Vec<_> = networks.flat_map(Network::rules).map(|(_, rule)| rule).collect();
    (
        rules.iter().filter_map(|rule| rule.tenant.clone()).collect(),
        rules.iter().filter_map(|rule| rule.namespace.clone()).collect(),
    )
}

/// Each lookup records its result in `inputs`, or returns the reason why there is none.
pub(crate) struct Lookup<'a> {
    pub platform: &'a Platform<'a>,
    pub previous: &'a Inputs,
    pub inputs: Inputs,
}

impl<'a> Lookup<'a> {
    pub fn new(platform: &'a Platform<'a>, previous: &'a Inputs) -> Self {
        let default_cluster = previous.default_cluster.as_ref().or(platform.config.default_cluster()).cloned();
        Self { platform, previous, inputs: Inputs { default_cluster, ..Inputs::default() } }
    }

    pub fn blueprint(&mut self, name: &String) -> Result<Blueprint, String> {
        keep(
            "blueprint",
            name,
            &self.previous.blueprints,
            &self.platform.config.blueprints,
            &mut self.inputs.blueprints,
        )
    }

    pub fn profile(&mut self, name: &ProfileName) -> Result<StorageProfile, String> {
        let current = &self.platform.config.storage_profiles;
        keep("storage profile", name, &self.previous.profiles, current, &mut self.inputs.profiles)
    }

    pub fn addon(&mut self, name: &AddonName) -> Result<AddonType, String> {
        let found = keep("add-on", name, &self.previous.addons, &self.platform.config.addons, &mut self.inputs.addons)?;
        let kept = AddonType { credentials: Default::default(), check_every: None, ..found };
        self.inputs.addons.insert(name.clone(), kept.clone());
        Ok(kept)
    }

    pub fn tenant(&mut self, name: &TenantName) -> Result<Uuid, String> {
        keep("tenant", name, &self.previous.tenants, &self.platform.tenants, &mut self.inputs.tenants)
            .map_err(|_| format!("there is no tenant `{name}`; onboard it first"))
    }

    pub fn cluster(&mut self, name: &ClusterName) -> Result<(), String> {
        let configured = &self.platform.config.clusters;
        let mut inputs = match (self.previous.clusters.get(name), configured.get(name)) {
            (Some(previous), _) => ClusterInputs {
                pools: BTreeMap::new(),
                owners: BTreeMap::new(),
                adopted: BTreeSet::new(),
                ..previous.clone()
            },
            (None, Some(cluster)) => ClusterInputs {
                dns: cluster.dns.clone(),
                prefixes: cluster.prefixes.clone(),
                rules: cluster.network_rules.clone(),
                labels: cluster.namespace_labels.clone(),
                annotations: cluster.namespace_annotations.clone(),
                extended: self.extended_now(name),
                argo_cd: cluster.argo_cd.clone(),
                ..ClusterInputs::default()
            },
            (None, None) => return Err(unknown("cluster", name, configured.keys())),
        };
        inputs.rules.retain(|_, rule| rule.always);
        self.inputs.clusters.entry(name.clone()).or_insert(inputs);
        Ok(())
    }

    pub fn pool(&mut self, cluster: &ClusterName, name: &PoolName) -> Result<PoolShape, String> {
        let pools = self.platform.pools.iter().filter(|(key, _)| key.cluster == *cluster);
        let current = pools.map(|(key, balance)| (key.pool.clone(), balance.supply.shape.clone())).collect();
        let previous = self.previous_of(cluster).map_or(const { &BTreeMap::new() }, |inputs| &inputs.pools);
        keep("pool", name, previous, &current, &mut self.of(cluster).pools)
    }

    pub fn rule(&mut self, cluster: &ClusterName, name: &String) -> Result<(), String> {
        let none = const { &BTreeMap::new() };
        let current = self.platform.config.clusters.get(cluster).map_or(none, |cluster| &cluster.network_rules);
        let previous = self.previous_of(cluster).map_or(none, |inputs| &inputs.rules);
        keep("network rule", name, previous, current, &mut self.of(cluster).rules).map(drop)
    }

    pub fn extended(&mut self, cluster: &ClusterName, resource: &str) -> Result<(), String> {
        let offered = self.extended_now(cluster);
        let known = &mut self.of(cluster).extended;
        if !known.contains(resource) && !offered.contains(resource) {
            return Err(unknown("extended resource of this cluster", resource, offered));
        }
        known.insert(resource.into());
        Ok(())
    }

    pub fn of(&mut self, cluster: &ClusterName) -> &mut ClusterInputs {
        self.inputs.clusters.entry(cluster.clone()).or_default()
    }

    fn previous_of(&self, cluster: &ClusterName) -> Option<&'a ClusterInputs> {
        self.previous.clusters.get(cluster)
    }

    fn extended_now(&self, cluster: &ClusterName) -> BTreeSet<String> {
        let pools = self.platform.pools.iter().filter(|(key, _)| key.cluster == *cluster);
        let offered = pools.flat_map(|(_, balance)| balance.supply.shape.largest.iter());
        offered.map(|(name, _)| name).filter(|name| is_extended(name)).map(Into::into).collect()
    }
}

fn keep<K: Ord + Clone + AsRef<str>, V: Clone>(
    what: &str,
    name: &K,
    previous: &BTreeMap<K, V>,
    current: &BTreeMap<K, V>,
    kept: &mut BTreeMap<K, V>,
) -> Result<V, String> {
    let found = previous.get(name).or(current.get(name)).ok_or_else(|| unknown(what, name.as_ref(), current.keys()))?;
    kept.insert(name.clone(), found.clone());
    Ok(found.clone())
}
