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
    /// The body that was last written. It is absent until the object is known to have been created.
    pub body: Option<Value>,
    /// A write that was started, and whose outcome isn't known yet.
    pub intent: Option<WriteIntent>,
    /// For an add-on, the drift that its last check found.
    pub drift: Option<AddonDrift>,
}

/// What happened to each resource or field.
pub type AddonDrift = BTreeMap<String, String>;

/// Returns the body that was last written for each object.
pub fn written(inventory: &Inventory) -> impl Iterator<Item = (&ObjectKey, &Value)> {
    inventory.iter().filter_map(|(key, entry)| Some((key, entry.body.as_ref()?)))
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum WriteIntent {
    Create(Value),
    Update(Value),
    /// The object with this UID belongs to the tenant only once it carries the tenant's labels.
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
    /// Returns the entry for a write of `body`, given the object that the API server stored.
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

    /// Returns the bodies that the cluster may hold: the one last written, and the one being written.
    pub fn bodies(&self) -> impl Iterator<Item = &Value> {
        self.body.iter().chain(self.intent.as_ref().and_then(WriteIntent::body))
    }
}
