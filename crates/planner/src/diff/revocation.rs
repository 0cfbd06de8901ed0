//! Requests that only take access away.

use std::collections::{BTreeMap, BTreeSet};

use domain::{
    ClusterName, ClusterNamespace, Identity, Kind, Member, MemberKind, MemberName, NamespaceName, NamespaceSpec,
    ObjectKey, Target, TenantSpec,
};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::render::access::{identities, subjects};

/// Who loses access, and where.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Revocation {
    everywhere: BTreeSet<Identity>,
    /// The members removed from the tenant's own list, or from that of the namespace with this name.
    from_list: BTreeSet<(Option<NamespaceName>, Identity)>,
}

impl Revocation {
    pub fn of(who: Identity) -> Self {
        Self { everywhere: [who].into(), ..Self::default() }
    }

    /// Returns the revocation that turns `before` into `after`, if dropping members is all that changed.
    pub fn between(before: &TenantSpec, after: &TenantSpec) -> Option<Self> {
        let (had, has) = (memberships(before), memberships(after));
        if !has.is_subset(&had) || has == had || without_members(before) != without_members(after) {
            return None;
        }
        // A revocation goes by a namespace's name, so it can't tell apart two of one name in different clusters.
        let revocation = Self::of_dropped(before, after);
        (memberships(&revocation.applied_to(before)) == has).then_some(revocation)
    }

    /// The revocation of the members that `before` lists and `after` doesn't.
    pub fn of_dropped(before: &TenantSpec, after: &TenantSpec) -> Self {
        let (had, has) = (memberships(before), memberships(after));
        let from_list: BTreeSet<_> =
            had.difference(&has).map(|(_, list, member)| (list.clone(), member.identity())).collect();
        let is_gone = |who: &Identity| !after.all_members().any(|member| member.identity() == *who);
        Self { everywhere: from_list.iter().map(|(_, who)| who.clone()).filter(is_gone).collect(), from_list }
    }

    /// Everyone whom it names.
    pub fn identities(&self) -> impl Iterator<Item = &Identity> {
        self.everywhere.iter().chain(self.from_list.iter().map(|(_, who)| who))
    }

    /// Whether it leaves this user with no place in the tenant.
    pub fn removes_user(&self, name: &str) -> bool {
        self.everywhere.iter().any(|who| who.kind == MemberKind::User && *who.name == *name)
    }

    /// Whether it takes someone off the tenant's own list, or off that of the namespace with this name.
    pub fn removes(&self, list: Option<&NamespaceName>, kind: MemberKind, name: &MemberName) -> bool {
        let is_named = |who: &Identity| who.kind == kind && who.name == *name;
        self.everywhere.iter().any(is_named)
            || self.from_list.iter().any(|(of, who)| of.as_ref() == list && is_named(who))
    }

    pub fn subtract_from(&self, list: Option<&NamespaceName>, members: &mut Vec<Member>) {
        members.retain(|member| !self.removes(list, member.kind, &member.name));
    }

    pub fn applied_to(&self, spec: &TenantSpec) -> TenantSpec {
        let mut spec = spec.clone();
        self.subtract_from(None, &mut spec.members);
        for namespace in &mut spec.namespaces {
            self.subtract_from(Some(&namespace.name), &mut namespace.members);
        }
        spec
    }

    /// Those who lose a role in this namespace.
    fn named_in(&self, namespace: &NamespaceName) -> impl Iterator<Item = &Identity> {
        let listed = self.from_list.iter().filter(move |(list, _)| list.as_ref().is_none_or(|list| list == namespace));
        self.everywhere.iter().chain(listed.map(|(_, who)| who))
    }

    /// Whether it takes a subject off a binding. `target` is the tenant with this revocation applied.
    pub(crate) fn unbinds(&self, target: &Target, binding: &ObjectKey, subject: &Value) -> bool {
        let (Some(namespace), Ok(bound)) = (&binding.namespace, Identity::deserialize(subject)) else { return false };
        let is_bound = |who: &Identity| match target.inputs.clusters.get(&binding.cluster) {
            Some(cluster) => cluster.prefixes.subject(who).as_ref() == Some(&bound),
            // The tenant is on its way into or out of this cluster, so the target doesn't have its prefixes.
            None => who.kind == bound.kind && bound.name.ends_with(&*who.name),
        };
        let stays = target.objects.get(binding).is_some_and(|wanted| subjects(wanted).contains(subject));
        self.named_in(namespace).any(is_bound) && !stays
    }

    /// For each of these namespaces, the subjects that no binding there may name afterwards.
    pub fn leavers(
        &self,
        target: &Target,
        namespaces: BTreeSet<ClusterNamespace>,
    ) -> BTreeMap<ClusterNamespace, BTreeSet<Identity>> {
        let of_namespace = |place: ClusterNamespace| {
            let bindings = target.objects.iter().filter(|(key, _)| key.kind == Kind::RoleBinding && key.is_in(&place));
            let staying: BTreeSet<_> = bindings.flat_map(|(_, binding)| identities(binding)).collect();
            let cluster = target.inputs.clusters.get(&place.cluster);
            let prefixes = cluster.map(|cluster| cluster.prefixes.clone()).unwrap_or_default();
            let named = self.named_in(&place.namespace).filter_map(|who| prefixes.subject(who));
            let leavers: BTreeSet<_> = named.filter(|who| !staying.contains(who)).collect();
            (!leavers.is_empty()).then_some((place, leavers))
        };
        namespaces.into_iter().filter_map(of_namespace).collect()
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
