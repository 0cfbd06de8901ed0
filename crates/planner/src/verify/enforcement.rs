//! Finds what enforcing the fences would refuse in a namespace where they are only observed.

use domain::{
    CPU, ClusterNamespace, Finding, Host, Kind, LIMITS_NAME, MEMORY, Metadata, QUOTA_NAME, Quantity, Resources, Target,
    ingress_class, ingress_hosts, items, labels,
};
use serde_json::Value;

use crate::capacity::supply::requests;
use crate::resolve::sizing::{CLAIMS, LOAD_BALANCERS, NODE_PORTS, STORAGE};

/// What runs in the namespace.
pub struct Workloads {
    pub pods: Vec<Value>,
    pub services: Vec<Value>,
    pub claims: Vec<Value>,
    pub ingresses: Vec<Value>,

    /// What the API server warned of when asked to try the Pod Security level.
    pub pod_security: Vec<String>,
}

pub fn findings(target: &Target, place: &ClusterNamespace, pool_label: &str, workloads: &Workloads) -> Vec<Finding> {
    let withheld = |kind, name| target.withheld.get(&place.key_of(kind, name)).unwrap_or(&Value::Null);
    let (pods, namespace) = (&workloads.pods, &target.withheld[&place.key()]);
    let limits = &withheld(Kind::LimitRange, LIMITS_NAME)["spec"]["limits"][0];
    let network = "All traffic would be denied but the namespace's own, DNS, and what its `network` rules allow.";
    let strays = |pod: &&Value| {
        pod["spec"]["nodeSelector"][pool_label].as_str().is_some_and(|pool| Some(pool) != namespace.label(labels::POOL))
    };
    let by_fence = [
        ("quota", quota(&withheld(Kind::ResourceQuota, QUOTA_NAME)["spec"]["hard"], limits, workloads)),
        ("limits", pods.iter().flat_map(|pod| containers(limits, pod)).take(50).collect()),
        (
            "pool",
            pods.iter()
                .filter(strays)
                .map(|pod| format!("The pod {} selects another pool.", pod.name()))
                .take(50)
                .collect(),
        ),
        ("storage", storage(namespace, workloads)),
        ("ingress", ingress(namespace, workloads)),
        ("pod-security", workloads.pod_security.clone()),
        ("network", pods.first().map(|_| network.into()).into_iter().collect()),
    ];
    let finding = |fence: &str, detail| Finding {
        cluster: place.cluster.clone(),
        namespace: place.namespace.clone(),
        fence: fence.into(),
        detail,
    };
    by_fence
        .into_iter()
        .flat_map(|(fence, details)| details.into_iter().map(move |detail| finding(fence, detail)))
        .collect()
}

fn amount(value: &Value) -> Option<Quantity> {
    value.as_str()?.parse().ok()
}

/// The pod as the LimitRange would leave it at its next start.
fn defaulted(limits: &Value, pod: &Value) -> Value {
    let mut spec = pod["spec"].clone();
    for list in ["containers", "initContainers"] {
        for container in spec.get_mut(list).and_then(Value::as_array_mut).into_iter().flatten() {
            let mut resources = serde_json::json!({"requests": limits["defaultRequest"], "limits": limits["default"]});
            json_patch::merge(&mut resources, container.get("resources").unwrap_or(&serde_json::json!({})));
            container["resources"] = resources;
        }
    }
    spec
}

fn quota(hard: &Value, limits: &Value, workloads: &Workloads) -> Vec<String> {
    let specs: Vec<_> = workloads.pods.iter().map(|pod| defaulted(limits, pod)).collect();
    let requested = specs.iter().fold(Resources::default(), |sum, spec| sum + &requests(spec));
    let count = |count: usize| Quantity::whole(count as i64);
    let ports = || workloads.services.iter().flat_map(|service| items(&service["spec"]["ports"]));
    let used = |key: &str| match key {
        STORAGE => {
            workloads.claims.iter().filter_map(|claim| amount(&claim["spec"]["resources"]["requests"]["storage"])).sum()
        }
        CLAIMS => count(workloads.claims.len()),
        LOAD_BALANCERS => {
            count(workloads.services.iter().filter(|service| service["spec"]["type"] == "LoadBalancer").count())
        }
        NODE_PORTS => count(ports().filter(|port| port["nodePort"].is_number()).count()),
        _ => match key.strip_prefix("limits.") {
            Some(resource) => {
                let containers = specs.iter().flat_map(|spec| items(&spec["containers"]));
                containers.filter_map(|container| amount(&container["resources"]["limits"][resource])).sum()
            }
            None => requested.get(key.trim_start_matches("requests.")),
        },
    };
    let over = |(key, most): (&String, &Value)| {
        let (used, most) = (used(key), amount(most)?);
        (used > most).then(|| format!("{key} would be {}, and the quota is {}.", used.spell(key), most.spell(key)))
    };
    hard.as_object().into_iter().flatten().filter_map(over).collect()
}

fn containers(limits: &Value, pod: &Value) -> Vec<String> {
    let spec = defaulted(limits, pod);
    let mut details = Vec::new();
    for container in items(&spec["containers"]).iter().chain(items(&spec["initContainers"])) {
        for resource in [CPU, MEMORY] {
            let of = |side: &str| amount(&container["resources"][side][resource]).unwrap_or_default();
            let (needs, max) =
                (of("requests").max(of("limits")), amount(&limits["max"][resource]).unwrap_or(Quantity::MAX));
            let what = format!("The container {} of the pod {}", container["name"], pod.name());
            if needs > max {
                details.push(format!(
                    "{what} takes {} {resource}, and the most is {}.",
                    needs.spell(resource),
                    max.spell(resource)
                ));
            } else if of("requests") > of("limits") {
                details.push(format!(
                    "{what} requests more {resource} than the default limit of {}.",
                    of("limits").spell(resource)
                ));
            }
        }
    }
    details
}

fn listed<'a>(namespace: &'a Value, annotation: &str) -> impl Iterator<Item = &'a str> + use<'a> {
    namespace.annotation(annotation).unwrap_or_default().split(',')
}

fn storage(namespace: &Value, workloads: &Workloads) -> Vec<String> {
    let foreign = |claim: &Value| {
        let class = claim["spec"]["storageClassName"]
            .as_str()
            .filter(|class| !listed(namespace, labels::STORAGE_CLASSES).any(|own| own == *class))?;
        Some(format!("The claim {} stays, but no new one could use its class {class}.", claim.name()))
    };
    workloads.claims.iter().filter_map(foreign).collect()
}

fn ingress(namespace: &Value, workloads: &Workloads) -> Vec<String> {
    let is_allowed = |ingress: &&Value| {
        ingress_class(ingress).is_some_and(|class| listed(namespace, labels::INGRESS_CLASSES).any(|own| own == class))
            && ingress_hosts(ingress)
                .all(|host| listed(namespace, labels::INGRESS_HOSTS).any(|own| Host::covers(own, host)))
    };
    let refused = workloads.ingresses.iter().filter(|ingress| !is_allowed(ingress));
    refused
        .map(|ingress| format!("The Ingress {} has a class or a host that `ingress` doesn't list.", ingress.name()))
        .collect()
}
