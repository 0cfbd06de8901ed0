use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::*;

#[derive(Clone, Debug, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Cluster {
    /// The worker's credentials. Without it, those of the pod that the worker runs in.
    #[schema(value_type = Option<String>)]
    pub kubeconfig: Option<PathBuf>,
    pub context: Option<String>,
    pub pool_label: LabelKey,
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

#[derive(Clone, Debug, Default, Deserialize, ToSchema)]
#[serde(default)]
pub struct PoolSettings {
    /// What is never granted.
    pub headroom: Compute,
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
    pub fn headroom(&self, pool: &PoolName) -> Resources {
        let amount = |resource| Some((resource, self.pools.get(pool)?.headroom.get(resource)?));
        [CPU, MEMORY].into_iter().filter_map(amount).collect()
    }

    pub(super) fn trusted_namespaces(&self) -> impl Iterator<Item = &str> {
        let named = self.network_rules.values().flat_map(|rule| rule.ingress.iter().chain(&rule.egress));
        let peers = named.chain(&self.dns.to).filter_map(|rule| rule.namespace.as_deref());
        peers.chain(self.free_egress.namespaces.iter().map(|name| &**name))
    }

    pub(super) fn check(&self, at: &str, faults: &mut Faults) {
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
