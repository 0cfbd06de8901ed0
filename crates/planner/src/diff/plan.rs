//! Plans the changes from the inventory to the target. The live objects determine how each change is made.

use std::collections::BTreeSet;
use std::fmt;

use domain::{
    Action, Change, ClusterNamespace, Kind, Metadata, ObjectKey, Objects, OperationKind, Plan, Target, VolumeClaim,
    labels, written,
};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use uuid::Uuid;

use crate::diff::compare::{departures, diff, is_fixed, unmarked};
use crate::diff::observed::ObservedState;
use crate::diff::revocation::Revocation;
use crate::render::access::{is_vacant, narrowed, subjects};

/// What kind of plan an operation needs.
#[derive(Clone, Copy, Debug)]
pub enum PlanMode<'a> {
    Deliver(&'a Target),
    /// Only unbind those whom the revocation names, where the target doesn't bind them in another way.
    Revoke(&'a Revocation, &'a Target),
    /// Restore these objects, or all of them, to what was last written.
    Repair(Option<&'a BTreeSet<ObjectKey>>),
    Delete,
    Release,
}

#[derive(Debug)]
pub struct Planned<'a> {
    pub mode: PlanMode<'a>,
    /// What the inventory should hold afterwards.
    pub wanted: Objects,
    /// In the order of applying.
    pub changes: Vec<Change>,
}

#[derive(Debug)]
pub enum Obstacle {
    Foreign(ObjectKey),
    Terminating(ObjectKey),
}

impl fmt::Display for Obstacle {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Foreign(key) if key.kind == Kind::Namespace => write!(
                f,
                "{key} exists in cluster {} and isn't this tenant's; choose another name or, \
                 if no tenant of this or another installation has it, set `adopt: true`",
                key.cluster
            ),
            Self::Foreign(key) => write!(f, "{key} exists in cluster {} and isn't this tenant's", key.cluster),
            Self::Terminating(key) => write!(f, "{key} is still terminating in cluster {}", key.cluster),
        }
    }
}

impl ObservedState {
    pub fn wanted(&self, mode: PlanMode) -> Objects {
        let written = written(&self.inventory).map(|(key, body)| (key.clone(), body));
        let kept = |(key, body): (ObjectKey, &Value), revocation: &Revocation, target: &Target| {
            if key.kind != Kind::RoleBinding {
                return Some((key, body.clone()));
            }
            let kept = narrowed(body, |subject| !revocation.unbinds(target, &key, subject));
            (!subjects(&kept).is_empty()).then_some((key, kept))
        };
        match mode {
            PlanMode::Deliver(target) => target.wanted(),
            PlanMode::Revoke(revocation, target) => {
                written.filter_map(|object| kept(object, revocation, target)).collect()
            }
            PlanMode::Repair(_) => written.map(|(key, body)| (key, body.clone())).collect(),
            PlanMode::Release => written.map(|(key, body)| (key, unmarked(body))).collect(),
            PlanMode::Delete => Objects::new(),
        }
    }

    /// Returns the objects that `mode` affects. [`ObservedState::plan`] needs them and their namespaces in `live`.
    pub fn concerned(&self, mode: PlanMode, wanted: &Objects) -> BTreeSet<ObjectKey> {
        let is_concerned = |key: &&ObjectKey| match mode {
            PlanMode::Repair(only) => only.is_none_or(|only| only.contains(key)),
            _ if !wanted.contains_key(key) && self.written(key).is_some_and(is_vacant) => {
                !key.place().is_some_and(|place| wanted.contains_key(&place.key()))
            }
            _ => {
                self.written(key) != wanted.get(key)
                    || self.inventory.get(key).is_some_and(|entry| entry.intent.is_some())
            }
        };
        wanted.keys().chain(self.inventory.keys()).filter(is_concerned).cloned().collect()
    }

