//! A namespace's quota and container limits, with their defaults.

use std::collections::BTreeMap;

use domain::{
    CPU, Compute, Count, Faults, MEMORY, NamespaceSpec, PEAK_PERCENT, PODS, ProfileName, Quantity, Quota, Resources,
    Size, pointer,
};

pub const LOAD_BALANCERS: &str = "services.loadbalancers";
pub const NODE_PORTS: &str = "services.nodeports";
pub const STORAGE: &str = "requests.storage";
pub const CLAIMS: &str = "persistentvolumeclaims";
pub const CLASS_STORAGE: &str = ".storageclass.storage.k8s.io/requests.storage";

#[derive(Default)]
pub(crate) struct Sizing {
    /// The quota, by the keys of a ResourceQuota's `spec.hard`.
    pub hard: Resources,
    pub max: Resources,
    pub default: Resources,
    pub default_request: Resources,
    pub has_node_ports: bool,
}

impl Sizing {
    pub fn grant(&self) -> Resources {
        Resources::from_quota(&serde_json::json!({"spec": {"hard": self.hard}}))
    }
}

/// `spec` is `written` over its blueprint, `largest` what one node offers, and `classes` each profile's StorageClass.
pub(crate) fn size(
    written: &NamespaceSpec,
    spec: &NamespaceSpec,
    largest: &Resources,
    classes: &BTreeMap<ProfileName, String>,
    at: &str,
    faults: &mut Faults,
) -> Sizing {
    let quota = spec.quota.clone().unwrap_or_default();
    let mut sizing = Sizing::default();
    if spec.quota.is_none() && spec.peak.is_none() && !faults.touch(&format!("{at}/peak")) {
        faults.add(
            format!("{at}/quota"),
            "is required, with `cpu` and `memory`, unless `peak` or a blueprint gives them",
        );
    }
    for resource in [CPU, MEMORY] {
        let granted = requested(written, spec, resource, at, faults);
        sizing.hard.set(&format!("requests.{resource}"), granted.unwrap_or_default());
        sizing.limit(spec, resource, granted.unwrap_or(Quantity::MAX), largest.get(resource), at, faults);
    }

    let count = |given: &Option<Count>, default| given.as_ref().map_or(Quantity::whole(default), Count::get);
    let if_stored = |amount| if classes.is_empty() { 0 } else { amount };
    let storage = quota.storage.as_ref().map_or(Quantity::whole(if_stored(50 << 30)), Size::get);
    sizing.hard.set(PODS, count(&quota.pods, 20));
    sizing.hard.set(STORAGE, storage);
    sizing.hard.set(CLAIMS, count(&quota.persistent_volume_claims, if_stored(10)));
    for (profile, size) in quota.storage_by_profile.iter().flatten() {
        let at = pointer(&format!("{at}/quota/storageByProfile"), profile);
        match classes.get(profile) {
            Some(class) => sizing.hard.set(&format!("{class}{CLASS_STORAGE}"), size.get()),
            None => faults.add(at, format!("`{profile}` is not in the tenant's `storage`; list it there")),
        }
    }
    for (resource, amount) in quota.extended.iter().flatten() {
        sizing.hard.set(&format!("requests.{resource}"), amount.get());
    }

    let (load_balancers, node_ports) = (count(&quota.load_balancers, 0), count(&quota.node_ports, 0));
    sizing.hard.set(LOAD_BALANCERS, load_balancers);
    sizing.has_node_ports = node_ports > Quantity::ZERO;
    // Each port of a load balancer counts as a node port, so a zero here would refuse them all.
    if sizing.has_node_ports || load_balancers == Quantity::ZERO {
        sizing.hard.set(NODE_PORTS, node_ports);
    }
    sizing
}

fn requested(
    written: &NamespaceSpec,
    spec: &NamespaceSpec,
    resource: &str,
    at: &str,
    faults: &mut Faults,
) -> Option<Quantity> {
    let quota = |spec: &NamespaceSpec| {
        let Quota { cpu, memory, .. } = spec.quota.clone()?;
        Compute { cpu, memory }.get(resource)
    };
    let (at_peak, at_quota) = (format!("{at}/peak/{resource}"), format!("{at}/quota/{resource}"));
    let Some(peak) = spec.peak.as_ref().and_then(|peak| peak.get(resource)) else {
        if quota(spec).is_none() && !faults.touch(&at_peak) {
            faults.add(at_quota, format!("is required, unless `peak.{resource}` or a blueprint gives it"));
        }
        return quota(spec);
    };
    if quota(written).is_some() {
        faults.add(at_peak, format!("stands in place of `quota.{resource}`; give only one of them"));
    }
    let amount = peak.percent(PEAK_PERCENT);
    Some(if resource == MEMORY { amount.ceil() } else { amount })
}

impl Sizing {
    /// Sets one resource's limits so that a container that states none is always admitted.
    fn limit(
        &mut self,
        spec: &NamespaceSpec,
        resource: &str,
        granted: Quantity,
        node: Quantity,
        at: &str,
        faults: &mut Faults,
    ) {
        let limits = spec.limits.clone().unwrap_or_default();
        let node = if node == Quantity::ZERO { Quantity::MAX } else { node };
        let mut at_most = |field: &str, given: &Option<Compute>, bounds: &[(Quantity, &str)]| {
            let given = given.as_ref()?.get(resource)?;
            if let Some((most, what)) = bounds.iter().find(|(most, _)| given > *most) {
                faults.add(
                    format!("{at}/limits/{field}/{resource}"),
                    format!("must be at most {}, {what}", most.spell(resource)),
                );
            }
            Some(given)
        };
        let sum = spec
            .quota
            .clone()
            .and_then(|quota| Compute { cpu: quota.cpu_limit, memory: quota.memory_limit }.get(resource));
        let max = at_most("max", &limits.max, &[(node, "the pool's largest node")]).unwrap_or(node.min(granted));
        let bounds =
            [(max, "the limits' `max`"), (sum.unwrap_or(Quantity::MAX), "the quota's cap on the sum of limits")];
        let default = at_most("default", &limits.default, &bounds);
        let ceiling = default.unwrap_or(max);
        let usual = if resource == CPU { Quantity::from_millis(100) } else { Quantity::whole(128 << 20) };
        let request = at_most(
            "defaultRequest",
            &limits.default_request,
            &[(ceiling, "the default limit"), (granted, "the quota")],
        );

        if let Some(sum) = sum {
            self.hard.set(&format!("limits.{resource}"), sum);
            if default.is_none() && !faults.touch(&format!("{at}/limits/default")) {
                let detail =
                    format!("needs `limits.default.{resource}`, or each plain container would count as the largest");
                faults.add(format!("{at}/quota/{resource}Limit"), detail);
            }
        }
        self.max.set(resource, max);
        self.default.set(resource, ceiling);
        self.default_request.set(resource, request.unwrap_or(usual.min(ceiling).min(granted)));
    }
}
