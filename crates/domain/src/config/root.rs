//! The top level of the configuration file.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::Deserialize;
use utoipa::ToSchema;
use wildmatch::WildMatch;

use crate::config::{
    AddonType, Api, Auth, Blueprint, Cluster, Database, Integration, Metrics, OpenTofu, PoolSettings, StorageProfile,
    Webhooks,
};
use crate::{
    AddonName, ClusterName, ClusterNamespace, Faults, IntegrationName, LabelValue, Period, PoolKey, ProfileName,
    labels, pointer, unknown,
};

pub const SYSTEM_NAMESPACE: &str = "tenantry-system";
pub const WORKER_ACCOUNT: &str = "tenantry-worker";

#[derive(Clone, Debug, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Config {
    #[serde(default = "default_listen")]
    pub listen: String,
    pub database: Database,
    pub auth: Auth,
    pub default_cluster: Option<ClusterName>,
    pub clusters: BTreeMap<ClusterName, Cluster>,
    #[serde(default)]
    pub blueprints: BTreeMap<String, Blueprint>,
    #[serde(default)]
    pub storage_profiles: BTreeMap<ProfileName, StorageProfile>,
    #[serde(default)]
    pub reserved_namespaces: Vec<String>,
    #[serde(default = "default_reserved_labels")]
    pub reserved_labels: Vec<String>,
    /// For each group, the cost centres that it may use. When empty, anyone may use any.
    #[serde(default)]
    pub cost_centers: BTreeMap<String, Vec<LabelValue>>,
    #[serde(default)]
    #[schema(value_type = Vec<String>)]
    pub policies: Vec<PathBuf>,
    #[serde(default)]
    pub approvals: Approvals,
    #[serde(default)]
    pub capacity: Capacity,
    #[serde(default)]
    pub worker: Worker,
    pub opentofu: Option<OpenTofu>,
    #[serde(default)]
    pub addons: BTreeMap<AddonName, AddonType>,
    /// The folder of the configuration file. Relative module sources start from it.
    #[serde(skip)]
    pub folder: PathBuf,
    #[serde(default)]
    pub api: Api,
    #[serde(default)]
    pub metrics: Metrics,
    #[serde(default)]
    pub webhooks: Webhooks,
    #[serde(default)]
    pub integrations: BTreeMap<IntegrationName, Integration>,
}

fn default_listen() -> String {
    "127.0.0.1:8080".into()
}

fn default_reserved_labels() -> Vec<String> {
    ["name", "control-plane", "istio-injection", "*istio.io/*", "*openshift.io/*", "*gatekeeper.sh/*"]
        .map(String::from)
        .into()
}

#[derive(Clone, Debug, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct Approvals {
    /// The share of a pool that one person's tenants may hold without an approval.
    #[schema(maximum = 100)]
    pub pool_share_percent: u32,
    pub expire_after: Period,
    pub self_approval: bool,
}

impl Default for Approvals {
    fn default() -> Self {
        Self { pool_share_percent: 25, expire_after: Period(Duration::from_hours(7 * 24)), self_approval: false }
    }
}

#[derive(Clone, Debug, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct Capacity {
    /// No capacity is granted from an observation of a cluster that is older than this.
    pub max_age: Period,
    /// A pool that is short of what it has granted for this long raises an event.
    pub short_for: Period,
}

impl Default for Capacity {
    fn default() -> Self {
        Self { max_age: Period(Duration::from_mins(3)), short_for: Period(Duration::from_secs(10)) }
    }
}

#[derive(Clone, Debug, Deserialize, ToSchema)]
#[serde(default)]
pub struct Worker {
    /// How many operations one worker runs at a time.
    #[schema(minimum = 1, maximum = 1000)]
    pub concurrency: usize,
}

impl Default for Worker {
    fn default() -> Self {
        Self { concurrency: 16 }
    }
}

