//! Kubernetes objects, as Tenantry renders and sees them.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use strum::{Display, IntoStaticStr, VariantArray};
use utoipa::ToSchema;
use uuid::Uuid;

use crate::{ClusterName, ClusterNamespace, NamespaceName, labels};

pub const QUOTA_NAME: &str = "tenantry";
pub const LIMITS_NAME: &str = "tenantry";
pub const DEPLOYER: &str = "deployer";
/// The name under which Tenantry's writes appear in `managedFields`.
pub const FIELD_MANAGER: &str = "tenantry";
/// The name under which the `opentofu` engine's writes appear in `managedFields`.
pub const PROVIDER_MANAGER: &str = "Terraform";

/// The kinds of object, in the order of applying. Tenantry only reads volume claims and Ingresses.
#[derive(
    Clone,
    Copy,
    Debug,
    Display,
    IntoStaticStr,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    ToSchema,
    VariantArray,
)]
pub enum Kind {
    Namespace,
    StorageClass,
    ResourceQuota,
    LimitRange,
    NetworkPolicy,
    ServiceAccount,
    RoleBinding,
    PersistentVolumeClaim,
    Ingress,
    Addon,
    AppProject,
}

impl Kind {
    /// Every kind that is watched, which is all but the add-ons, in the order of applying.
    pub const ALL: [Self; Self::WATCHED] = {
        let (mut all, mut filled, mut index) = ([Self::Namespace; Self::WATCHED], 0, 0);
        while index < Self::VARIANTS.len() {
            if !Self::VARIANTS[index].is_addon() {
                all[filled] = Self::VARIANTS[index];
                filled += 1;
            }
            index += 1;
        }
        all
    };

    const WATCHED: usize = {
        let (mut count, mut index) = (0, 0);
        while index < Self::VARIANTS.len() {
            count += !Self::VARIANTS[index].is_addon() as usize;
            index += 1;
        }
        count
    };

    /// Whether objects of this kind are made from a [`crate::Recipe`]. They are checked on a schedule, and not watched.
    pub const fn is_addon(self) -> bool {
        match self {
            Self::Addon | Self::AppProject => true,
            Self::Namespace
            | Self::StorageClass
            | Self::ResourceQuota
            | Self::LimitRange
            | Self::NetworkPolicy
            | Self::ServiceAccount
            | Self::RoleBinding
            | Self::PersistentVolumeClaim
            | Self::Ingress => false,
        }
    }

    /// Whether deleting an object of this kind can lose data.
    pub fn holds_data(self) -> bool {
        match self {
            Self::Namespace | Self::StorageClass | Self::Addon => true,
            Self::ResourceQuota
            | Self::LimitRange
            | Self::NetworkPolicy
            | Self::ServiceAccount
            | Self::RoleBinding
            | Self::PersistentVolumeClaim
            | Self::Ingress
            | Self::AppProject => false,
        }
    }

    pub fn api_version(self) -> &'static str {
        match self {
            Self::StorageClass => "storage.k8s.io/v1",
            Self::NetworkPolicy | Self::Ingress => "networking.k8s.io/v1",
            Self::RoleBinding => "rbac.authorization.k8s.io/v1",
            Self::Namespace
            | Self::ResourceQuota
            | Self::LimitRange
            | Self::ServiceAccount
            | Self::PersistentVolumeClaim
            | Self::Addon
            | Self::AppProject => "v1",
        }
    }

    /// The top-level fields that are wholly Tenantry's in an object that it owns.
    pub fn content(self) -> &'static [&'static str] {
        match self {
            Self::Namespace | Self::ServiceAccount => &[],
            Self::RoleBinding => &["roleRef", "subjects"],
            Self::Addon | Self::AppProject => &["spec", "drift", crate::Unfinished::FIELD],
            Self::StorageClass => &[
                "provisioner",
                "parameters",
                "reclaimPolicy",
                "volumeBindingMode",
                "allowVolumeExpansion",
                "mountOptions",
                "allowedTopologies",
            ],
            Self::ResourceQuota
            | Self::LimitRange
            | Self::NetworkPolicy
            | Self::PersistentVolumeClaim
            | Self::Ingress => &["spec"],
        }
    }
}

