//! A model of a cluster, and of the planner. A namespace is one object whose body is its size, with one binding.

use std::sync::LazyLock;

use domain::{
    Action, ApprovalCode, ApprovalReason, Change, ClusterNamespace, Field, Inputs, Inventory, Kind, ObjectKey, Objects,
    Plan, Target, TenantSpec,
};
use serde_json::Value;

use crate::shape::{NAMESPACES, Shape};

pub static KEYS: LazyLock<[ObjectKey; NAMESPACES.len()]> = LazyLock::new(|| {
    NAMESPACES.map(|name| ClusterNamespace { cluster: "c".parse().unwrap(), namespace: name.parse().unwrap() }.key())
});

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct LiveNamespace {
    /// As Tenantry wrote it.
    pub size: u8,
    pub hot_fix: Option<u8>,
    /// As in [`Shape::bindings`].
    pub bound: u16,
    pub is_terminating: bool,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Cluster {
    pub namespaces: [Option<LiveNamespace>; NAMESPACES.len()],
    pub is_gone: bool,
}

/// One write to a namespace, by its index.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Write {
    Unbind(usize, u16),
    Create(usize, u8),
    Resize { namespace: usize, from: u8, to: u8, overwrites: bool },
    Bind(usize, u16),
    Delete(usize),
}

pub fn target(spec: TenantSpec) -> Target {
    let sizes = Shape::of(&spec).namespaces.into_iter().zip(&*KEYS);
    let objects = sizes.filter_map(|(namespace, key)| Some((key.clone(), namespace?.size.into()))).collect();
    Target {
        spec,
        inputs: Inputs::default(),
        grants: Vec::new(),
        objects,
        withheld: Objects::new(),
        addons: Objects::new(),
    }
}

impl Cluster {
    /// The writes that deliver a shape. There are none while one of its namespaces is terminating.
    pub fn writes_to(&self, shape: &Shape) -> Option<Vec<Write>> {
        let mut writes = Vec::new();
        for (namespace, (live, wanted)) in self.namespaces.into_iter().zip(shape.namespaces).enumerate() {
            let (bound, members) = (live.map_or(0, |live| live.bound), shape.bindings(namespace));
            writes.extend((bound & !members != 0).then_some(Write::Unbind(namespace, bound & !members)));
            match (live, wanted) {
                (Some(live), Some(_)) if live.is_terminating => return None,
                (Some(live), Some(wanted)) if live.size != wanted.size => {
                    let overwrites = live.hot_fix.is_some_and(|fix| fix != wanted.size);
                    writes.push(Write::Resize { namespace, from: live.size, to: wanted.size, overwrites });
                }
                (None, Some(wanted)) => writes.push(Write::Create(namespace, wanted.size)),
                (Some(_), None) => writes.push(Write::Delete(namespace)),
                _ => {}
            }
            writes.extend((members & !bound != 0).then_some(Write::Bind(namespace, members & !bound)));
        }
        Some(writes)
    }

    pub fn repairs(&self) -> Vec<Write> {
        let repair = |(namespace, live): (usize, Option<LiveNamespace>)| {
            let size = live.filter(|live| live.hot_fix.is_some() && !live.is_terminating)?.size;
            Some(Write::Resize { namespace, from: size, to: size, overwrites: true })
        };
        self.namespaces.into_iter().enumerate().filter_map(repair).collect()
    }

    /// The writes that unbind a user wherever the shape doesn't bind them.
    pub fn revocations(&self, user: usize, shape: &Shape) -> Vec<Write> {
        let unbind = |(namespace, live): (usize, Option<LiveNamespace>)| {
            let leaving = live?.bound & (0b111 << (user * 3)) & !shape.bindings(namespace);
            (leaving != 0).then_some(Write::Unbind(namespace, leaving))
        };
        self.namespaces.into_iter().enumerate().filter_map(unbind).collect()
    }

    pub fn apply(&mut self, write: Write) {
        let (Write::Unbind(index, _)
        | Write::Create(index, _)
        | Write::Resize { namespace: index, .. }
        | Write::Bind(index, _)
        | Write::Delete(index)) = write;
        let live = self.namespaces[index].get_or_insert_default();
        match write {
            Write::Unbind(_, bits) => live.bound &= !bits,
            Write::Bind(_, bits) => live.bound |= bits,
            Write::Create(_, size) | Write::Resize { to: size, .. } => (live.size, live.hot_fix) = (size, None),
            Write::Delete(_) => live.is_terminating = true,
        }
    }

