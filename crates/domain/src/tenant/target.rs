//! A request, resolved: everything needed to deliver it, and to render it again the same way.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use uuid::Uuid;

use crate::config::{AddonType, ArgoCd, Blueprint, Dns, NamedRule, Prefixes, StorageProfile};
use crate::{
    AddonName, ClusterName, ClusterNamespace, Host, Inventory, LabelKey, LabelValue, NamespaceName, NamespaceSpec,
    Objects, PoolName, PoolShape, ProfileName, Resources, TenantName, TenantSpec, pairs, written,
};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Target {
    pub spec: TenantSpec,
    pub inputs: Inputs,
    pub grants: Vec<Grant>,
    #[serde(with = "pairs")]
    pub objects: Objects,
    /// For the namespaces that are only observed, what enforcing would write.
    #[serde(with = "pairs")]
    pub withheld: Objects,
    #[serde(with = "pairs", default, skip_serializing_if = "Objects::is_empty")]
    pub addons: Objects,
}

impl Target {
    /// What the inventory holds once it is delivered.
    pub fn wanted(&self) -> Objects {
        self.objects.iter().chain(&self.addons).map(|(key, body)| (key.clone(), body.clone())).collect()
    }

    /// Whether the inventory holds exactly this target. A binding that only has others' subjects doesn't count.
    pub fn is_written_in(&self, inventory: &Inventory) -> bool {
        let is_vacant = |body: &serde_json::Value| body["subjects"].as_array().is_some_and(Vec::is_empty);
        written(inventory).filter(|(_, body)| !is_vacant(body)).eq(self.objects.iter().chain(&self.addons))
    }

    pub fn place_of(&self, namespace: &NamespaceSpec) -> Option<ClusterNamespace> {
        self.inputs.place_of(&self.spec, namespace)
    }

    /// Each host that a namespace may use, with that namespace's index and cluster.
    pub fn hosts(&self) -> impl Iterator<Item = (usize, &ClusterName, &Host)> {
        self.spec.namespaces.iter().zip(&self.grants).enumerate().flat_map(|(index, (namespace, grant))| {
            namespace
                .ingress
                .iter()
                .flat_map(|ingress| &ingress.hosts)
                .map(move |host| (index, &grant.place.cluster, host))
        })
    }

    /// The namespaces whose existing objects may be taken over.
    pub fn adoptable(&self) -> BTreeSet<ClusterNamespace> {
        let adopting = self.spec.namespaces.iter().filter(|namespace| namespace.adopt == Some(true));
        adopting.filter_map(|namespace| self.place_of(namespace)).collect()
    }
}

/// What one namespace may request from its pool.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Grant {
    #[serde(flatten)]
    pub place: ClusterNamespace,
    pub pool: PoolName,
    pub amounts: Resources,
}

/// The configuration that a spec refers to, as it was when the spec first referred to it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Inputs {
    pub default_cluster: Option<ClusterName>,
    pub blueprints: BTreeMap<String, Blueprint>,
    pub profiles: BTreeMap<ProfileName, StorageProfile>,
    pub clusters: BTreeMap<ClusterName, ClusterInputs>,
    /// The ids of the other tenants that network rules name.
    pub tenants: BTreeMap<TenantName, Uuid>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub addons: BTreeMap<AddonName, AddonType>,
}

impl Inputs {
    pub fn place_of(&self, spec: &TenantSpec, namespace: &NamespaceSpec) -> Option<ClusterNamespace> {
        let cluster = namespace.cluster.as_ref().or(spec.cluster.as_ref()).or(self.default_cluster.as_ref())?;
        Some(ClusterNamespace { cluster: cluster.clone(), namespace: namespace.name.clone() })
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct ClusterInputs {
    pub dns: Dns,
    pub rules: BTreeMap<String, NamedRule>,
    pub labels: BTreeMap<LabelKey, LabelValue>,
    pub annotations: BTreeMap<LabelKey, String>,
    /// The extended resources of any of the cluster's pools.
    pub extended: BTreeSet<String>,
    pub prefixes: Prefixes,
    pub pools: BTreeMap<PoolName, PoolShape>,
    /// The tenants of the namespaces that network rules name.
    pub owners: BTreeMap<NamespaceName, Option<Uuid>>,
    /// The tenant's namespaces that came by adoption.
    pub adopted: BTreeSet<NamespaceName>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub argo_cd: Option<ArgoCd>,
}