    pub fn plan<'a>(&self, mode: PlanMode<'a>) -> Result<Planned<'a>, Vec<Obstacle>> {
        let wanted = self.wanted(mode);
        let mut keys = self.concerned(mode, &wanted);
        let (mut changes, mut obstacles) = (Vec::new(), Vec::new());
        if matches!(mode, PlanMode::Deliver(_) | PlanMode::Repair(_)) {
            let places: BTreeSet<_> =
                keys.iter().filter(|key| wanted.contains_key(key)).filter_map(ObjectKey::place).collect();
            for place in places {
                let namespace = place.key();
                match self.live.get(&namespace) {
                    Some(live) if live.is_terminating() => obstacles.push(Obstacle::Terminating(namespace)),
                    Some(live) if self.ours(&namespace).is_none() && !self.may_adopt(mode, &namespace, live) => {
                        obstacles.push(Obstacle::Foreign(namespace));
                    }
                    Some(_) if self.ours(&namespace).is_some() => continue,
                    _ => keys.extend(wanted.keys().filter(|key| key.is_in(&place)).cloned().chain([namespace])),
                }
            }
        }
        if !obstacles.is_empty() {
            return Err(obstacles);
        }
        for key in &keys {
            match (mode, wanted.get(key)) {
                (PlanMode::Revoke(..) | PlanMode::Release, body) => changes.extend(self.trim(key, body)),
                (_, None) => changes.push(self.delete(key, &wanted)),
                (_, Some(body)) => match self.write(mode, key, body) {
                    Ok(change) => changes.extend(change),
                    // A repair restores what it can. The foreign object stays, and is still reported as drift.
                    Err(_) if matches!(mode, PlanMode::Repair(_)) => {}
                    Err(obstacle) => obstacles.push(obstacle),
                },
            }
        }
        if obstacles.is_empty() { Ok(Planned { mode, wanted, changes }) } else { Err(obstacles) }
    }

    fn may_adopt(&self, mode: PlanMode, key: &ObjectKey, live: &Value) -> bool {
        let PlanMode::Deliver(target) = mode else { return false };
        let installation = self.owner.installation.to_string();
        let asked = |place: &ClusterNamespace| key.place().map_or(place.cluster == key.cluster, |own| own == *place);
        live.label(labels::INSTALLATION).is_none_or(|id| id == installation) && target.adoptable().iter().any(asked)
    }

    /// Returns a change that only removes subjects or labels from an object, and leaves its drift alone.
    fn trim(&self, key: &ObjectKey, wanted: Option<&Value>) -> Option<Change> {
        let written = self.written(key)?;
        let others_stay = self
            .ours(key)
            .is_some_and(|live| subjects(live).iter().any(|subject| !subjects(written).contains(subject)));
        let vacated = others_stay.then(|| narrowed(written, |_| false));
        let wanted = wanted.or(vacated.as_ref());
        let action = if wanted.is_some() { Action::Update } else { Action::Delete };
        let fields = wanted.map(|wanted| departures(key.kind, written, wanted));
        (fields != Some(Vec::new())).then(|| Change::new(action, key, fields.unwrap_or_default()))
    }

    fn delete(&self, key: &ObjectKey, wanted: &Objects) -> Change {
        let mut change = Change::new(Action::Delete, key, Vec::new());
        let Some((written, live)) = self.written(key).zip(self.ours(key)) else { return change };
        match key.place() {
            Some(place) if key.kind == Kind::Namespace => {
                change.uid = live.uid().map(Into::into);
                change.volume_claims = self.volume_claims(&place);
                change.pods = self.pods.get(&place).cloned().unwrap_or_default();
            }
            Some(place) if wanted.contains_key(&place.key()) => {
                change.fields = diff(key.kind, live, written, &[written]);
                change.overwrites = !change.fields.is_empty();
            }
            _ => {}
        }
        change
    }

    fn write(&self, mode: PlanMode, key: &ObjectKey, wanted: &Value) -> Result<Option<Change>, Obstacle> {
        let written = self.written(key);
        let Some(live) = self.live.get(key) else {
            let fields = diff(key.kind, &Value::Null, wanted, &[&unmarked(wanted)]);
            return Ok(Some(Change { overwrites: written.is_some(), ..Change::new(Action::Create, key, fields) }));
        };
        let ours: Vec<_> = written.into_iter().chain([wanted]).collect();
        let fields = diff(key.kind, live, wanted, &ours);
        let replaces = fields.iter().any(|field| is_fixed(key.kind, field));
        let mut change = Change::new(if replaces { Action::Replace } else { Action::Update }, key, fields);
        match written.filter(|_| self.ours(key).is_some()) {
            // The cluster has it already, as when a hot fix is accepted. The plan still shows how the record changes.
            Some(written) if change.fields.is_empty() => change.fields = diff(key.kind, written, wanted, &ours),
            Some(written) => {
                let by_hand = diff(key.kind, written, live, &ours);
                change.overwrites =
                    by_hand.iter().any(|edit| change.fields.iter().any(|field| field.path == edit.path));
            }
            None if replaces || !self.may_adopt(mode, key, live) => return Err(Obstacle::Foreign(key.clone())),
            None => {
                change.adopts = true;
                change.uid = live.uid().map(Into::into);
                let place = key.place().filter(|_| key.kind == Kind::Namespace);
                change.volume_claims = place.map(|place| self.volume_claims(&place)).unwrap_or_default();
            }
        }
        Ok((change.adopts || !change.fields.is_empty()).then_some(change))
    }

    fn volume_claims(&self, place: &ClusterNamespace) -> Vec<VolumeClaim> {
        let text = |value: &Value| value.as_str().map(String::from);
        let summary = |(key, claim): (&ObjectKey, &Value)| VolumeClaim {
            name: key.name.clone(),
            uid: claim.uid().unwrap_or_default().into(),
            storage_class: text(&claim["spec"]["storageClassName"]),
            size: text(&claim["spec"]["resources"]["requests"]["storage"]),
        };
        self.inside(place, Kind::PersistentVolumeClaim).map(summary).collect()
    }
}

/// Returns a digest of the tenant, the target, and each change with its UIDs. It leaves out pods, sizes and warnings.
pub fn digest(tenant: Uuid, kind: OperationKind, target: Option<&Target>, changes: &[Change]) -> String {
    let essence = |change: &Change| {
        let claims: Vec<_> = change.volume_claims.iter().map(|claim| &claim.uid).collect();
        let Change { action, key, fields, overwrites, adopts, uid, resources, .. } = change;
        json!([action, key, fields, overwrites, adopts, uid, claims, resources])
    };
    sha256(&(tenant, kind, target, changes.iter().map(essence).collect::<Vec<_>>()))
}

/// The digest of a plan whose changes are the same, and that has gained reasons for an approval.
pub fn digest_with_reasons(plan: &Plan) -> String {
    sha256(&(&plan.digest, &plan.approval_reasons))
}

fn sha256(covered: &impl serde::Serialize) -> String {
    let hash = Sha256::digest(serde_json::to_vec(covered).unwrap_or_default());
    hash.iter().fold("sha256:".into(), |text, byte| format!("{text}{byte:02x}"))
}
