//! Renders RoleBindings, and reads their subjects.

use std::collections::BTreeSet;

use domain::{
    ClusterNamespace, DEPLOYER, Identity, Kind, Member, MemberRole, NamespaceSpec, ObjectKey, Owner, Target,
    TenantSpec, items,
};
use k8s_openapi::api::core::v1::ServiceAccount;
use k8s_openapi::api::rbac::v1::{RoleBinding, RoleRef, Subject};
use serde_json::Value;

use super::Renderer;

const RBAC: &str = "rbac.authorization.k8s.io";

impl Renderer<'_> {
    /// Renders the ServiceAccount `deployer` with its binding, and a binding for each role that has members.
    pub(super) fn access(&self, spec: &NamespaceSpec, place: &ClusterNamespace) -> Vec<(ObjectKey, Value)> {
        let binding = |name: String, role: MemberRole, subjects: Vec<Subject>| {
            let role_ref = RoleRef { api_group: RBAC.into(), kind: "ClusterRole".into(), name: role.object_name() };
            let key = place.key_of(Kind::RoleBinding, name);
            self.object(key, |metadata| RoleBinding { metadata, role_ref, subjects: Some(subjects) })
        };
        let subject = |Identity { kind, name }| {
            let prefix = self.inputs.clusters[&place.cluster].prefixes.of(kind);
            Subject {
                api_group: Some(RBAC.into()),
                kind: kind.to_string(),
                name: format!("{prefix}{name}"),
                namespace: None,
            }
        };
        let deployer = Subject {
            api_group: None,
            kind: "ServiceAccount".into(),
            name: DEPLOYER.into(),
            namespace: Some(place.namespace.to_string()),
        };
        let account = |metadata| ServiceAccount { metadata, ..ServiceAccount::default() };
        let mut objects = vec![
            self.object(place.key_of(Kind::ServiceAccount, DEPLOYER), account),
            binding(format!("tenantry-{DEPLOYER}"), MemberRole::Admin, vec![deployer]),
        ];
        for role in MemberRole::ALL {
            let holders = self.spec.members.iter().chain(&spec.members).filter(|member| member.role == role);
            let holders: BTreeSet<_> = holders.map(Member::identity).collect();
            if !holders.is_empty() {
                objects.push(binding(role.object_name(), role, holders.into_iter().map(subject).collect()));
            }
        }
        objects
    }
}

/// Returns the target for `spec`, which must differ from `target`'s own only in its members and its ticket. Nothing is
/// looked up, so this can't fail, and only the bindings change.
pub fn with_members(target: &Target, owner: Owner, spec: TenantSpec) -> Target {
    let renderer = Renderer { owner, spec: &spec, inputs: &target.inputs };
    let mut objects = target.objects.clone();
    objects.retain(|key, _| key.kind != Kind::RoleBinding);
    for (namespace, grant) in spec.namespaces.iter().zip(&target.grants) {
        objects.extend(renderer.access(namespace, &grant.place));
    }
    let Target { inputs, grants, withheld, addons, .. } = target;
    let (inputs, grants, withheld, addons) = (inputs.clone(), grants.clone(), withheld.clone(), addons.clone());
    Target { spec, inputs, grants, objects, withheld, addons }
}

pub fn subjects(binding: &Value) -> &[Value] {
    items(&binding["subjects"])
}

/// Whether this is a binding that Tenantry keeps only because someone added subjects to it by hand.
pub fn is_vacant(written: &Value) -> bool {
    written["subjects"].as_array().is_some_and(Vec::is_empty)
}

/// The people and groups among a binding's subjects.
pub fn identities(binding: &Value) -> BTreeSet<Identity> {
    subjects(binding).iter().filter_map(|subject| serde_json::from_value(subject.clone()).ok()).collect()
}

/// The binding with only the subjects that `keep` accepts.
pub fn narrowed(binding: &Value, keep: impl Fn(&Value) -> bool) -> Value {
    let mut narrowed = binding.clone();
    narrowed["subjects"] = subjects(binding).iter().filter(|subject| keep(subject)).cloned().collect();
    narrowed
}
