//! Drafts the requests that would adopt existing namespaces.

use std::collections::{BTreeMap, BTreeSet};

use domain::{
    CPU, ClusterName, Identity, Ingress, Kind, LIMITS_NAME, MEMORY, Member, MemberRole, Metadata, PEAK_PERCENT, PODS,
    PoolName, ProfileName, QUOTA_NAME, Quantity, Resources, config, ingress_class, ingress_hosts, is_extended, labels,
};
use serde_json::{Value, json};

use crate::render::access::identities;
use crate::resolve::sizing::{CLAIMS, LOAD_BALANCERS, NODE_PORTS, STORAGE};

/// A namespace that no tenant has.
pub struct Candidate {
    pub namespace: Value,
    /// The objects in the namespace, from the watch cache.
    pub objects: Vec<(Kind, Value)>,
    pub usage: BTreeMap<PoolName, Resources>,
}

pub struct Drafting<'a> {
    pub cluster: &'a ClusterName,
    /// The label whose value names the tenant. A namespace without it becomes a tenant of its own, unless it
    /// still has a tenant's labels.
    pub group_by: Option<&'a str>,
    /// The cost centre for a tenant none of whose namespaces has a `cost-center` label.
    pub cost_center: &'a str,
    /// The pool for a namespace with no pods.
    pub pool: &'a PoolName,
    pub prefixes: &'a config::Prefixes,
    pub profiles: &'a BTreeMap<ProfileName, config::StorageProfile>,
}

impl Drafting<'_> {
    pub fn drafts(&self, candidates: &[Candidate]) -> Vec<Value> {
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        for candidate in candidates {
            let label = label(candidate, labels::TENANT_NAME).or(self.group_by.and_then(|key| label(candidate, key)));
            let name = label.unwrap_or(candidate.namespace.name()).to_lowercase().replace(['.', '_'], "-");
            groups
                .entry(name.chars().take(40).collect::<String>().trim_end_matches('-').to_owned())
                .or_default()
                .push(candidate);
        }
        let tenant = |(name, group): (String, Vec<&Candidate>)| {
            let cost_center = group.iter().find_map(|candidate| label(candidate, labels::COST_CENTER));
            json!({
                "name": name,
                "costCenter": cost_center.unwrap_or(self.cost_center),
                "cluster": self.cluster,
                "members": [],
                "storage": self.storage(&name, &group),
                "namespaces": group.into_iter().map(|candidate| self.namespace(candidate)).collect::<Value>(),
            })
        };
        groups.into_iter().map(tenant).collect()
    }

    fn namespace(&self, candidate: &Candidate) -> Value {
        let busiest = candidate.usage.iter().max_by_key(|(_, used)| (used.get(CPU), used.get(PODS)));
        let mut draft = json!({
            "name": candidate.namespace.name(),
            "env": label(candidate, labels::ENV).unwrap_or("unknown"),
            "pool": busiest.map_or(self.pool, |(pool, _)| pool),
            "adopt": true,
            "podSecurity": label(candidate, labels::POD_SECURITY),
            "quota": quota(candidate),
            "ingress": ingress(candidate),
            "members": members(candidate, self.prefixes),
        });
        json_patch::merge(&mut draft, &as_delivered(candidate));
        draft
    }

    /// The profiles whose classes Tenantry had let these namespaces use.
    fn storage(&self, tenant: &str, group: &[&Candidate]) -> Option<Vec<&ProfileName>> {
        let tenant = tenant.parse().ok()?;
        let classes: Vec<_> = group.iter().flat_map(|candidate| listed(candidate, labels::STORAGE_CLASSES)).collect();
        let had = self.profiles.iter().filter(|(name, profile)| classes.contains(&&*profile.class_name(&tenant, name)));
        Some(had.map(|(name, _)| name).collect::<Vec<_>>()).filter(|names| !names.is_empty())
    }
}

/// A merge patch with what Tenantry's own labels and objects still say of a namespace that it has no record of.
fn as_delivered(candidate: &Candidate) -> Value {
    let Some(pool) = label(candidate, labels::POOL) else { return json!({}) };
    let mut patch = json!({"pool": pool, "fences": label(candidate, labels::FENCES)});
    let named = |kind, name| of_kind(candidate, kind).find(|object| object.name() == name);
    if let Some(hard) = named(Kind::ResourceQuota, QUOTA_NAME).map(|quota| &quota["spec"]["hard"]) {
        let given = |key: &str| hard[key].as_str().filter(|amount| *amount != "0");
        let granted = Resources::from_quota(&json!({"spec": {"hard": hard}}));
        let extended = granted.iter().filter(|(name, amount)| is_extended(name) && *amount > Quantity::ZERO);
        let extended: BTreeMap<_, _> = extended.map(|(name, amount)| (name, amount.spell(name))).collect();
        patch["quota"] = json!({
            "cpuLimit": given("limits.cpu"),
            "memoryLimit": given("limits.memory"),
            "storage": given(STORAGE),
            "persistentVolumeClaims": given(CLAIMS),
            "loadBalancers": given(LOAD_BALANCERS),
            "nodePorts": given(NODE_PORTS),
            "extended": Some(extended).filter(|all| !all.is_empty()),
        });
    }
    if let Some(limits) = named(Kind::LimitRange, LIMITS_NAME).map(|range| &range["spec"]["limits"][0]) {
        patch["limits"] =
            ["defaultRequest", "default", "max"].map(|key| (key, limits[key].clone())).into_iter().collect();
    }
    let (classes, hosts) = (listed(candidate, labels::INGRESS_CLASSES), listed(candidate, labels::INGRESS_HOSTS));
    if !classes.is_empty() {
        patch["ingress"] = json!({"classes": classes, "hosts": hosts});
    }
    patch
}

