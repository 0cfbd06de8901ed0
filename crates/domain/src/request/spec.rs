//! A tenant, as a request writes it.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_with::skip_serializing_none;
use strum::{Display, EnumString};
use utoipa::ToSchema;

use crate::schema::{Draft, Reader};
use crate::{
    AddonSpec, CPU, ClassName, ClusterName, Count, Cpu, Faults, Host, LabelKey, LabelValue, MemberName, NamespaceName,
    Network, PoolName, ProfileName, Quantity, Size, TenantName,
};

/// What a team asks for.
#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct TenantSpec {
    pub name: TenantName,
    #[schema(max_length = 200)]
    pub display_name: Option<String>,
    pub cost_center: LabelValue,
    /// By default, the configuration's default cluster.
    pub cluster: Option<ClusterName>,
    /// The platform's named defaults. What is written here wins.
    pub blueprint: Option<String>,
    /// `native` by default. It is fixed once the tenant exists.
    pub engine: Option<Engine>,
    /// On by default: nothing that holds data can be deleted.
    pub deletion_protection: Option<bool>,
    pub drift_policy: Option<DriftPolicy>,
    /// Free text, kept with every operation.
    #[schema(max_length = 500)]
    pub ticket: Option<String>,
    /// Labels for each namespace.
    pub labels: Option<BTreeMap<LabelKey, LabelValue>>,
    #[schema(max_items = 500)]
    pub members: Vec<Member>,
    /// Storage profiles. Each gives the tenant a StorageClass.
    #[schema(max_items = 50)]
    pub storage: Option<Vec<ProfileName>>,
    #[schema(min_items = 1, max_items = 100)]
    pub namespaces: Vec<NamespaceSpec>,
}

impl TenantSpec {
    pub const MOST_MEMBERS: usize = 500;
    pub const MOST_LABELS: usize = 64;

    pub fn read(document: Value) -> Result<Draft<Self>, Faults> {
        static READER: LazyLock<Reader<TenantSpec>> = LazyLock::new(Reader::default);
        READER.read(document)
    }

    pub fn is_protected(&self) -> bool {
        self.deletion_protection.unwrap_or(true)
    }

    pub fn uses_opentofu(&self) -> bool {
        self.engine == Some(Engine::Opentofu)
    }

    pub fn repairs_drift(&self) -> bool {
        self.drift_policy == Some(DriftPolicy::Repair)
    }

    /// The tenant's members, then those of each namespace.
    pub fn all_members(&self) -> impl Iterator<Item = &Member> {
        self.members.iter().chain(self.namespaces.iter().flat_map(|namespace| &namespace.members))
    }
}

#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct NamespaceSpec {
    pub name: NamespaceName,
    /// By default, the tenant's.
    pub cluster: Option<ClusterName>,
    pub env: LabelValue,
    /// Required, unless the blueprint has one.
    pub pool: Option<PoolName>,
    pub pod_security: Option<PodSecurity>,
    /// Takes over a namespace that exists already, after an approval.
    pub adopt: Option<bool>,
    pub fences: Option<Fences>,
    /// The expected peak, in place of `quota.cpu` and `quota.memory`, which become 1.3 times this.
    pub peak: Option<Compute>,
    pub quota: Option<Quota>,
    pub limits: Option<Limits>,
    pub network: Option<Network>,
    /// Without it, no Ingress is admitted.
    pub ingress: Option<Ingress>,
    /// Add-ons from the platform's catalogue.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schema(max_items = 20)]
    pub addons: Vec<AddonSpec>,
    /// Members of this namespace, besides the tenant's.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schema(max_items = 500)]
    pub members: Vec<Member>,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Compute {
    pub cpu: Option<Cpu>,
    pub memory: Option<Size>,
}

impl Compute {
    pub fn get(&self, resource: &str) -> Option<Quantity> {
        if resource == CPU { self.cpu.as_ref().map(Cpu::get) } else { self.memory.as_ref().map(Size::get) }
    }
}

#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Quota {
    pub cpu: Option<Cpu>,
    pub memory: Option<Size>,
    /// 20 by default.
    pub pods: Option<Count>,
    /// A cap on the sum of the containers' CPU limits. Needs `limits.default.cpu`.
    pub cpu_limit: Option<Cpu>,
    /// A cap on the sum of the containers' memory limits. Needs `limits.default.memory`.
    pub memory_limit: Option<Size>,
    /// The total over all of the tenant's classes. It is 50Gi by default if the tenant has any.
    pub storage: Option<Size>,
    pub storage_by_profile: Option<BTreeMap<ProfileName, Size>>,
    /// 10 by default if the tenant has storage.
    pub persistent_volume_claims: Option<Count>,
    pub load_balancers: Option<Count>,
    pub node_ports: Option<Count>,
    /// Resources such as `nvidia.com/gpu`.
    pub extended: Option<BTreeMap<LabelKey, Count>>,
}

/// The IngressClasses and host names that a namespace's Ingresses may use.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Ingress {
    #[schema(max_items = 20)]
    pub classes: Vec<ClassName>,
    /// None may overlap another tenant's, or an Ingress outside this tenant.
    #[schema(max_items = 100)]
    pub hosts: Vec<Host>,
}

/// The default and maximum resources of each container.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Limits {
    /// 100m and 128Mi by default.
    pub default_request: Option<Compute>,
    /// By default the same as `max`.
    pub default: Option<Compute>,
    /// By default the pool's largest node, or the quota if that is less.
    pub max: Option<Compute>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Member {
    pub kind: MemberKind,
    pub name: MemberName,
    pub role: MemberRole,
}

impl Member {
    pub fn identity(&self) -> Identity {
        Identity { kind: self.kind, name: self.name.clone() }
    }
}

/// A person or a group, whatever their role.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Identity {
    pub kind: MemberKind,
    pub name: MemberName,
}

#[derive(Clone, Copy, Debug, Display, EnumString, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema)]
#[strum(ascii_case_insensitive)]
pub enum MemberKind {
    Group,
    User,
}

#[derive(Clone, Copy, Debug, Display, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum MemberRole {
    Admin,
    Editor,
    Viewer,
}

impl MemberRole {
    pub const ALL: [Self; 3] = [Self::Admin, Self::Editor, Self::Viewer];

    /// The name of both the ClusterRole and each namespace's binding to it.
    pub fn object_name(self) -> String {
        format!("tenantry-{self}")
    }
}

/// The Pod Security level, from the tightest to the loosest. `baseline` by default.
#[derive(Clone, Copy, Debug, Default, Display, EnumString, PartialEq, PartialOrd, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum PodSecurity {
    Restricted,
    #[default]
    Baseline,
    Privileged,
}

/// `observe` charges the namespace and binds its members, but enforces nothing. It is the default after adoption.
#[derive(Clone, Copy, Debug, Display, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Fences {
    Enforce,
    Observe,
}

/// What happens to a change made by hand. Only a `platform-admin` can change this from the default, `report`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum DriftPolicy {
    Report,
    Repair,
}

/// What carries out the tenant's plans.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum Engine {
    Native,
    Opentofu,
}
