//! What the platform offers to tenants by name.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use strum::Display;
use utoipa::ToSchema;

use crate::{
    ClassName, Faults, Limits, Network, PodSecurity, PoolName, ProfileName, Quota, TenantName, pointer, unknown,
};

/// Named defaults for a tenant.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Blueprint {
    pub description: Option<String>,
    pub storage: Option<Vec<ProfileName>>,
    pub pool: Option<PoolName>,
    pub pod_security: Option<PodSecurity>,
    pub quota: Option<Quota>,
    pub limits: Option<Limits>,
    pub network: Option<Network>,
}

impl Blueprint {
    pub(super) fn check(&self, profiles: &BTreeMap<ProfileName, StorageProfile>, at: &str, faults: &mut Faults) {
        for (index, name) in self.storage.iter().flatten().enumerate() {
            if !profiles.contains_key(name) {
                faults.add(format!("{at}/storage/{index}"), unknown("profile", name, profiles.keys()));
            }
        }
        for (inside, rule) in self.network.iter().flat_map(Network::rules) {
            rule.check(&format!("{at}/network{inside}"), faults);
        }
    }
}

/// A kind of storage: either a `provisioner` for a class of each tenant's own, or an `existingClass` that they share.
#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct StorageProfile {
    pub description: Option<String>,
    pub existing_class: Option<ClassName>,
    pub provisioner: Option<String>,
    /// `{{tenant}}` and `{{costCenter}}` in a value stand for the tenant's.
    pub parameters: Option<BTreeMap<String, String>>,
    pub reclaim_policy: Option<ReclaimPolicy>,
    pub volume_binding_mode: Option<BindingMode>,
    pub allow_volume_expansion: Option<bool>,
    pub mount_options: Option<Vec<String>>,
}

#[derive(Clone, Copy, Debug, Default, Display, PartialEq, Serialize, Deserialize, ToSchema)]
pub enum ReclaimPolicy {
    #[default]
    Retain,
    Delete,
}

#[derive(Clone, Copy, Debug, Default, Display, PartialEq, Serialize, Deserialize, ToSchema)]
pub enum BindingMode {
    #[default]
    WaitForFirstConsumer,
    Immediate,
}

impl StorageProfile {
    pub fn class_name(&self, tenant: &TenantName, profile: &ProfileName) -> String {
        self.existing_class.as_ref().map_or_else(|| format!("{tenant}-{profile}"), ClassName::to_string)
    }

    pub fn parameters_for(&self, tenant: &str, cost_center: &str) -> BTreeMap<&String, String> {
        let fill = |value: &str| value.replace("{{tenant}}", tenant).replace("{{costCenter}}", cost_center);
        self.parameters.iter().flatten().map(|(key, value)| (key, fill(value))).collect()
    }

    pub(super) fn check(&self, at: &str, faults: &mut Faults) {
        for (key, _) in self.parameters_for("", "").iter().filter(|(_, value)| value.contains("{{")) {
            faults.add(pointer(&format!("{at}/parameters"), key), "knows only `{{tenant}}` and `{{costCenter}}`");
        }
        if self.existing_class.is_some() == self.provisioner.is_some() {
            faults.add(at, "needs exactly one of `provisioner` and `existingClass`");
        }
    }
}

/// An entry of the catalogue, with its name.
#[derive(Debug, Serialize, ToSchema)]
pub struct Named<T> {
    pub name: String,
    #[serde(flatten)]
    pub entry: T,
}
