//! The edits that lead from one spec to another.

use std::collections::BTreeSet;

use domain::{Member, NamespaceSpec, TenantSpec};
use serde_json::{Map, Value, json};

use super::edit::{Edit, NamespaceKey};

/// The lists whose entries have edits of their own.
const KEYED_LISTS: [&str; 2] = ["members", "namespaces"];

impl Edit {
    /// The edits that make `after` of `before`, apart from the order of members and namespaces.
    pub fn between(before: &TenantSpec, after: &TenantSpec) -> Vec<Self> {
        let own_fields =
            |spec: &TenantSpec| json!(TenantSpec { members: Vec::new(), namespaces: Vec::new(), ..spec.clone() });
        let mut edits = Vec::new();
        changed_fields(None, &mut Vec::new(), &own_fields(before), &own_fields(after), &mut edits);
        changed_members(None, &before.members, &after.members, &mut edits);
        let is_gone = |old: &&NamespaceSpec| {
            let key = NamespaceKey::of(old);
            !after.namespaces.iter().any(|new| key.names(new))
        };
        let mut gone: Vec<_> = before.namespaces.iter().filter(is_gone).collect();
        for new in &after.namespaces {
            let key = NamespaceKey::of(new);
            let old = before.namespaces.iter().find(|old| key.names(old)).or_else(|| {
                let moved = gone.remove(gone.iter().position(|old| old.name == new.name)?);
                edits.push(Self::MoveNamespace { from: NamespaceKey::of(moved), to: key.clone() });
                Some(moved)
            });
            match old {
                None => edits.push(Self::AddNamespace(Box::new(new.clone()))),
                Some(old) if old == new => {}
                Some(old) => {
                    changed_fields(Some(&key), &mut Vec::new(), &json!(old), &json!(new), &mut edits);
                    changed_members(Some(&key), &old.members, &new.members, &mut edits);
                }
            }
        }
        edits.extend(gone.into_iter().map(|old| Self::RemoveNamespace(NamespaceKey::of(old))));
        edits
    }

    /// The edits that make `after` of any of these specs, for when it isn't settled which of them the tenant will have.
    pub fn from_any<'a>(befores: impl IntoIterator<Item = &'a TenantSpec>, after: &TenantSpec) -> Vec<Self> {
        let mut edits = Vec::new();
        for edit in befores.into_iter().flat_map(|before| Self::between(before, after)) {
            if !edits.contains(&edit) {
                edits.push(edit);
            }
        }
        edits
    }

    /// The edits of a merge patch that made `after` of `before`, at the namespace with this index or else at the tenant.
    /// A field that the patch names counts even where it had that value already: the operation that gave it the value
    /// may yet be cancelled. For the same reason, a list of members removes whoever else is in an `earlier` spec.
    pub fn of_patch(
        earlier: &[&TenantSpec],
        before: &TenantSpec,
        after: &TenantSpec,
        namespace: Option<usize>,
        patch: &Value,
    ) -> Vec<Self> {
        let namespace = namespace.and_then(|index| after.namespaces.get(index));
        let patched = namespace.map_or_else(|| json!(after), |namespace| json!(namespace));
        let (mut edits, mut paths) = (Self::between(before, after), Vec::new());
        named_paths(&mut Vec::new(), patch, &mut paths);
        for path in paths.into_iter().filter(|path| !KEYED_LISTS.contains(&&*path[0]) && path[0] != "name") {
            let value = path.iter().fold(&patched, |inner, key| &inner[key]).clone();
            let named = Self::SetField { namespace: namespace.map(NamespaceKey::of), path, value };
            if !edits.iter().any(|edit| edit.overlaps(&named) || *edit == named) {
                edits.push(named);
            }
        }
        if patch.get("members").is_some() {
            let list = namespace.map(NamespaceKey::of);
            let mut removals = Self::from_any(earlier.iter().copied(), after);
            removals.retain(|edit| {
                matches!(edit, Self::RemoveMember { namespace, .. } if *namespace == list) && !edits.contains(edit)
            });
            edits.append(&mut removals);
        }
        edits
    }
}

fn named_paths(path: &mut Vec<String>, patch: &Value, found: &mut Vec<Vec<String>>) {
    for (key, inner) in patch.as_object().into_iter().flatten() {
        path.push(key.clone());
        if inner.is_object() {
            named_paths(path, inner, found);
        } else {
            found.push(path.clone());
        }
        path.pop();
    }
}

fn changed_fields(
    namespace: Option<&NamespaceKey>,
    path: &mut Vec<String>,
    before: &Value,
    after: &Value,
    edits: &mut Vec<Edit>,
) {
    let keys: BTreeSet<_> = [before, after].into_iter().filter_map(Value::as_object).flat_map(Map::keys).collect();
    if after.is_object() && !keys.is_empty() {
        for key in keys {
            if !(path.is_empty() && KEYED_LISTS.contains(&key.as_str())) {
                path.push(key.clone());
                changed_fields(namespace, path, &before[key], &after[key], edits);
                path.pop();
            }
        }
    } else if before != after {
        edits.push(Edit::SetField { namespace: namespace.cloned(), path: path.clone(), value: after.clone() });
    }
}

fn changed_members(namespace: Option<&NamespaceKey>, before: &[Member], after: &[Member], edits: &mut Vec<Edit>) {
    let staying: BTreeSet<_> = after.iter().map(Member::identity).collect();
    for identity in before.iter().map(Member::identity).filter(|identity| !staying.contains(identity)) {
        edits.push(Edit::RemoveMember { namespace: namespace.cloned(), identity });
    }
    for member in after.iter().filter(|member| !before.contains(member)) {
        edits.push(Edit::SetMember { namespace: namespace.cloned(), member: member.clone() });
    }
}
