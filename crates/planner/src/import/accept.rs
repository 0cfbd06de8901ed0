//! Writes changes that were made by hand back into a spec.

use std::collections::BTreeSet;

use domain::{
    CPU, Drift, DriftType, DriftedField, Fault, Faults, Identity, Kind, MEMORY, Member, MemberRole, Metadata,
    ObjectKey, Owner, PODS, Rule, Target, TenantSpec, is_extended, items, labels,
};
use serde_json::{Value, json};

use crate::diff::compare::diff;
use crate::diff::observed::ObservedState;
use crate::render::access::identities;
use crate::render::network::REQUESTED;
use crate::resolve::sizing::{CLAIMS, CLASS_STORAGE, LOAD_BALANCERS, NODE_PORTS, STORAGE};

/// Returns the spec that comes closest to the live state. [`inexpressible`] then says whether that is close enough.
pub fn written_back(target: &Target, observed: &ObservedState, drift: &[Drift]) -> Value {
    let mut spec = json!(with_members(target, observed, drift));
    for item in drift.iter().filter(|item| item.form == DriftType::Changed) {
        let (Some(index), Some(live)) = (index_of(target, &item.key), observed.live.get(&item.key)) else { continue };
        for field in &item.fields {
            let segments: Vec<_> = field.path.split('/').skip(1).map(|segment| segment.replace("~1", "/")).collect();
            let segments: Vec<_> = segments.iter().map(String::as_str).collect();
            let value = &field.after;
            let patch = match (item.key.kind, &segments[..]) {
                (Kind::Namespace, ["metadata", "labels", labels::ENV]) => json!({"env": value}),
                (Kind::Namespace, ["metadata", "labels", labels::POD_SECURITY]) => json!({"podSecurity": value}),
                (Kind::ResourceQuota, ["spec", "hard", key]) => quota(target, key, value),
                (
                    Kind::LimitRange,
                    ["spec", "limits", "0", limit @ ("max" | "default" | "defaultRequest"), resource @ (CPU | MEMORY)],
                ) => json!({"limits": {*limit: {*resource: value}}}),
                (Kind::NetworkPolicy, ["spec", way @ ("ingress" | "egress")]) if item.key.name == REQUESTED => {
                    let rules = items(&live["spec"][way]).iter().map(|rule| rule_of(target, observed.owner, rule));
                    json!({"network": {*way: rules.flatten().collect::<Value>()}})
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
                    _,
                ) => continue,
            };
            json_patch::merge(&mut spec["namespaces"][index], &patch);
            if spec["namespaces"][index]["peak"] == json!({}) {
                spec["namespaces"][index]["peak"] = Value::Null;
            }
        }
    }
    spec
}

/// Returns the drift that would remain under `target`, and why. Unmanaged objects count only if there is no other
/// drift.
pub fn inexpressible(target: &Target, observed: &ObservedState, drift: &[Drift]) -> Faults {
    let mut faults = Vec::new();
    let only_unmanaged = drift.iter().all(|item| item.form == DriftType::Unmanaged);
    for Drift { key, form, fields, .. } in drift {
        let remains = |field: &&DriftedField| {
            let (wanted, live) = (target.objects.get(key).unwrap_or(&Value::Null), &observed.live[key]);
            let ours: Vec<_> = observed.written(key).into_iter().collect();
            live.is_terminating() || diff(key.kind, live, wanted, &ours).iter().any(|left| left.path == field.path)
        };
        let paths: Vec<_> = fields.iter().filter(remains).map(|field| field.path.as_str()).collect();
        let detail = match form {
            DriftType::Changed if !paths.is_empty() => {
                format!("no field of a request can express {} of {key}", paths.join(", "))
            }
            DriftType::Missing if target.objects.contains_key(key) => {
                format!("a request can't express that {key} is absent")
            }
            DriftType::Unmanaged if only_unmanaged => format!("a request can't express {key}, which isn't Tenantry's"),
            _ => continue,
        };
        let pointer = index_of(target, key).map_or("/storage".into(), |index| format!("/namespaces/{index}"));
        faults.push(Fault { pointer, detail });
    }
    faults.into_iter().collect()
}

