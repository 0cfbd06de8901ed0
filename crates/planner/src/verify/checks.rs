//! Checks the objects that were read back from the cluster.

use std::collections::{BTreeMap, BTreeSet};

use domain::{Check, ClusterNamespace, Identity, Kind, Metadata, ObjectKey, Objects, Resources, items};
use serde_json::Value;

use crate::diff::compare::departures;
use crate::diff::observed::ObservedState;
use crate::render::access::identities;

/// Returns the key of a namespace's `default` ServiceAccount. Kubernetes creates it a moment after the namespace, and
/// refuses every pod until then.
pub fn default_account(namespace: &ObjectKey) -> Option<ObjectKey> {
    Some(namespace.place().filter(|_| namespace.kind == Kind::Namespace)?.key_of(Kind::ServiceAccount, "default"))
}

#[derive(Debug, PartialEq)]
pub enum Verdict {
    Passed,
    /// A controller in the cluster still has to act.
    Pending(String),
    Failed(String),
}

pub fn verdict(observed: &ObservedState, key: &ObjectKey) -> Verdict {
    let Some(written) = observed.written(key) else {
        return if observed.live.contains_key(key) {
            Verdict::Passed
        } else {
            Verdict::Pending(format!("{key} to be made"))
        };
    };
    let Some(live) = observed.ours(key) else { return Verdict::Failed(format!("{key} is missing")) };
    let paths: Vec<_> = departures(key.kind, written, live).into_iter().map(|field| field.path).collect();
    if !paths.is_empty() {
        return Verdict::Failed(format!("{key} differs from the plan at {}", paths.join(", ")));
    }
    match key.kind {
        Kind::Namespace if live["status"]["phase"] != "Active" => Verdict::Failed(format!("{key} isn't active")),
        Kind::ResourceQuota if !is_enforced(live) => Verdict::Pending(format!("the quota controller to take up {key}")),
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
        | Kind::AppProject => Verdict::Passed,
    }
}

/// A quota is enforced from its status, which the controller copies from the spec.
fn is_enforced(quota: &Value) -> bool {
    let amounts = |list: &Value| serde_json::from_value::<Resources>(list.clone()).ok();
    let keys = |list: &Value| list.as_object().map(|all| all.keys().cloned().collect::<Vec<_>>());
    let (hard, status) = (&quota["spec"]["hard"], &quota["status"]);
    amounts(hard) == amounts(&status["hard"])
        && keys(hard) == keys(&status["hard"])
        && keys(hard) == keys(&status["used"])
}

/// Returns one check for each kind among `keys`.
pub fn checks(observed: &ObservedState, keys: &BTreeSet<ObjectKey>) -> Vec<Check> {
    let check = |kind: Kind| {
        let (name, state) = match kind {
            Kind::Namespace => ("namespace-active", "active"),
            Kind::StorageClass => ("storage-classes-as-planned", "as planned"),
            Kind::ResourceQuota => ("quota-enforced", "enforced"),
            Kind::LimitRange => ("limits-as-planned", "as planned"),
            Kind::NetworkPolicy => ("network-policies-as-planned", "as planned"),
            Kind::ServiceAccount => ("service-accounts-present", "present"),
            Kind::RoleBinding => ("bindings-as-planned", "as planned"),
            Kind::PersistentVolumeClaim | Kind::Ingress | Kind::Addon | Kind::AppProject => return None,
        };
        let verdicts: Vec<_> = keys.iter().filter(|key| key.kind == kind).map(|key| verdict(observed, key)).collect();
        let summary = format!("{} of {} {state}", verdicts.len(), verdicts.len());
        (!verdicts.is_empty()).then(|| check(name, verdicts, summary))
    };
    Kind::ALL.into_iter().filter_map(check).collect()
}

/// Returns, for each namespace, the people and groups that `before` binds there and `after` doesn't.
pub fn leavers<'a>(
    before: impl Iterator<Item = (&'a ObjectKey, &'a Value)>,
    after: &Objects,
) -> BTreeMap<ClusterNamespace, BTreeSet<Identity>> {
    let bound = |(key, binding): (&ObjectKey, &Value)| {
        let place = key.place();
        identities(binding).into_iter().filter_map(move |who| Some((place.clone()?, who)))
    };
    let staying: BTreeSet<_> = after.iter().flat_map(bound).collect();
    let mut leavers = BTreeMap::<_, BTreeSet<_>>::new();
    for (place, who) in before.flat_map(bound).filter(|pair| !staying.contains(pair)) {
        leavers.entry(place).or_default().insert(who);
    }
    leavers
}

/// Whether no binding in those namespaces names them any more, whoever owns it. `live` must hold all those bindings.
pub fn revoked(observed: &ObservedState, leavers: &BTreeMap<ClusterNamespace, BTreeSet<Identity>>) -> Check {
    let mut verdicts = Vec::new();
    for (place, leavers) in leavers {
        for (key, binding) in observed.inside(place, Kind::RoleBinding) {
            verdicts.extend(identities(binding).intersection(leavers).map(|Identity { kind, name }| {
                Verdict::Failed(format!(
                    "{key} still binds the {kind} {name}, and Tenantry didn't write that; remove it, then retry"
                ))
            }));
        }
    }
    check("access-revoked", verdicts, format!("{0} of {0} namespaces clear", leavers.len()))
}

fn check(name: &str, verdicts: Vec<Verdict>, summary: String) -> Check {
    let fault = |verdict| match verdict {
        Verdict::Passed => None,
        Verdict::Pending(what) => Some(format!("waiting for {what}")),
        Verdict::Failed(what) => Some(what),
    };
    let faults: Vec<_> = verdicts.into_iter().filter_map(fault).collect();
    Check {
        name: name.into(),
        passed: faults.is_empty(),
        detail: if faults.is_empty() { summary } else { faults.join("; ") },
    }
}

/// Describes what keeps a terminating namespace from being removed.
pub fn termination_blockers(namespace: &Value) -> String {
    let conditions = items(&namespace["status"]["conditions"]).iter().filter(|condition| condition["status"] == "True");
    let mut causes: Vec<_> =
        conditions.filter_map(|condition| condition["message"].as_str().map(String::from)).collect();
    causes
        .extend(items(&namespace["metadata"]["finalizers"]).iter().map(|name| format!("it has the finalizer {name}")));
    let causes = if causes.is_empty() { String::new() } else { format!(": {}", causes.join("; ")) };
    format!("Namespace {} to finish terminating{causes}", namespace.name())
}
