//! Requests that only take access away.

use std::collections::BTreeSet;

use domain::*;

/// Who loses access, and where.
#[derive(Debug, Default)]
pub struct Revocation {
    everywhere: BTreeSet<Identity>,
    /// From the tenant's own list, or from that of the namespace with this name.
    from_list: BTreeSet<(Option<NamespaceName>, Identity)>,
}

impl Revocation {
    pub fn of(who: Identity) -> Self {
        Self { everywhere: [who].into(), ..Self::default() }
    }

    /// The revocation that makes `after` of `before`, if dropping members is all that changed.
    pub fn between(before: &TenantSpec, after: &TenantSpec) -> Option<Self> {
        let (had, has) = (memberships(before), memberships(after));
        if !has.is_subset(&had) || has == had || without_members(before) != without_members(after) {
            return None;
        }
        let from_list: BTreeSet<_> =
            had.difference(&has).map(|(_, list, member)| (list.clone(), member.identity())).collect();
        let is_gone = |who: &Identity| !after.all_members().any(|member| member.identity() == *who);
        Some(Self { everywhere: from_list.iter().map(|(_, who)| who.clone()).filter(is_gone).collect(), from_list })
    }

    pub fn applied_to(&self, spec: &TenantSpec) -> TenantSpec {
        let mut spec = spec.clone();
        let lists = spec.namespaces.iter_mut().map(|namespace| (Some(namespace.name.clone()), &mut namespace.members));
        for (list, members) in lists.chain([(None, &mut spec.members)]) {
            let loses = |who: Identity| self.everywhere.contains(&who) || self.from_list.contains(&(list.clone(), who));
            members.retain(|member| !loses(member.identity()));
        }
        spec
    }
}

fn memberships(spec: &TenantSpec) -> BTreeSet<(Option<&ClusterName>, Option<NamespaceName>, &Member)> {
    let within = spec.namespaces.iter().flat_map(|namespace| {
        namespace.members.iter().map(|member| (namespace.cluster.as_ref(), Some(namespace.name.clone()), member))
    });
    spec.members.iter().map(|member| (None, None, member)).chain(within).collect()
}

/// The ticket is left out too: a removal often comes with one of its own.
fn without_members(spec: &TenantSpec) -> TenantSpec {
    let bare = |namespace: &NamespaceSpec| NamespaceSpec { members: Vec::new(), ..namespace.clone() };
    TenantSpec {
        ticket: None,
        members: Vec::new(),
        namespaces: spec.namespaces.iter().map(bare).collect(),
        ..spec.clone()
    }
}
