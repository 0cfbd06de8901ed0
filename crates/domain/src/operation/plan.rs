use serde::{Deserialize, Serialize};
use serde_json::Value;
use strum::Display;
use utoipa::ToSchema;

use crate::{ApprovalCode, ApprovalReason, ClusterName, ObjectKey, PoolName, Resources};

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
    /// The code of each of `approvalReasons`, in the same order.
    #[serde(default)]
    #[schema(required)]
    pub approval_codes: Vec<ApprovalCode>,
    pub warnings: Vec<String>,
    /// The growth in each pool, as computed when the operation was requested.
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

/// Plans that were stored without the field were complete.
fn was_complete() -> bool {
    true
}

impl Plan {
    pub fn adopts(&self) -> bool {
        self.changes.iter().any(|change| change.adopts)
    }

    pub fn needs_approval(&self) -> bool {
        !self.approval_reasons.is_empty()
    }

    pub fn reasons(&self) -> impl Iterator<Item = ApprovalReason> {
        self.approval_codes.iter().zip(&self.approval_reasons).map(|(code, detail)| ApprovalReason::new(*code, detail))
    }

    /// Adds the reasons that the plan doesn't give yet.
    pub fn add_reasons(&mut self, reasons: impl IntoIterator<Item = ApprovalReason>) {
        for reason in reasons {
            let mut known = self.approval_codes.iter().zip(&self.approval_reasons);
            if !known.any(|(code, detail)| *code == reason.code && *detail == reason.detail) {
                self.approval_codes.push(reason.code);
                self.approval_reasons.push(reason.detail);
            }
        }
    }

    /// Whether an approval of this plan also covers that reason.
    pub fn covers(&self, reason: &ApprovalReason) -> bool {
        self.reasons().any(|approved| reason.is_covered_by(&approved))
    }

    /// This plan's change to the same object.
    pub fn change_to(&self, key: &ObjectKey) -> Option<&Change> {
        self.changes.iter().find(|change| change.key == *key)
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
    /// The UID of the object that is adopted, or of the namespace that is deleted.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub uid: Option<String>,
    /// The volume claims in the namespace that is adopted or deleted.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub volume_claims: Vec<VolumeClaim>,
    /// The first 200 pods in the namespace that is deleted.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub pods: Vec<String>,
    /// The changes to the resources of an add-on that is a module, once the plan is complete.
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
        self.action == Action::Delete && self.key.kind.holds_data()
    }

    /// Whether this is the `accepted` change to the same object, a part of it, or what an interrupted run left of it.
    /// Whether it overwrites a change made by hand isn't compared.
    pub fn is_within(&self, accepted: &Self) -> bool {
        if self.key.kind.is_addon() {
            // An add-on's body follows from the target, however far an earlier run came.
            let is_accepted =
                |resource: &ResourceChange| accepted.resources.iter().flatten().any(|it| resource.is_within(it));
            return accepted.resources.is_some() == self.resources.is_some()
                && self.resources.iter().flatten().all(is_accepted);
        }
        let resumes = self.action == Action::Create && accepted.action == Action::Replace;
        let is_same = self.action == accepted.action && self.fields.iter().all(|field| accepted.fields.contains(field));
        (is_same || resumes)
            && (accepted.adopts || !self.adopts)
            && (accepted.uid.is_none() || self.uid.is_none() || accepted.uid == self.uid)
            && self.volume_claims.iter().all(|claim| accepted.volume_claims.iter().any(|seen| seen.uid == claim.uid))
    }

    /// Returns the resources that the change destroys in an add-on that it keeps.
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

/// What `tofu` plans for one of a module's resources. No value is shown, since any might be a secret.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct ResourceChange {
    pub address: String,
    pub action: Action,
    /// The names of the attributes that an update or a replacement changes.
    pub attributes: Vec<String>,
    /// Whether it is replaced because an earlier run left it half made.
    pub tainted: bool,
}

impl ResourceChange {
    pub fn destroys(&self) -> bool {
        matches!(self.action, Action::Replace | Action::Delete)
    }

    /// Whether this is the `accepted` change, or what an interrupted run left of it.
    pub fn is_within(&self, accepted: &Self) -> bool {
        let is_same =
            self.action == accepted.action && self.attributes.iter().all(|it| accepted.attributes.contains(it));
        let resumes = match accepted.action {
            Action::Create => self.tainted || self.action == Action::Update,
            Action::Replace => true,
            Action::Update | Action::Delete => false,
        };
        self.address == accepted.address && (is_same || resumes)
    }
}
