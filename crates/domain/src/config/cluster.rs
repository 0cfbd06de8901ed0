use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{ClusterApi, Growth, PoolSettings};
use crate::{
    Cidr, Faults, Identity, LabelKey, LabelValue, MemberKind, MemberName, NamespaceName, PoolName, Rule, labels,
    pointer,
};

#[derive(Clone, Debug, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Cluster {
    /// The worker's credentials. Without it, those of the pod that the worker runs in.
    #[schema(value_type = Option<String>)]
    pub kubeconfig: Option<PathBuf>,
    pub context: Option<String>,
    /// The API server's address as tenants reach it, for their handover. By default that in `kubeconfig`.
    pub api_server: Option<String>,
    /// The managed platform, which determines the pool label.
    pub platform: Option<Platform>,
    #[serde(rename = "poolLabel")]
    own_pool_label: Option<LabelKey>,
    /// How pods are kept on their pool. By default by mutation, where the cluster has it.
    pub pinning: Option<Pinning>,
    /// The worker's user name in this cluster, if it isn't its own ServiceAccount.
    pub worker_user: Option<String>,
    /// Whether the worker's credentials may take over a namespace.
    #[serde(default = "yes")]
    pub adoption: bool,
    #[serde(default)]
    pub prefixes: Prefixes,
    /// Where the MachineDeployments are that pools name.
    pub cluster_api: Option<ClusterApi>,
    /// Delivers an Argo CD AppProject with each tenant.
    pub argo_cd: Option<ArgoCd>,
    /// The settings of the pools that have no entry in `pools`.
    #[serde(default)]
    pub pool_defaults: PoolSettings,
    /// How many calls one worker makes to this API server at a time.
    #[serde(default = "default_concurrency")]
    #[schema(minimum = 1, maximum = 1000)]
    pub concurrency: usize,
    /// A group that `cluster bootstrap` binds to `cluster-admin`.
    pub operations_group: Option<MemberName>,
    #[serde(default)]
    pub pools: BTreeMap<PoolName, PoolSettings>,
    #[serde(default)]
    pub dns: Dns,
    #[serde(default)]
    pub network_rules: BTreeMap<String, NamedRule>,
    #[serde(default)]
    pub free_egress: FreeEgress,
    #[serde(default)]
    pub namespace_labels: BTreeMap<LabelKey, LabelValue>,
    #[serde(default)]
    pub namespace_annotations: BTreeMap<LabelKey, String>,
}

fn default_concurrency() -> usize {
    32
}

