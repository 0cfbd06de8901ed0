//! Add-ons are planned like Kubernetes objects. An add-on's body holds the requested values and what to run or apply.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_with::skip_serializing_none;

use crate::config::Module;
use crate::{AddonName, ClassName};

/// The `spec` of an add-on's body, with its templates filled in.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Recipe {
    /// The catalogue entry. An AppProject has none.
    #[serde(rename = "type")]
    pub entry: Option<AddonName>,
    pub values: Option<Value>,
    pub module: Option<Module>,
    pub object: Option<Value>,
    pub plural: Option<ClassName>,
}

impl Recipe {
    pub fn of(body: &Value) -> Self {
        Self::deserialize(&body["spec"]).unwrap_or_default()
    }

    /// Returns the parts that can't change while the add-on exists, because changing them would orphan the old one.
    pub fn identity(&self) -> (Option<&AddonName>, Option<[&Value; 3]>) {
        let object = self.object.as_ref();
        (self.entry.as_ref(), object.map(|it| [&it["kind"], &it["metadata"]["namespace"], &it["metadata"]["name"]]))
    }
}
