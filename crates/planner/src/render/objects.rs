//! Renders a tenant's namespaces, quotas, limits and StorageClasses, and gathers all of its objects.

use std::collections::BTreeMap;

use domain::{ClusterName, Fences, Kind, LIMITS_NAME, ObjectKey, Objects, QUOTA_NAME, Resources, Taint, labels};
use k8s_openapi::api::core::v1::{
    LimitRange, LimitRangeItem, LimitRangeSpec, Namespace, ResourceQuota, ResourceQuotaSpec,
};
use k8s_openapi::api::storage::v1::StorageClass;
use k8s_openapi::apimachinery::pkg::api::resource::Quantity;
use serde_json::Value;

use super::renderer::{Renderer, non_empty, string_map};
use crate::resolve::namespace::ResolvedNamespace;

impl Renderer<'_> {
    /// Returns the objects to deliver, and those withheld from the namespaces that are only observed.
    pub fn render(&self, namespaces: &[ResolvedNamespace]) -> (Objects, Objects) {
        let (mut objects, mut withheld) = (Objects::new(), Objects::new());
        for namespace in namespaces {
            objects.extend(self.storage_classes(&namespace.place.cluster));
            objects.extend([self.namespace(namespace, namespace.fences)]);
            objects.extend(self.access(&namespace.spec, &namespace.place));
            let fenced = if namespace.fences == Fences::Enforce { &mut objects } else { &mut withheld };
            fenced.extend([self.namespace(namespace, Fences::Enforce), self.quota(namespace), self.limits(namespace)]);
            fenced.extend(self.network_policies(namespace));
        }
        (objects, withheld)
    }

    fn namespace(&self, namespace: &ResolvedNamespace, fences: Fences) -> (ObjectKey, Value) {
        self.object(namespace.place.key(), |mut metadata| {
            let all = metadata.labels.get_or_insert_default();
            all.extend(string_map(self.spec.labels.iter().flatten()));
            set(all, labels::TENANT, Some(&self.spec.name));
            set(all, labels::COST_CENTER, Some(&self.spec.cost_center));
            set(all, labels::ENV, Some(&namespace.spec.env));
            set(all, labels::POOL, Some(&namespace.pool));
            set(all, labels::FENCES, Some(fences));
            set(all, labels::PROTECTED, self.spec.is_protected().then_some("true"));
            // The cluster's own labels and annotations can switch on sidecar injectors and the like, so an observed
            // namespace doesn't get them.
            if fences == Fences::Enforce {
                set(all, labels::POD_SECURITY, Some(namespace.spec.pod_security.unwrap_or_default()));
                set(all, labels::NODE_PORTS, (!namespace.sizing.has_node_ports).then_some("deny"));
                all.extend(string_map(&self.cluster(namespace).labels));
                metadata.annotations = Some(self.annotations(namespace));
            }
            Namespace { metadata, ..Namespace::default() }
        })
    }

    /// Returns the cluster's annotations, and those that tell the admission policies what the namespace may use.
    fn annotations(&self, namespace: &ResolvedNamespace) -> BTreeMap<String, String> {
        fn list(items: impl Iterator<Item: ToString>) -> String {
            items.map(|item| item.to_string()).collect::<Vec<_>>().join(",")
        }
        let cluster = self.cluster(namespace);
        let (pool, ingress) = (&cluster.pools[&namespace.pool], namespace.spec.ingress.as_ref());
        let taints = list(pool.taints.iter().map(|Taint { key, value, effect }| format!("{key}={value}:{effect}")));
        let from_blueprint = self.inputs.blueprints.values().find_map(|blueprint| blueprint.storage.as_ref());
        let profiles = self.spec.storage.as_ref().or(from_blueprint).into_iter().flatten();
        let classes = profiles.map(|name| self.inputs.profiles[name].class_name(&self.spec.name, name));

        let mut all = string_map(&cluster.annotations);
        set(&mut all, labels::UNLABELLED_POOL, pool.unlabelled.then_some("true"));
        set(&mut all, labels::POOL_TAINTS, Some(taints).filter(|taints| !taints.is_empty()));
        set(&mut all, labels::STORAGE_CLASSES, Some(list(classes)));
        set(&mut all, labels::INGRESS_CLASSES, ingress.map(|ingress| list(ingress.classes.iter())));
        set(&mut all, labels::INGRESS_HOSTS, ingress.map(|ingress| list(ingress.hosts.iter())));
        all
    }

    fn storage_classes(&self, cluster: &ClusterName) -> impl Iterator<Item = (ObjectKey, Value)> {
        let own = self.inputs.profiles.iter().filter(|(_, profile)| profile.existing_class.is_none());
        own.map(|(name, profile)| {
            let name = profile.class_name(&self.spec.name, name);
            let key = ObjectKey { kind: Kind::StorageClass, cluster: cluster.clone(), namespace: None, name };
            let parameters = string_map(profile.parameters_for(&self.spec.name, &self.spec.cost_center));
            self.object(key, |metadata| StorageClass {
                metadata,
                provisioner: profile.provisioner.clone().unwrap_or_default(),
                parameters: Some(parameters).filter(|all| !all.is_empty()),
                reclaim_policy: Some(profile.reclaim_policy.unwrap_or_default().to_string()),
                volume_binding_mode: Some(profile.volume_binding_mode.unwrap_or_default().to_string()),
                allow_volume_expansion: Some(profile.allow_volume_expansion.unwrap_or(true)),
                mount_options: profile.mount_options.clone().and_then(non_empty),
                allowed_topologies: None,
            })
        })
    }

    fn quota(&self, namespace: &ResolvedNamespace) -> (ObjectKey, Value) {
        let extended = self.cluster(namespace).extended.iter();
        let mut hard: BTreeMap<_, _> =
            extended.map(|name| (format!("requests.{name}"), Quantity("0".into()))).collect();
        hard.extend(quantities(&namespace.sizing.hard));
        let spec = Some(ResourceQuotaSpec { hard: Some(hard), ..ResourceQuotaSpec::default() });
        let key = namespace.place.key_of(Kind::ResourceQuota, QUOTA_NAME);
        self.object(key, |metadata| ResourceQuota { metadata, spec, status: None })
    }

    fn limits(&self, ResolvedNamespace { sizing, place, .. }: &ResolvedNamespace) -> (ObjectKey, Value) {
        let container = LimitRangeItem {
            type_: "Container".into(),
            max: Some(quantities(&sizing.max)),
            default: Some(quantities(&sizing.default)),
            default_request: Some(quantities(&sizing.default_request)),
            ..LimitRangeItem::default()
        };
        let spec = Some(LimitRangeSpec { limits: vec![container] });
        self.object(place.key_of(Kind::LimitRange, LIMITS_NAME), |metadata| LimitRange { metadata, spec })
    }
}

/// Sets a label or an annotation, or removes it if there is no value.
fn set(map: &mut BTreeMap<String, String>, key: &str, value: Option<impl ToString>) {
    match value {
        Some(value) => map.insert(key.into(), value.to_string()),
        None => map.remove(key),
    };
}

fn quantities(amounts: &Resources) -> BTreeMap<String, Quantity> {
    amounts.iter().map(|(name, amount)| (name.into(), Quantity(amount.spell(name)))).collect()
}