    /// The cluster once the operations that lead to this shape have run.
    pub fn after(mut self, shape: &Shape) -> Self {
        for (index, (live, wanted)) in self.namespaces.iter_mut().zip(shape.namespaces).enumerate() {
            let hot_fix =
                live.zip(wanted).filter(|(live, wanted)| live.size == wanted.size).and_then(|it| it.0.hot_fix);
            *live = wanted.map(|it| LiveNamespace {
                size: it.size,
                hot_fix,
                bound: shape.bindings(index),
                is_terminating: false,
            });
        }
        self
    }

    /// The inventory, once the cluster has shown which writes landed.
    pub fn recover(&self, inventory: &mut Inventory) {
        for (key, live) in KEYS.iter().zip(self.namespaces) {
            match (inventory.get_mut(key).filter(|entry| entry.intent.is_some()), live) {
                (Some(_), None) => drop(inventory.remove(key)),
                (Some(entry), Some(live)) if !live.is_terminating => {
                    (entry.body, entry.intent) = (Some(live.size.into()), None)
                }
                _ => {}
            }
        }
    }
}

impl Write {
    /// Why it needs an approval.
    pub fn reason(self) -> Option<ApprovalCode> {
        match self {
            Self::Resize { overwrites: true, .. } => Some(ApprovalCode::OverwritesDrift),
            Self::Resize { from, to, .. } if to < from => Some(ApprovalCode::ShrinksQuota),
            Self::Delete(_) => Some(ApprovalCode::DeletesObject),
            _ => None,
        }
    }

    pub fn grows(self) -> bool {
        matches!(self, Self::Create(..)) || matches!(self, Self::Resize { from, to, .. } if to > from)
    }

    /// Who is unbound isn't shown, since nothing is judged by that.
    pub fn change(self) -> Option<Change> {
        let field = |path: &str, before: Value, after: Value| vec![Field { path: path.into(), before, after }];
        Some(match self {
            Self::Unbind(..) => return None,
            Self::Create(index, size) => {
                Change::new(Action::Create, &KEYS[index], field("/size", Value::Null, size.into()))
            }
            Self::Resize { namespace, from, to, overwrites } => Change {
                overwrites,
                ..Change::new(Action::Update, &KEYS[namespace], field("/size", from.into(), to.into()))
            },
            Self::Bind(index, bits) => {
                let subjects = (0..16).filter(|bit| bits & (1 << bit) != 0).collect();
                let key = ObjectKey { kind: Kind::RoleBinding, ..KEYS[index].clone() };
                Change::new(Action::Update, &key, field("/subjects", Value::Null, subjects))
            }
            Self::Delete(index) => Change::new(Action::Delete, &KEYS[index], Vec::new()),
        })
    }

    /// Whether a plan shows this write.
    pub fn is_shown_in(self, plan: &Plan) -> bool {
        let Some(change) = self.change() else { return true };
        plan.change_to(&change.key).is_some_and(|shown| match self {
            Self::Bind(..) => {
                let subjects = |change: &Change| change.fields[0].after.as_array().unwrap().clone();
                subjects(&change).iter().all(|subject| subjects(shown).contains(subject))
            }
            _ => {
                (shown.action, &shown.fields) == (change.action, &change.fields)
                    && (shown.overwrites || !change.overwrites)
            }
        })
    }
}

pub fn plan(shape: Option<Shape>, writes: &[Write]) -> Plan {
    let mut fingerprint = std::hash::DefaultHasher::new();
    let changes: Vec<_> = writes.iter().filter_map(|write| write.change()).collect();
    for change in &changes {
        let fields: Vec<_> = change.fields.iter().map(|field| (&field.before, &field.after)).collect();
        std::hash::Hash::hash(&(&change.key, change.overwrites, fields), &mut fingerprint);
    }
    for (index, namespace) in shape.iter().flat_map(|shape| shape.namespaces).enumerate() {
        let content = (namespace.map(|it| it.size), shape.map(|shape| (shape.is_protected, shape.bindings(index))));
        std::hash::Hash::hash(&content, &mut fingerprint);
    }
    let digest = std::hash::Hasher::finish(&fingerprint).to_string();
    let mut plan = Plan { digest, complete: true, changes, ..Plan::default() };
    let reason = |write: &Write| Some(ApprovalReason::new(write.reason()?, format!("{write:?}")));
    plan.add_reasons(writes.iter().filter_map(reason));
    plan
}