fn listed<'a>(candidate: &'a Candidate, annotation: &str) -> Vec<&'a str> {
    let list = candidate.namespace["metadata"]["annotations"][annotation].as_str().unwrap_or_default();
    list.split(',').filter(|item| !item.is_empty()).collect()
}

fn label<'a>(candidate: &'a Candidate, key: &str) -> Option<&'a str> {
    candidate.namespace.label(key).filter(|value| !value.is_empty())
}

fn of_kind(candidate: &Candidate, kind: Kind) -> impl Iterator<Item = &Value> {
    candidate.objects.iter().filter(move |(other, _)| *other == kind).map(|(_, object)| object)
}

/// Returns the namespace's existing quota, or else 1.3 times what it uses.
fn quota(candidate: &Candidate) -> Value {
    let used: Resources = candidate.usage.values().sum();
    let least = [(CPU, Quantity::from_millis(100)), (MEMORY, Quantity::whole(128 << 20)), (PODS, Quantity::whole(1))];
    let size = |resource: &str, least: Quantity| {
        let unscoped = of_kind(candidate, Kind::ResourceQuota)
            .filter(|quota| quota["spec"].as_object().is_some_and(|spec| spec.len() == 1));
        let given = unscoped.flat_map(|quota| {
            [resource.into(), format!("requests.{resource}")].map(|key: String| &quota["spec"]["hard"][key])
        });
        let given = given.filter_map(|amount| amount.as_str()?.parse::<Quantity>().ok()).min();
        // A pod that requests nothing will get the default request once the fences are enforced.
        let floor = if is_extended(resource) {
            least
        } else {
            Quantity::from_millis(least.millis() * (used.get(PODS).millis() / 1000))
        };
        let suggested = used.get(resource).max(floor).percent(PEAK_PERCENT).up_to(least).max(least);
        given.unwrap_or(suggested).max(used.get(resource)).spell(resource)
    };
    let mut quota: Value = least.into_iter().map(|(resource, least)| (resource, size(resource, least))).collect();
    for (resource, _) in used.iter().filter(|(resource, _)| is_extended(resource)) {
        quota["extended"][resource] = size(resource, Quantity::whole(1)).into();
    }
    let claims = of_kind(candidate, Kind::PersistentVolumeClaim);
    let sizes: Vec<Quantity> =
        claims.filter_map(|claim| claim["spec"]["resources"]["requests"]["storage"].as_str()?.parse().ok()).collect();
    if !sizes.is_empty() {
        quota["persistentVolumeClaims"] = sizes.len().into();
        quota["storage"] = sizes.into_iter().sum::<Quantity>().max(Quantity::MEBI).spell("storage").into();
    }
    quota
}

/// The classes and hosts that its Ingresses use, if they name any that a request could.
fn ingress(candidate: &Candidate) -> Option<Ingress> {
    let all = || of_kind(candidate, Kind::Ingress);
    let classes: BTreeSet<_> = all().filter_map(|ingress| ingress_class(ingress)?.parse().ok()).collect();
    let hosts: BTreeSet<_> = all().flat_map(ingress_hosts).filter_map(|host| host.parse().ok()).collect();
    (!classes.is_empty() && !hosts.is_empty())
        .then(|| Ingress { classes: Vec::from_iter(classes), hosts: Vec::from_iter(hosts) })
}

/// Returns the subjects that are bound to a standard role in the namespace, each with their widest role. Nobody gains
/// access to a namespace by this.
fn members(candidate: &Candidate, prefixes: &config::Prefixes) -> Vec<Member> {
    let mut roles = BTreeMap::new();
    for (role, standard) in MemberRole::ALL.into_iter().zip(["admin", "edit", "view"]) {
        let grants = |binding: &&Value| {
            let bound = &binding["roleRef"];
            bound["kind"] == "ClusterRole" && (bound["name"] == standard || bound["name"] == role.object_name())
        };
        for who in of_kind(candidate, Kind::RoleBinding)
            .filter(grants)
            .flat_map(identities)
            .filter_map(|who| prefixes.member(&who))
        {
            roles.entry(who).or_insert(role);
        }
    }
    roles.into_iter().map(|(Identity { kind, name }, role)| Member { kind, name, role }).collect()
}
