//! Add-ons are planned like objects. An add-on's body says what was asked for and what is to be run or applied.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use serde_with::skip_serializing_none;
use strum::Display;
use utoipa::ToSchema;

use crate::config::Module;
use crate::*;

/// An entry of the platform's catalogue, for one namespace.
#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct AddonSpec {
    /// Also the name of the Secret that gets a module's outputs.
    pub name: AddonName,
    /// The entry's name.
    #[serde(rename = "type")]
    pub entry: AddonName,
    /// As the entry's JSON Schema says. Everyone who sees the tenant can read them.
    #[schema(value_type = Option<Object>)]
    pub values: Option<Map<String, Value>>,
}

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

/// How far an add-on has come that isn't whole yet. Its body in the inventory says so, and so differs from its target.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Unfinished {
    /// Any part of it may have been made.
    Applying,
    /// Its object is applied, and isn't ready.
    Waiting,
}

impl Unfinished {
    pub const FIELD: &str = "unfinished";

    pub fn of(body: &Value) -> Option<Self> {
        Self::deserialize(&body[Self::FIELD]).ok()
    }

    pub fn marked(body: &Value, mark: Option<Self>) -> Value {
        let mut fields = body.as_object().cloned().unwrap_or_default();
        fields.remove(Self::FIELD);
        fields.extend(mark.map(|mark| (Self::FIELD.into(), serde_json::json!(mark))));
        fields.into()
    }
}

/// What `tofu` plans for one of a module's resources. No value is shown, since any might be a secret.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct ResourceChange {
    pub address: String,
    pub action: Action,
    /// The names of those that an update or a replacement changes.
    pub attributes: Vec<String>,
    /// Whether it is replaced because an earlier run left it half made.
    pub tainted: bool,
}

impl ResourceChange {
    pub fn destroys(&self) -> bool {
        matches!(self.action, Action::Replace | Action::Delete)
    }

    /// Whether this is `cleared`, or what an interrupted run left of that.
    pub fn is_within(&self, cleared: &Self) -> bool {
        let is_same = self.action == cleared.action && self.attributes.iter().all(|it| cleared.attributes.contains(it));
        let resumes = match cleared.action {
            Action::Create => self.tainted || self.action == Action::Update,
            Action::Replace => true,
            Action::Update | Action::Delete => false,
        };
        self.address == cleared.address && (is_same || resumes)
    }
}

/// One plan or apply by `tofu`, for an operation.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct TofuRun {
    /// An add-on, or the tenant's objects in a cluster.
    pub subject: String,
    /// Whether it applied a plan, as opposed to making one.
    pub applies: bool,
    /// Absent while it runs, and if its worker died.
    pub ending: Option<RunEnding>,
    /// What `tofu` said, without secrets.
    pub log: String,
    #[schema(value_type = String, format = DateTime)]
    pub started_at: Timestamp,
}

#[derive(Clone, Copy, Debug, Display, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum RunEnding {
    Succeeded,
    Failed,
    TimedOut,
    /// Or ended without its state being saved.
    Killed,
    /// By a worker that was stopping.
    Interrupted,
    /// Another run had the state.
    Locked,
}
