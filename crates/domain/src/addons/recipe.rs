//! Add-ons are planned like objects. An add-on's body says what was asked for and what is to be run or applied.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_with::skip_serializing_none;

use crate::config::Module;
use crate::{AddonName, ClassName};

/// The `spec` of an add-on's body, with its templates filled in.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Recipe {
    /// An AppProject has none.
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

    /// What can't change while the add-on exists, because the old one would be left behind.
    pub fn identity(&self) -> (Option<&AddonName>, Option<[&Value; 3]>) {
        let object = self.object.as_ref();
        (self.entry.as_ref(), object.map(|it| [&it["kind"], &it["metadata"]["namespace"], &it["metadata"]["name"]]))
    }
}
