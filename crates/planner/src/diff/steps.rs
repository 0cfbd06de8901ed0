//! Turns a plan's changes into the writes that an engine makes, one wave at a time.

use domain::{Action, Change, Entry, Kind, Metadata, ObjectKey, Stage, WriteIntent, labels};
use serde_json::Value;

use crate::diff::compare::{diff, overwritten, unmarked};
use crate::diff::observed::ObservedState;
use crate::diff::plan::{PlanMode, Planned};
use crate::render::access::{narrowed, subjects};

/// Writes that can run in parallel. A wave starts when the one before it has finished.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Wave {
    Revoke,
    Place,
    Fence,
    Open,
    /// Add-ons have no steps. They are delivered in this wave, and removed in the next.
    Addons,
    RemoveAddons,
    RemoveNamespaces,
    RemoveClasses,
}

impl Wave {
    pub const ALL: [Self; 8] = [
        Self::Revoke,
        Self::Place,
        Self::Fence,
        Self::Open,
        Self::Addons,
        Self::RemoveAddons,
        Self::RemoveNamespaces,
        Self::RemoveClasses,
    ];

    pub fn stage(self) -> Stage {
        match self {
            Self::Revoke => Stage::Revoke,
            Self::Place => Stage::Place,
            Self::Fence => Stage::Fence,
            Self::Open => Stage::Open,
            Self::Addons => Stage::Addons,
            Self::RemoveAddons | Self::RemoveNamespaces | Self::RemoveClasses => Stage::Remove,
        }
    }

    fn removing(kind: Kind) -> Self {
        match kind {
            Kind::StorageClass => Self::RemoveClasses,
            Kind::Addon | Kind::AppProject => Self::RemoveAddons,
            Kind::Namespace
            | Kind::ResourceQuota
            | Kind::LimitRange
            | Kind::NetworkPolicy
            | Kind::ServiceAccount
            | Kind::RoleBinding
            | Kind::PersistentVolumeClaim
            | Kind::Ingress => Self::RemoveNamespaces,
        }
    }

    pub(crate) fn writing(kind: Kind) -> Self {
        match kind {
            Kind::Namespace | Kind::StorageClass => Self::Place,
            Kind::RoleBinding => Self::Open,
            Kind::ResourceQuota
            | Kind::LimitRange
            | Kind::NetworkPolicy
            | Kind::ServiceAccount
            | Kind::PersistentVolumeClaim
            | Kind::Ingress
            | Kind::Addon
            | Kind::AppProject => Self::Fence,
        }
    }
}

#[derive(Debug)]
pub struct Step {
    pub key: ObjectKey,
    pub write: Write,
    /// The body that the inventory holds afterwards, unless it forgets the object.
    pub record: Option<Value>,
}

#[derive(Debug)]
pub enum Write {
    Create(Value),
    /// The object carries the resource version that it was planned against.
    Update(Value),
    /// Delete the object with this UID, then create this one.
    Replace(String, Value),
    Delete(String),
    /// Only the record changes.
    Nothing,
}

impl ObservedState {
    pub fn steps(&self, planned: &Planned, wave: Wave) -> Vec<Step> {
        let step = |change: &Change| {
            let key = &change.key;
            let (write, record) = match (planned.mode, planned.wanted.get(key)) {
                (PlanMode::Release, _) if wave == Wave::Place => self.release(key),
                (PlanMode::Release, _) => return None,
                _ if key.kind == Kind::RoleBinding && wave == Wave::Revoke => self.revoke(planned, change)?,
                (PlanMode::Revoke(..), _) => return None,
                (_, Some(wanted)) if wave == Wave::writing(key.kind) => {
                    (self.write_of(change, wanted), Some(wanted.clone()))
                }
                (_, Some(_)) => return None,
                (_, None) if wave == Wave::Place => self.unprotect(key)?,
                (_, None) => self.remove(planned, key, wave)?,
            };
            Some(Step { key: key.clone(), write, record })
        };
        planned.changes.iter().filter(|change| !change.key.kind.is_addon()).filter_map(step).collect()
    }

    /// Records what a step is about to do, so that the write can be recognised after a crash.
    pub fn record_intent(&mut self, step: &Step) {
        let adopted = self.live.get(&step.key).filter(|_| self.ours(&step.key).is_none()).and_then(Metadata::uid);
        let intent = match (&step.write, step.record.clone(), adopted) {
            (Write::Create(_) | Write::Replace(..), Some(body), _) => WriteIntent::Create(body),
            (Write::Update(_), Some(body), Some(uid)) => WriteIntent::Adopt(body, uid.into()),
            (Write::Update(_), Some(body), None) => WriteIntent::Update(body),
            (Write::Delete(_), ..) => WriteIntent::Delete,
            _ => return,
        };
        self.inventory.entry(step.key.clone()).or_default().intent = Some(intent);
    }