fn index_of(target: &Target, key: &ObjectKey) -> Option<usize> {
    let place = key.place()?;
    target.spec.namespaces.iter().position(|namespace| target.place_of(namespace).as_ref() == Some(&place))
}

/// Whoever was bound by hand joins that namespace. Whoever was unbound leaves it, or the tenant if it has no other.
fn with_members(target: &Target, observed: &ObservedState, drift: &[Drift]) -> TenantSpec {
    let mut spec = target.spec.clone();
    for Drift { key, .. } in
        drift.iter().filter(|item| item.key.kind == Kind::RoleBinding && item.form != DriftType::Unmanaged)
    {
        let role = MemberRole::ALL.into_iter().find(|role| role.object_name() == key.name);
        let Some((role, index)) = role.zip(index_of(target, key)) else { continue };
        let prefixes = &target.inputs.clusters[&key.cluster].prefixes;
        let of = |binding: Option<&Value>| -> BTreeSet<_> {
            binding.into_iter().flat_map(identities).filter_map(|who| prefixes.member(&who)).collect()
        };
        let (written, live) = (of(observed.written(key)), of(observed.ours(key)));
        let stays = |member: &Member| member.role != role || live.contains(&member.identity());
        if spec.namespaces.len() == 1 {
            spec.members.retain(stays);
        }
        let members = &mut spec.namespaces[index].members;
        members.retain(stays);
        members.extend(live.difference(&written).cloned().map(|Identity { kind, name }| Member { kind, name, role }));
    }
    spec
}

fn quota(target: &Target, key: &str, value: &Value) -> Value {
    let field = match key {
        "requests.cpu" => return json!({"quota": {CPU: value}, "peak": {CPU: null}}),
        "requests.memory" => return json!({"quota": {MEMORY: value}, "peak": {MEMORY: null}}),
        "limits.cpu" => "cpuLimit",
        "limits.memory" => "memoryLimit",
        PODS => PODS,
        STORAGE => "storage",
        CLAIMS => "persistentVolumeClaims",
        LOAD_BALANCERS => "loadBalancers",
        NODE_PORTS => "nodePorts",
        _ => {
            let mut profiles = target.inputs.profiles.iter();
            let class = key.strip_suffix(CLASS_STORAGE);
            let profile = profiles.find(|(name, profile)| class == Some(&profile.class_name(&target.spec.name, name)));
            return match (profile, key.strip_prefix("requests.").filter(|name| is_extended(name))) {
                (Some((profile, _)), _) => json!({"quota": {"storageByProfile": {&**profile: value}}}),
                (_, Some(resource)) => json!({"quota": {"extended": {resource: value}}}),
                _ => json!({}),
            };
        }
    };
    json!({"quota": {field: value}})
}

/// The rule of a request that would render as this one, if there is one.
fn rule_of(target: &Target, owner: Owner, rendered: &Value) -> Option<Value> {
    let [peer] = items(rendered.get("from").or(rendered.get("to"))?) else { return None };
    let selects = &peer["namespaceSelector"]["matchLabels"];
    let mut tenants = target.inputs.tenants.iter().chain([(&target.spec.name, &owner.tenant)]);
    let tenant = tenants.find(|(_, id)| selects[labels::TENANT_ID] == id.to_string()).map(|(name, _)| name);
    let rule: Rule = serde_json::from_value(json!({
        "cidr": peer["ipBlock"]["cidr"],
        "namespace": selects[labels::NAMESPACE_NAME],
        "tenant": tenant.filter(|_| selects[labels::NAMESPACE_NAME].is_null()),
        "pods": peer["podSelector"]["matchLabels"],
        "ports": rendered["ports"],
    }))
    .ok()?;
    (rule.cidr.is_some() || rule.namespace.is_some() || rule.tenant.is_some()).then(|| json!(rule))
}
