use domain::{Member, NamespaceName, TenantSpec};
use planner::Revocation;
use serde::{Deserialize, Serialize};

/// Who has rights to a tenant in the API: the members who were delivered, and haven't been revoked since.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Rights {
    pub members: Vec<Member>,
    pub namespace_members: Vec<(NamespaceName, Member)>,
    /// Whoever first asked for the tenant can see it until a revocation removes them.
    pub requester_revoked: bool,
}

impl Rights {
    pub fn deliver(&mut self, spec: &TenantSpec) {
        self.members.clone_from(&spec.members);
        self.namespace_members.clear();
        for namespace in &spec.namespaces {
            let members = namespace.members.iter().map(|member| (namespace.name.clone(), member.clone()));
            self.namespace_members.extend(members);
        }
    }

    pub fn revoke(&mut self, revocation: &Revocation, requester: &str) {
        revocation.subtract_from(None, &mut self.members);
        self.namespace_members.retain(|(list, member)| !revocation.removes(Some(list), member.kind, &member.name));
        self.requester_revoked |= revocation.removes_user(requester);
    }

    pub fn all_members(&self) -> impl Iterator<Item = &Member> {
        self.members.iter().chain(self.namespace_members.iter().map(|(_, member)| member))
    }
}