    /// Removes the intent of a step that the cluster refused.
    pub fn clear_intent(&mut self, key: &ObjectKey) {
        self.inventory.entry(key.clone()).and_modify(|entry| entry.intent = None);
        self.inventory.retain(|other, entry| other != key || entry.body.is_some());
    }

    /// Records that a step succeeded, with the object that the API server returned.
    pub fn record_write(&mut self, Step { key, write, record }: Step, stored: Option<Value>) {
        match (record, stored) {
            // A namespace takes time to go. Its intent stays until `recover` finds it gone.
            (None, _) if key.kind == Kind::Namespace && matches!(write, Write::Delete(_)) => {}
            (None, _) => {
                self.inventory.remove(&key);
                self.live.remove(&key);
            }
            (Some(body), Some(stored)) => {
                self.inventory.insert(key.clone(), Entry::written(body, &stored));
                self.live.insert(key, stored);
            }
            (Some(body), None) => {
                let seen = self.ours(&key).and_then(Metadata::version).map(String::from);
                let entry = self.inventory.entry(key).or_default();
                *entry = Entry {
                    uid: entry.uid.take(),
                    version: seen.or(entry.version.take()),
                    body: Some(body),
                    ..Entry::default()
                };
            }
        }
    }

    fn write_of(&self, change: &Change, wanted: &Value) -> Write {
        let key = &change.key;
        let Some(live) = self.live.get(key) else { return Write::Create(wanted.clone()) };
        let ours: Vec<_> = self.written(key).into_iter().chain([wanted]).collect();
        if diff(key.kind, live, wanted, &ours).is_empty() && self.ours(key).is_some() {
            Write::Nothing
        } else if change.action == Action::Replace {
            Write::Replace(uid(live), wanted.clone())
        } else {
            Write::Update(overwritten(key.kind, live, self.written(key), wanted))
        }
    }

    /// Takes subjects off a binding. Those added by hand go only if the plan says so.
    fn revoke(&self, planned: &Planned, change: &Change) -> Option<(Write, Option<Value>)> {
        let key = &change.key;
        let (written, wanted) = (self.written(key)?, planned.wanted.get(key));
        let is_wanted = |subject: &Value| wanted.is_some_and(|wanted| subjects(wanted).contains(subject));
        let clears = change.overwrites || !planned.wanted.contains_key(&key.place()?.key());

        let write = match self.ours(key) {
            None => Write::Nothing,
            Some(live) => {
                match narrowed(live, |subject| is_wanted(subject) || !(clears || subjects(written).contains(subject))) {
                    rest if wanted.is_none() && subjects(&rest).is_empty() => Write::Delete(uid(live)),
                    rest if subjects(&rest) == subjects(live) => Write::Nothing,
                    rest => Write::Update(rest),
                }
            }
        };
        // A binding that is kept for other people's subjects stays in the inventory, with no subjects of Tenantry's.
        let record = (wanted.is_some() || matches!(write, Write::Update(_))).then(|| narrowed(written, is_wanted));
        let is_idle = matches!(write, Write::Nothing) && record.as_ref() == Some(written);
        (!is_idle).then_some((write, record))
    }

    /// Removes the protection label, because admission refuses to delete a namespace that has it. A namespace still has
    /// it here if its tenant was never fully delivered.
    fn unprotect(&self, key: &ObjectKey) -> Option<(Write, Option<Value>)> {
        let without = |object: &Value| {
            let mut object = object.clone();
            json_patch::merge(&mut object, &serde_json::json!({"metadata": {"labels": {labels::PROTECTED: null}}}));
            object
        };
        let live = self.ours(key).filter(|live| live.label(labels::PROTECTED).is_some() && !live.is_terminating())?;
        Some((Write::Update(without(live)), Some(without(self.written(key)?))))
    }

    /// The objects in a deleted namespace are removed with it, never before it.
    fn remove(&self, planned: &Planned, key: &ObjectKey, wave: Wave) -> Option<(Write, Option<Value>)> {
        self.inventory.get(key)?;
        let namespace = key.place().map(|place| place.key()).filter(|namespace| namespace != key);
        let goes_along = namespace.is_some_and(|namespace| !planned.wanted.contains_key(&namespace));
        let due = if goes_along { Wave::RemoveClasses } else { Wave::removing(key.kind) };
        let write = self.ours(key).filter(|_| !goes_along).map_or(Write::Nothing, |live| Write::Delete(uid(live)));
        (wave == due).then_some((write, None))
    }

    fn release(&self, key: &ObjectKey) -> (Write, Option<Value>) {
        (self.ours(key).map_or(Write::Nothing, |live| Write::Update(unmarked(live))), None)
    }
}

fn uid(live: &Value) -> String {
    live.uid().unwrap_or_default().into()
}
