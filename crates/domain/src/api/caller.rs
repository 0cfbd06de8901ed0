//! The authenticated caller, and what their roles allow.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use strum::{Display, EnumString};
use utoipa::ToSchema;

use crate::{Code, Member, MemberKind, MemberRole, Problem};

/// The name under which Tenantry acts by itself.
pub const TENANTRY: &str = "tenantry";

#[derive(Clone, Copy, Debug, Display, EnumString, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Role {
    Requester,
    Approver,
    Auditor,
    Integration,
    PlatformAdmin,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Caller {
    pub subject: String,
    pub groups: Vec<String>,
    pub roles: BTreeSet<Role>,
    /// The integration that acts for `subject`.
    pub via: Option<String>,
}

/// The tenants that a query may return. Only a [`Caller`] can create one.
#[derive(Clone, Copy, Debug)]
pub struct Scope<'a>(Option<&'a Caller>);

impl<'a> Scope<'a> {
    /// The caller to whose own tenants the query is limited, if it is.
    pub fn limited_to(self) -> Option<&'a Caller> {
        self.0
    }
}

impl Caller {
    pub fn tenantry() -> Self {
        Self { subject: TENANTRY.into(), groups: Vec::new(), roles: [Role::PlatformAdmin].into(), via: None }
    }

    pub fn is_admin(&self) -> bool {
        self.roles.contains(&Role::PlatformAdmin)
    }

    /// A `platform-admin` has every role.
    pub fn has(&self, role: Role) -> bool {
        self.is_admin() || self.roles.contains(&role)
    }

    pub fn require(&self, role: Role) -> Result<(), Problem> {
        if self.has(role) { Ok(()) } else { Err(Problem::new(Code::Forbidden, format!("This needs the role {role}."))) }
    }

    pub fn sees_everything(&self) -> bool {
        self.has(Role::Approver) || self.has(Role::Auditor)
    }

    pub fn scope(&self) -> Scope<'_> {
        Scope((!self.sees_everything()).then_some(self))
    }

    /// Whether the caller is this user, or in this group.
    pub fn is(&self, kind: MemberKind, name: &str) -> bool {
        match kind {
            MemberKind::User => self.subject == name,
            MemberKind::Group => self.groups.iter().any(|group| group == name),
        }
    }

    /// Whether the caller may change a tenant that has these members.
    pub fn administers(&self, members: &[Member]) -> bool {
        let is_admin_member = |member: &Member| member.role == MemberRole::Admin && self.is(member.kind, &member.name);
        self.is_admin() || (self.has(Role::Requester) && members.iter().any(is_admin_member))
    }
}
