//! One change to a spec, keyed by its field, namespace or member, so that it can be applied to another spec.

use std::collections::BTreeMap;

use domain::{ClusterName, Identity, Member, NamespaceName, NamespaceSpec, TenantSpec};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

/// A namespace as a spec writes it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct NamespaceKey {
    pub name: NamespaceName,
    pub cluster: Option<ClusterName>,
}

impl NamespaceKey {
    pub fn of(namespace: &NamespaceSpec) -> Self {
        Self { name: namespace.name.clone(), cluster: namespace.cluster.clone() }
    }

    pub(crate) fn names(&self, namespace: &NamespaceSpec) -> bool {
        self.name == namespace.name && self.cluster == namespace.cluster
    }
}

/// Where `namespace` is absent, the edit is to the tenant's own fields or members.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Edit {
    /// A null removes the field. A list is one field.
    SetField {
        namespace: Option<NamespaceKey>,
        path: Vec<String>,
        value: Value,
    },
    SetMember {
        namespace: Option<NamespaceKey>,
        member: Member,
    },
    RemoveMember {
        namespace: Option<NamespaceKey>,
        identity: Identity,
    },
    AddNamespace(Box<NamespaceSpec>),
    /// A change of a namespace's `cluster`, which is part of its key. Other edits know it by its new key.
    MoveNamespace {
        from: NamespaceKey,
        to: NamespaceKey,
    },
    RemoveNamespace(NamespaceKey),
}

/// The paths and values to set, in the tenant and in each namespace.
type Fields<'a> = BTreeMap<Option<&'a NamespaceKey>, Vec<(&'a [String], &'a Value)>>;

impl Edit {
    /// Applying edits twice is the same as applying them once. The error says why they don't fit this spec.
    pub fn apply_all(edits: &[Self], spec: &mut TenantSpec) -> Result<(), String> {
        let (of_namespaces, others): (Vec<_>, Vec<_>) = edits.iter().partition(|edit| edit.is_of_whole_namespace());
        let mut fields = Fields::new();
        for edit in of_namespaces.into_iter().chain(others) {
            edit.apply(spec, &mut fields)?;
        }
        fields.into_iter().try_for_each(|(key, fields)| match key {
            Some(key) => set_fields(namespace(spec, key)?, &fields),
            None => set_fields(spec, &fields),
        })
    }

    /// Fields are only collected, since some are valid only together, such as the `classes` and `hosts` of `ingress`.
    fn apply<'a>(&'a self, spec: &mut TenantSpec, fields: &mut Fields<'a>) -> Result<(), String> {
        match self {
            Self::SetField { namespace, path, value } => {
                fields.entry(namespace.as_ref()).or_default().push((path, value))
            }
            Self::SetMember { namespace, member } => {
                let members = members(spec, namespace.as_ref())?;
                match members.iter_mut().find(|other| other.kind == member.kind && other.name == member.name) {
                    Some(listed) => listed.role = member.role,
                    None => members.push(member.clone()),
                }
            }
            Self::RemoveMember { namespace, identity } => {
                if let Ok(members) = members(spec, namespace.as_ref()) {
                    members.retain(|member| member.kind != identity.kind || member.name != identity.name);
                }
            }
            Self::AddNamespace(added) => match namespace(spec, &NamespaceKey::of(added)) {
                Ok(existing) => existing.clone_from(added),
                Err(_) => spec.namespaces.push((**added).clone()),
            },
            Self::MoveNamespace { from, to } => match namespace(spec, from) {
                Ok(moved) => moved.cluster.clone_from(&to.cluster),
                Err(_) => _ = namespace(spec, to)?,
            },
            Self::RemoveNamespace(key) => spec.namespaces.retain(|namespace| !key.names(namespace)),
        }
        Ok(())
    }

    /// Whether both change the same field, member or namespace. `ticket` only says why a change is made, so two
    /// requests that each name their ticket don't overlap in that.
    pub fn overlaps(&self, other: &Self) -> bool {
        if self.namespace() != other.namespace() {
            return false;
        }
        match (self, other) {
            _ if self.is_of_whole_namespace() || other.is_of_whole_namespace() => true,
            (Self::SetField { path, .. }, Self::SetField { path: other, .. }) => {
                (path.starts_with(other) || other.starts_with(path)) && !self.is_ticket()
            }
            _ => self.identity().is_some() && self.identity() == other.identity(),
        }
    }

    pub(crate) fn is_ticket(&self) -> bool {
        matches!(self, Self::SetField { namespace: None, path, .. } if path == &["ticket"])
    }

    fn is_of_whole_namespace(&self) -> bool {
        matches!(self, Self::AddNamespace(_) | Self::MoveNamespace { .. } | Self::RemoveNamespace(_))
    }

    fn namespace(&self) -> Option<(&NamespaceName, Option<&ClusterName>)> {
        let key = match self {
            Self::AddNamespace(added) => return Some((&added.name, added.cluster.as_ref())),
            Self::MoveNamespace { from: key, .. } | Self::RemoveNamespace(key) => key,
            Self::SetField { namespace, .. }
            | Self::SetMember { namespace, .. }
            | Self::RemoveMember { namespace, .. } => namespace.as_ref()?,
        };
        Some((&key.name, key.cluster.as_ref()))
    }

    fn identity(&self) -> Option<Identity> {
        match self {
            Self::SetMember { member, .. } => Some(member.identity()),
            Self::RemoveMember { identity, .. } => Some(identity.clone()),
            Self::SetField { .. } | Self::AddNamespace(_) | Self::MoveNamespace { .. } | Self::RemoveNamespace(_) => {
                None
            }
        }
    }
}

fn namespace<'a>(spec: &'a mut TenantSpec, key: &NamespaceKey) -> Result<&'a mut NamespaceSpec, String> {
    let found = spec.namespaces.iter_mut().find(|namespace| key.names(namespace));
    found.ok_or_else(|| format!("The tenant has no namespace `{}`.", key.name))
}

fn members<'a>(spec: &'a mut TenantSpec, list: Option<&NamespaceKey>) -> Result<&'a mut Vec<Member>, String> {
    match list {
        Some(key) => Ok(&mut namespace(spec, key)?.members),
        None => Ok(&mut spec.members),
    }
}

fn set_fields<T: Serialize + DeserializeOwned>(part: &mut T, fields: &[(&[String], &Value)]) -> Result<(), String> {
    let mut document = json!(part);
    for (path, value) in fields {
        if path.iter().fold(&document, |inner, key| &inner[key]) != *value {
            let patch = path.iter().rev().fold((*value).clone(), |inner, key| json!({key: inner}));
            json_patch::merge(&mut document, &patch);
        }
    }
    *part = serde_json::from_value(document).map_err(|error| format!("Its fields can't be set: {error}."))?;
    Ok(())
}
