use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{Metadata, ObjectKey};

/// What Tenantry has written for a tenant.
pub type Inventory = BTreeMap<ObjectKey, Entry>;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    pub uid: Option<String>,
    /// The resource version that the last write made.
    pub version: Option<String>,
    /// The body last written. Absent until the object's creation is known to have landed.
    pub body: Option<Value>,
    /// A write that may or may not have landed.
    pub intent: Option<WriteIntent>,
    /// Of an add-on, what was last found changed outside Tenantry.
    pub drift: Option<AddonDrift>,
}

/// What happened to each resource or field.
pub type AddonDrift = BTreeMap<String, String>;

/// The bodies last written.
pub fn written(inventory: &Inventory) -> impl Iterator<Item = (&ObjectKey, &Value)> {
    inventory.iter().filter_map(|(key, entry)| Some((key, entry.body.as_ref()?)))
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum WriteIntent {
    Create(Value),
    Update(Value),
    /// Only if the object with this UID comes to carry the tenant's labels is it the tenant's.
    Adopt(Value, String),
    Delete,
}

impl WriteIntent {
    pub fn body(&self) -> Option<&Value> {
        match self {
            Self::Create(body) | Self::Update(body) | Self::Adopt(body, _) => Some(body),
            Self::Delete => None,
        }
    }
}

impl Entry {
    /// The record of writing `body`, from the object as the API server then had it.
    pub fn written(body: Value, stored: &Value) -> Self {
        Self {
            uid: stored.uid().map(Into::into),
            version: stored.version().map(Into::into),
            body: Some(body),
            ..Self::default()
        }
    }

    pub fn owns(&self, live: &Value) -> bool {
        self.uid.as_deref() == live.uid()
    }

    /// What the cluster may hold: the body last written, and the one being written.
    pub fn bodies(&self) -> impl Iterator<Item = &Value> {
        self.body.iter().chain(self.intent.as_ref().and_then(WriteIntent::body))
    }
}
