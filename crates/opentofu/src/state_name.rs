//! The names of OpenTofu states.

use std::fmt;

use domain::{ClusterName, ObjectKey};
use sha2::{Digest, Sha256};
use uuid::Uuid;

/// The name of a state, which is also the name of its database schema.
#[derive(Clone, Debug)]
pub struct StateName(pub String);

impl StateName {
    pub const PREFIX: &str = "tofu_";

    /// Returns the prefix that the names of all a tenant's states share.
    pub fn prefix(tenant: Uuid) -> String {
        format!("{}{}_", Self::PREFIX, tenant.simple())
    }

    pub fn of_objects(tenant: Uuid, cluster: &ClusterName) -> Self {
        Self::new(tenant, cluster)
    }

    pub fn of_addon(tenant: Uuid, key: &ObjectKey) -> Self {
        Self::new(tenant, &format!("{}/{}/{}", key.cluster, key.namespace.as_deref().unwrap_or_default(), key.name))
    }

    fn new(tenant: Uuid, subject: &str) -> Self {
        Self(Self::prefix(tenant) + &hex::encode(&Sha256::digest(subject)[..12]))
    }
}

impl fmt::Display for StateName {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(f)
    }
}