fn yes() -> bool {
    true
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum Platform {
    Eks,
    Gke,
    Aks,
    Ack,
    Karpenter,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct ArgoCd {
    /// The namespace in which Argo CD runs in this cluster.
    pub namespace: NamespaceName,
    /// Patterns for the repositories that a tenant may deploy from. `{{tenant}}` is replaced by its name.
    pub repositories: Vec<String>,
    /// Whether it syncs as a project's service account.
    #[serde(default)]
    pub impersonates: bool,
}

/// What happens to a pod that doesn't select its pool.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum Pinning {
    Mutate,
    Refuse,
    Warn,
}

/// What a cluster's authenticator puts before the names in tokens.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(default)]
pub struct Prefixes {
    pub user: String,
    pub group: String,
}

impl Prefixes {
    pub fn of(&self, kind: MemberKind) -> &str {
        if kind == MemberKind::User { &self.user } else { &self.group }
    }

    /// Returns a member's name as a subject in this cluster.
    pub fn subject(&self, Identity { kind, name }: &Identity) -> Option<Identity> {
        Some(Identity { kind: *kind, name: format!("{}{name}", self.of(*kind)).parse().ok()? })
    }

    /// Returns the member that a subject in this cluster refers to, if it can be a member.
    pub fn member(&self, Identity { kind, name }: &Identity) -> Option<Identity> {
        Some(Identity { kind: *kind, name: name.strip_prefix(self.of(*kind))?.parse().ok()? })
    }
}

/// Where name resolution goes, over both UDP and TCP.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(default)]
pub struct Dns {
    pub to: Vec<Rule>,
    pub ports: Vec<u16>,
}

impl Default for Dns {
    fn default() -> Self {
        let pods = "k8s-app".parse().ok().zip("kube-dns".parse().ok()).into_iter().collect();
        Self {
            to: vec![Rule { namespace: "kube-system".parse().ok(), pods: Some(pods), ..Rule::default() }],
            ports: vec![53],
        }
    }
}

/// Traffic that every namespace gets, or that one can ask for by name.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(default)]
pub struct NamedRule {
    pub always: bool,
    pub ingress: Vec<Rule>,
    pub egress: Vec<Rule>,
}

/// Egress that needs no approval.
#[derive(Clone, Debug, Default, Deserialize, ToSchema)]
#[serde(default)]
pub struct FreeEgress {
    pub cidrs: Vec<Cidr>,
    pub namespaces: Vec<NamespaceName>,
}

impl Cluster {
    pub fn pool_label(&self) -> &str {
        self.own_pool_label.as_deref().unwrap_or(match self.platform {
            Some(Platform::Eks) => "eks.amazonaws.com/nodegroup",
            Some(Platform::Gke) => "cloud.google.com/gke-nodepool",
            Some(Platform::Aks) => "kubernetes.azure.com/agentpool",
            Some(Platform::Ack) => "alibabacloud.com/nodepool-id",
            Some(Platform::Karpenter) => "karpenter.sh/nodepool",
            None => "",
        })
    }

    pub fn pool(&self, name: &PoolName) -> &PoolSettings {
        self.pools.get(name).unwrap_or(&self.pool_defaults)
    }

    pub fn growths(&self) -> impl Iterator<Item = &Growth> {
        self.pools.values().filter_map(|pool| pool.growth.as_ref())
    }

    pub(super) fn trusted_namespaces(&self) -> impl Iterator<Item = &str> {
        let named = self.network_rules.values().flat_map(|rule| rule.ingress.iter().chain(&rule.egress));
        let peers = named.chain(&self.dns.to).filter_map(|rule| rule.namespace.as_deref());
        let argo = self.argo_cd.iter().map(|argo| &argo.namespace);
        peers.chain(self.free_egress.namespaces.iter().chain(argo).map(|name| &**name))
    }

    pub(super) fn check(&self, at: &str, faults: &mut Faults) {
        if self.pool_label().is_empty() {
            faults.add(format!("{at}/poolLabel"), "is required, unless `platform` gives it");
        }
        if self.cluster_api.is_none() && self.growths().any(|growth| !growth.machine_deployments.is_empty()) {
            faults.add(format!("{at}/clusterApi"), "is required where a pool names `machineDeployments`");
        }
        if self.pool_defaults.growth.is_some() {
            faults.add(format!("{at}/poolDefaults/growth"), "names one pool's node groups, so it goes under `pools`");
        }
        for (field, prefix) in [("user", &self.prefixes.user), ("group", &self.prefixes.group)] {
            if !prefix.is_empty() && ("system:".starts_with(prefix) || prefix.starts_with("system:")) {
                faults.add(format!("{at}/prefixes/{field}"), "would let a member be one of Kubernetes' own identities");
            }
        }
        let mut lists = vec![(format!("{at}/dns/to"), &self.dns.to)];
        for (name, rule) in &self.network_rules {
            let at = pointer(&format!("{at}/networkRules"), name);
            lists.extend([(format!("{at}/ingress"), &rule.ingress), (format!("{at}/egress"), &rule.egress)]);
        }
        for (at, rules) in lists {
            for (index, rule) in rules.iter().enumerate() {
                rule.check(&format!("{at}/{index}"), faults);
                if rule.tenant.is_some() {
                    faults.add(format!("{at}/{index}/tenant"), "can't be used here; name a namespace");
                }
            }
        }
        if self.dns.to.is_empty() || self.dns.ports.is_empty() || self.dns.ports.contains(&0) {
            faults.add(format!("{at}/dns"), "needs at least one entry in `to`, and ports from 1 to 65535");
        }
        if let Some(index) = self.dns.to.iter().position(|rule| rule.ports.is_some()) {
            faults.add(format!("{at}/dns/to/{index}/ports"), "goes beside `to`, as a list of numbers");
        }
        for (field, keys) in [
            ("namespaceLabels", self.namespace_labels.keys().collect::<Vec<_>>()),
            ("namespaceAnnotations", self.namespace_annotations.keys().collect()),
        ] {
            let own = [labels::TENANT, labels::COST_CENTER, labels::ENV, labels::POD_SECURITY, labels::NAMESPACE_NAME];
            for key in keys.into_iter().filter(|key| key.starts_with(labels::PREFIX) || own.contains(&&***key)) {
                faults.add(pointer(&format!("{at}/{field}"), key), "is set by Tenantry itself");
            }
        }
    }
}
