//! A tenant's spec in miniature, with its own simple arithmetic that shares no code with the lifecycle's.

use std::sync::LazyLock;

use domain::{Identity, Member, MemberKind, MemberRole, NamespaceSpec, TenantSpec};
use serde_json::json;

pub const USERS: [&str; 3] = ["lead", "pat", "sam"];
pub const NAMESPACES: [&str; 3] = ["a", "b", "c"];
/// A namespace's quota is one of this many sizes.
pub const SIZES: u8 = 4;

/// Each user's role.
pub type Roles = [Option<MemberRole>; USERS.len()];

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Namespace {
    pub size: u8,
    pub members: Roles,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Shape {
    pub is_protected: bool,
    pub members: Roles,
    pub namespaces: [Option<Namespace>; NAMESPACES.len()],
}

/// The smallest thing that a request can ask for. A member is in a namespace's list, or else in the tenant's.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Atom {
    Protection(bool),
    Member { list: Option<usize>, user: usize, role: Option<MemberRole> },
    Size { namespace: usize, size: u8 },
    Namespace { namespace: usize, content: Option<Namespace> },
}

static TENANT: LazyLock<TenantSpec> = LazyLock::new(|| {
    serde_json::from_value(json!({"name": "shop", "costCenter": "cc", "members": [], "namespaces": []})).unwrap()
});

/// Each namespace in each size.
static NAMESPACE_SPECS: LazyLock<[Vec<NamespaceSpec>; NAMESPACES.len()]> = LazyLock::new(|| {
    let spec = |name, size| serde_json::from_value(json!({"name": name, "env": "dev", "quota": {"pods": size + 1}}));
    NAMESPACES.map(|name| (0..SIZES).map(|size| spec(name, size).unwrap()).collect())
});

pub fn namespace_spec(namespace: usize, size: u8) -> &'static NamespaceSpec {
    &NAMESPACE_SPECS[namespace][usize::from(size)]
}

pub fn identity(user: usize) -> Identity {
    Identity { kind: MemberKind::User, name: USERS[user].parse().unwrap() }
}

pub fn member(user: usize, role: MemberRole) -> Member {
    Member { kind: MemberKind::User, name: USERS[user].parse().unwrap(), role }
}

fn members(roles: Roles) -> Vec<Member> {
    (0..USERS.len()).filter_map(|user| Some(member(user, roles[user]?))).collect()
}

fn roles(members: &[Member]) -> Roles {
    USERS.map(|user| members.iter().find(|member| *member.name == *user).map(|member| member.role))
}

impl Shape {
    pub fn of(spec: &TenantSpec) -> Self {
        let namespace = |index: usize| {
            let found = spec.namespaces.iter().find(|namespace| *namespace.name == *NAMESPACES[index])?;
            let size = (0..SIZES).find(|size| namespace_spec(index, *size).quota == found.quota).unwrap();
            Some(Namespace { size, members: roles(&found.members) })
        };
        Self {
            is_protected: spec.is_protected(),
            members: roles(&spec.members),
            namespaces: std::array::from_fn(namespace),
        }
    }

    pub fn spec(&self) -> TenantSpec {
        let namespace = |(index, content): (usize, &Option<Namespace>)| {
            content.map(|it| NamespaceSpec { members: members(it.members), ..namespace_spec(index, it.size).clone() })
        };
        TenantSpec {
            deletion_protection: Some(self.is_protected),
            members: members(self.members),
            namespaces: self.namespaces.iter().enumerate().filter_map(namespace).collect(),
            ..TENANT.clone()
        }
    }

    /// Who is to be bound in a namespace, with a bit for each user and role.
    pub fn bindings(&self, namespace: usize) -> u16 {
        let Some(content) = self.namespaces[namespace] else { return 0 };
        let bit = |(user, role): (usize, Option<MemberRole>)| role.map_or(0, |role| 1 << (user * 3 + role as usize));
        [self.members, content.members]
            .into_iter()
            .flat_map(|roles| roles.into_iter().enumerate())
            .map(bit)
            .fold(0, |a, b| a | b)
    }

    /// There is none if the atom is about a namespace that this shape lacks.
    pub fn with(mut self, atom: Atom) -> Option<Self> {
        match atom {
            Atom::Protection(is_protected) => self.is_protected = is_protected,
            Atom::Member { list: None, user, role } => self.members[user] = role,
            Atom::Member { list: Some(namespace), role: None, .. } if self.namespaces[namespace].is_none() => {}
            Atom::Member { list: Some(namespace), user, role } => {
                self.namespaces[namespace].as_mut()?.members[user] = role
            }
            Atom::Size { namespace, size } => self.namespaces[namespace].as_mut()?.size = size,
            Atom::Namespace { namespace, content } => self.namespaces[namespace] = content,
        }
        Some(self)
    }

    pub fn without(mut self, user: usize) -> Self {
        self.members[user] = None;
        self.namespaces.iter_mut().flatten().for_each(|namespace| namespace.members[user] = None);
        self
    }

    pub fn atoms_to(&self, after: &Self) -> Vec<Atom> {
        let changed_members = |list, before: Roles, after: Roles| {
            let changed = (0..USERS.len()).filter(move |user| before[*user] != after[*user]);
            changed.map(move |user| Atom::Member { list, user, role: after[user] })
        };
        let mut atoms = Vec::from_iter(changed_members(None, self.members, after.members));
        atoms.extend((self.is_protected != after.is_protected).then_some(Atom::Protection(after.is_protected)));
        for (namespace, pair) in self.namespaces.into_iter().zip(after.namespaces).enumerate() {
            match pair {
                (Some(old), Some(new)) => {
                    atoms.extend((old.size != new.size).then_some(Atom::Size { namespace, size: new.size }));
                    atoms.extend(changed_members(Some(namespace), old.members, new.members));
                }
                (None, None) => {}
                (_, content) => atoms.push(Atom::Namespace { namespace, content }),
            }
        }
        atoms
    }
}

impl Atom {
    /// What is left of it once a user is revoked.
    pub fn without(mut self, revoked: usize) -> Option<Self> {
        match &mut self {
            Self::Member { user, role: Some(_), .. } if *user == revoked => return None,
            Self::Namespace { content: Some(content), .. } => content.members[revoked] = None,
            _ => {}
        }
        Some(self)
    }

    pub fn overlaps(self, other: Self) -> bool {
        let namespace_of = |atom| match atom {
            Self::Protection(_) => None,
            Self::Member { list, .. } => list,
            Self::Size { namespace, .. } | Self::Namespace { namespace, .. } => Some(namespace),
        };
        let is_same_part = match (self, other) {
            (Self::Member { user, .. }, Self::Member { user: other, .. }) => user == other,
            (Self::Namespace { .. }, _) | (_, Self::Namespace { .. }) => true,
            _ => std::mem::discriminant(&self) == std::mem::discriminant(&other),
        };
        is_same_part && namespace_of(self) == namespace_of(other)
    }
}
