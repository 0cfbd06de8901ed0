use serde::{Deserialize, Serialize};
use serde_json::Value;
use strum::Display;
use utoipa::ToSchema;

use crate::{ClusterName, Kind, ObjectKey, PoolName, ResourceChange, Resources};

/// What an operation will do.
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Plan {
    /// An approval names this, and covers no other plan.
    pub digest: String,
    /// False until a worker has added what `tofu` plans for its add-ons. It can't be approved before then.
    #[serde(default = "was_complete")]
    #[schema(required)]
    pub complete: bool,
    pub changes: Vec<Change>,
    pub approval_reasons: Vec<String>,
    pub warnings: Vec<String>,
    /// For each pool in which the tenant grows, as it stood when this was asked for.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub growth: Vec<PoolGrowth>,
}

/// By how much a request lowers what a pool has available.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct PoolGrowth {
    pub cluster: ClusterName,
    pub pool: PoolName,
    pub amounts: Resources,
}

/// Plans that were stored without the field.
fn was_complete() -> bool {
    true
}

impl crate::Operation {
    /// Whether a worker has more to do before it ends, or before an approver can read it.
    pub fn is_with_workers(&self) -> bool {
        self.state.is_under_way() || (self.state == crate::State::AwaitingApproval && !self.plan.complete)
    }
}

impl Plan {
    pub fn adopts(&self) -> bool {
        self.changes.iter().any(|change| change.adopts)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Change {
    pub action: Action,
    #[serde(flatten)]
    pub key: ObjectKey,
    pub fields: Vec<Field>,
    /// Whether this undoes something that was done by hand.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub overwrites: bool,
    /// Whether this takes over an object that Tenantry didn't make.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub adopts: bool,
    /// Of the object that is adopted, or the namespace that is deleted.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub uid: Option<String>,
    /// Those in the namespace that is adopted or deleted.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub volume_claims: Vec<VolumeClaim>,
    /// The first 200 in the namespace that is deleted.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub pods: Vec<String>,
    /// Of an add-on that is a module, once the plan is complete.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub resources: Option<Vec<ResourceChange>>,
}

impl Change {
    pub const MOST_PODS: usize = 200;

    pub fn new(action: Action, key: &ObjectKey, fields: Vec<Field>) -> Self {
        let (key, (volume_claims, pods, resources)) = (key.clone(), Default::default());
        Self { action, key, fields, overwrites: false, adopts: false, uid: None, volume_claims, pods, resources }
    }

    /// Whether deletion protection forbids it.
    pub fn destroys(&self) -> bool {
        self.action == Action::Delete && matches!(self.key.kind, Kind::Namespace | Kind::StorageClass | Kind::Addon)
    }

    /// What it destroys of an add-on that stays.
    pub fn destroyed_resources(&self) -> impl Iterator<Item = &ResourceChange> {
        self.resources.iter().flatten().filter(|resource| resource.destroys() && !self.destroys())
    }
}

#[derive(Clone, Copy, Debug, Display, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Action {
    Create,
    Update,
    Replace,
    Delete,
}

/// One field's values. A null says that the field is absent.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Field {
    /// A JSON Pointer into the object.
    pub path: String,
    pub before: Value,
    pub after: Value,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct VolumeClaim {
    pub name: String,
    pub uid: String,
    pub storage_class: Option<String>,
    pub size: Option<String>,
}

/// The steps of every plan, in order.
#[derive(Clone, Copy, Debug, Display, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Stage {
    Revoke,
    Place,
    Fence,
    Open,
    Addons,
    Remove,
}