impl Config {
    /// Where a tenant that names no cluster goes.
    pub fn default_cluster(&self) -> Option<&ClusterName> {
        self.default_cluster.as_ref().or(self.clusters.keys().next().filter(|_| self.clusters.len() == 1))
    }

    /// Returns the reserved names, as patterns with `*` and `?`. Namespaces that the platform's own network rules trust
    /// are reserved too, so that no tenant inherits that trust.
    pub fn reserved_in(&self, cluster: &ClusterName) -> impl Iterator<Item = &str> {
        let trusted = self.clusters.get(cluster).into_iter().flat_map(Cluster::trusted_namespaces);
        ["default", "kube-*", SYSTEM_NAMESPACE]
            .into_iter()
            .chain(self.reserved_namespaces.iter().map(String::as_str))
            .chain(trusted)
            .chain(self.addons.values().flat_map(|addon| addon.credentials.secrets()).map(|secret| &*secret.namespace))
    }

    pub fn reserves_namespace(&self, place: &ClusterNamespace) -> bool {
        self.reserved_in(&place.cluster).any(|pattern| WildMatch::new(pattern).matches(&place.namespace))
    }

    /// Returns a pool's settings, or the defaults if its cluster is no longer configured.
    pub fn pool(&self, key: &PoolKey) -> PoolSettings {
        self.clusters.get(&key.cluster).map(|cluster| cluster.pool(&key.pool).clone()).unwrap_or_default()
    }

    pub fn reserves_label(&self, key: &str) -> bool {
        labels::is_acted_on(key)
            || self.reserved_labels.iter().any(|pattern| WildMatch::new(pattern).matches(key))
            || self.clusters.values().any(|cluster| cluster.namespace_labels.contains_key(key))
    }

    /// Makes the paths that are relative start from `folder`.
    pub fn anchor(&mut self, folder: &Path) {
        let kubeconfigs = self.clusters.values_mut().flat_map(|cluster| {
            cluster
                .kubeconfig
                .iter_mut()
                .chain(cluster.cluster_api.iter_mut().flat_map(|management| &mut management.kubeconfig))
        });
        let keys = self.auth.issuers.iter_mut().filter_map(|issuer| issuer.jwks_file.as_mut());
        let integrations = self.integrations.values_mut().flat_map(Integration::paths);
        let others = self.api.paths().chain(self.webhooks.paths()).chain(integrations);
        let others = others.chain(self.opentofu.iter_mut().flat_map(OpenTofu::paths));
        for path in kubeconfigs.chain(keys).chain(&mut self.policies).chain(others) {
            *path = folder.join(&path);
        }
        self.addons.values_mut().for_each(|addon| addon.anchor(folder));
        self.folder = folder.into();
    }

    /// Validates the rules that involve more than one field.
    pub fn check(&self, faults: &mut Faults) {
        if self.clusters.is_empty() {
            faults.add("/clusters", "needs at least one cluster");
        }
        if let Some(name) = self.default_cluster.as_ref().filter(|name| !self.clusters.contains_key(*name)) {
            faults.add("/defaultCluster", unknown("cluster", name, self.clusters.keys()));
        }
        if self.capacity.max_age.0 < Duration::from_secs(5) {
            faults.add("/capacity/maxAge", "must be at least 5s");
        }
        self.auth.check(faults);
        self.api.check(faults);
        self.opentofu.iter().for_each(|opentofu| opentofu.check(faults));
        for (name, addon) in &self.addons {
            addon.check(self.opentofu.is_some(), &pointer("/addons", name), faults);
        }
        self.webhooks.check(faults);
        for (name, integration) in &self.integrations {
            integration.check(&pointer("/integrations", name), faults);
        }
        for (name, cluster) in &self.clusters {
            cluster.check(&pointer("/clusters", name), faults);
        }
        for (name, profile) in &self.storage_profiles {
            profile.check(&pointer("/storageProfiles", name), faults);
        }
        for (name, blueprint) in &self.blueprints {
            blueprint.check(&self.storage_profiles, &pointer("/blueprints", name), faults);
        }
    }
}
