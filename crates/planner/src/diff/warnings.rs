//! Builds the warnings of a plan.

use domain::{
    Action, Change, DriftType, Field, Identity, Kind, Metadata, QUOTA_NAME, TenantName, labels, pointer, written,
};
use serde_json::Value;

use crate::diff::observed::ObservedState;
use crate::diff::plan::{PlanMode, Planned};
use crate::render::access::{identities, subjects};
use crate::verify;

impl ObservedState {
    /// `live` must hold all that is in the namespaces concerned.
    pub fn warnings(&self, tenant: &TenantName, planned: &Planned) -> Vec<String> {
        let mut warnings = Vec::new();
        if matches!(planned.mode, PlanMode::Release) {
            return vec![
                "Everything stays in the cluster. Network rules that name this tenant stop matching it.".into(),
            ];
        }
        for drift in self.drift(tenant).iter().filter(|_| !matches!(planned.mode, PlanMode::Delete)) {
            let is_planned = planned.changes.iter().any(|change| change.key == drift.key);
            if drift.form == DriftType::Missing && self.live.contains_key(&drift.key) {
                warnings.push(format!(
                    "An object that isn't Tenantry's has taken the place of {}. Delete it, then repair.",
                    drift.key
                ));
            } else if !is_planned || matches!(planned.mode, PlanMode::Revoke(..)) {
                warnings
                    .push(format!("{} has drifted ({}), and this plan leaves that as it is.", drift.key, drift.form));
            }
        }
        let mut leavers = verify::leavers(written(&self.inventory), &planned.wanted);
        leavers.retain(|place, _| planned.wanted.contains_key(&place.key()));
        for (place, leavers) in &leavers {
            for (key, binding) in self.inside(place, Kind::RoleBinding).filter(|(key, _)| self.ours(key).is_none()) {
                let keeps = |Identity { kind, name }: &Identity| {
                    format!("The {kind} {name} keeps access through {key}, which isn't Tenantry's.")
                };
                warnings.extend(identities(binding).intersection(leavers).map(keeps));
            }
        }
        warnings.extend(planned.changes.iter().flat_map(|change| self.consequences(change, planned)));
        warnings
    }

    fn consequences(&self, change: &Change, planned: &Planned) -> Vec<String> {
        let (key, name) = (&change.key, &change.key.name);
        let moves = || change.fields.iter().any(|field| field.path == pointer("/metadata/labels", labels::POOL));
        match (key.kind, change.action, key.place()) {
            (Kind::Namespace, ..) if change.adopts => self.adoption(change, planned),
            (Kind::Namespace, Action::Update, _) if moves() && !change.overwrites => vec![format!(
                "Pods that run in {name} stay on their nodes, and count against the old pool until they are replaced. \
                 New pods go to the new pool; one that selects the old pool is refused."
            )],
            (Kind::Namespace, Action::Delete, _) if !change.volume_claims.is_empty() => vec![format!(
                "The volume claims of {name} go with it. Their data is lost \
                 unless the volume's reclaim policy is Retain."
            )],
            (Kind::ResourceQuota, Action::Create, Some(place)) => {
                let is_strong = |role: &Value| ["admin", "edit", "cluster-admin"].iter().any(|strong| role == strong);
                let strong = self
                    .inside(&place, Kind::RoleBinding)
                    .filter(|(_, binding)| is_strong(&binding["roleRef"]["name"]));
                strong
                    .map(|(key, _)| format!("Whoever {key} binds can remove the network fence. Delete that binding."))
                    .collect()
            }
            (Kind::Addon, Action::Delete, _) => vec![format!("What {key} holds is lost with it.")],
            (Kind::StorageClass, Action::Replace, _) => {
                vec![format!("Volumes that {key} has already made keep their old settings.")]
            }
            (
                Kind::Namespace
                | Kind::StorageClass
                | Kind::ResourceQuota
                | Kind::LimitRange
                | Kind::NetworkPolicy
                | Kind::ServiceAccount
                | Kind::RoleBinding
                | Kind::PersistentVolumeClaim
                | Kind::Ingress
                | Kind::Addon
                | Kind::AppProject,
                ..,
            ) => Vec::new(),
        }
    }

    fn adoption(&self, change: &Change, planned: &Planned) -> Vec<String> {
        let Some(place) = change.key.place() else { return Vec::new() };
        let mut warnings = Vec::new();
        for field in
            change.fields.iter().filter(|field| !field.before.is_null() && !field.path.contains("tenantry.dev"))
        {
            let (key, Field { path, before, after }) = (&change.key, field);
            warnings.push(format!(
                "{path} of {key} changes from {before} to {after}; check that nothing selects the old value."
            ));
        }
        let inside = Kind::ALL
            .into_iter()
            .filter(|kind| is_written_in_namespaces(*kind))
            .flat_map(|kind| self.inside(&place, kind));
        for (key, live) in self.live.get_key_value(&change.key).into_iter().chain(inside) {
            let owner = tool_owning(live).map(|tool| format!(" It belongs to {tool}.")).unwrap_or_default();
            let names: Vec<_> = subjects(live).iter().filter_map(|subject| subject["name"].as_str()).collect();
            let names = if names.is_empty() { String::new() } else { format!(" It binds {}.", names.join(", ")) };
            if !planned.wanted.contains_key(key) {
                warnings.push(format!("{key} stays beside Tenantry's objects.{names}{owner}"));
            } else if key.kind == Kind::ServiceAccount {
                warnings.push(format!("{key} is taken over, and whatever uses it gets the role admin.{owner}"));
            } else if !owner.is_empty() {
                warnings.push(format!("{key} is taken over.{owner} That may change it back, or delete it."));
            }
        }
        if planned.wanted.contains_key(&place.key_of(Kind::ResourceQuota, QUOTA_NAME)) {
            warnings.push(format!(
                "The fences of {} are enforced at once, which may stop what runs there.",
                place.namespace
            ));
        }
        warnings
    }
}

fn tool_owning(object: &Value) -> Option<String> {
    let helm = object.annotation("meta.helm.sh/release-name").map(|release| format!("the Helm release {release}"));
    let argo = object.annotation("argocd.argoproj.io/tracking-id").or(object.label("argocd.argoproj.io/instance"));
    let argo = argo.map(|id| format!("the Argo CD application {}", id.split(':').next().unwrap_or(id)));
    helm.or(argo).or(object.label("app.kubernetes.io/managed-by").map(Into::into))
}

/// Whether Tenantry writes objects of this kind inside a namespace, where an adoption may find others like them.
fn is_written_in_namespaces(kind: Kind) -> bool {
    match kind {
        Kind::ResourceQuota | Kind::LimitRange | Kind::NetworkPolicy | Kind::ServiceAccount | Kind::RoleBinding => true,
        Kind::Namespace
        | Kind::StorageClass
        | Kind::PersistentVolumeClaim
        | Kind::Ingress
        | Kind::Addon
        | Kind::AppProject => false,
    }
}