/// Identifies an object in a cluster. Keys sort in the order of applying.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, ToSchema)]
pub struct ObjectKey {
    pub kind: Kind,
    pub cluster: ClusterName,
    pub namespace: Option<NamespaceName>,
    pub name: String,
}

impl ObjectKey {
    pub fn of(cluster: &ClusterName, kind: Kind, object: &Value) -> Self {
        let namespace = object["metadata"]["namespace"].as_str().and_then(|name| name.parse().ok());
        Self { kind, cluster: cluster.clone(), namespace, name: object.name().into() }
    }

    /// The namespace that this object is, or is in.
    pub fn place(&self) -> Option<ClusterNamespace> {
        let namespace = if self.kind == Kind::Namespace { self.name.parse().ok() } else { self.namespace.clone() };
        Some(ClusterNamespace { cluster: self.cluster.clone(), namespace: namespace? })
    }

    pub fn is_in(&self, place: &ClusterNamespace) -> bool {
        self.cluster == place.cluster && self.namespace.as_ref() == Some(&place.namespace)
    }
}

impl fmt::Display for ObjectKey {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match &self.namespace {
            Some(namespace) => write!(f, "{} {namespace}/{}", self.kind, self.name),
            None => write!(f, "{} {}", self.kind, self.name),
        }
    }
}

impl ClusterNamespace {
    pub fn key(&self) -> ObjectKey {
        let name = self.namespace.to_string();
        ObjectKey { kind: Kind::Namespace, cluster: self.cluster.clone(), namespace: None, name }
    }

    pub fn key_of(&self, kind: Kind, name: impl Into<String>) -> ObjectKey {
        ObjectKey { kind, cluster: self.cluster.clone(), namespace: Some(self.namespace.clone()), name: name.into() }
    }
}

/// Objects' bodies, in the order of applying.
pub type Objects = BTreeMap<ObjectKey, Value>;

/// The metadata of an object's body.
pub trait Metadata {
    fn name(&self) -> &str;
    fn uid(&self) -> Option<&str>;
    fn version(&self) -> Option<&str>;
    fn label(&self, key: &str) -> Option<&str>;
    fn annotation(&self, key: &str) -> Option<&str>;
    fn is_terminating(&self) -> bool;
}

impl Metadata for Value {
    fn name(&self) -> &str {
        self["metadata"]["name"].as_str().unwrap_or_default()
    }

    fn uid(&self) -> Option<&str> {
        self["metadata"]["uid"].as_str()
    }

    fn version(&self) -> Option<&str> {
        self["metadata"]["resourceVersion"].as_str()
    }

    fn label(&self, key: &str) -> Option<&str> {
        self["metadata"]["labels"][key].as_str()
    }

    fn annotation(&self, key: &str) -> Option<&str> {
        self["metadata"]["annotations"][key].as_str()
    }

    fn is_terminating(&self) -> bool {
        !self["metadata"]["deletionTimestamp"].is_null()
    }
}

/// The items of a JSON list, or none if it is absent.
pub fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

pub fn ingress_class(ingress: &Value) -> Option<&str> {
    ingress.annotation("kubernetes.io/ingress.class").or(ingress["spec"]["ingressClassName"].as_str())
}

/// Returns the hosts of an Ingress's rules and of its certificates.
pub fn ingress_hosts(ingress: &Value) -> impl Iterator<Item = &str> {
    let secured = items(&ingress["spec"]["tls"]).iter().flat_map(|tls| items(&tls["hosts"]));
    items(&ingress["spec"]["rules"]).iter().map(|rule| &rule["host"]).chain(secured).filter_map(Value::as_str)
}

/// The ids that mark an object as made for one tenant by one installation.
#[derive(Clone, Copy, Debug)]
pub struct Owner {
    pub installation: Uuid,
    pub tenant: Uuid,
}

impl Owner {
    pub fn marks(&self, object: &Value) -> bool {
        let id = |key| object.label(key).and_then(|text| text.parse().ok());
        id(labels::INSTALLATION) == Some(self.installation) && id(labels::TENANT_ID) == Some(self.tenant)
    }
}
