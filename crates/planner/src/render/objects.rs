//! Renders all of a tenant's objects, and itself those that are neither for access nor for the network.

use std::collections::BTreeMap;

use domain::{ClusterName, Fences, Kind, LIMITS_NAME, Metadata, ObjectKey, Objects, QUOTA_NAME, Taint, labels};
use serde_json::{Value, json};

use super::Renderer;
use crate::resolve::namespace::Settled;

impl Renderer<'_> {
    /// The objects to deliver, and those withheld from the namespaces that are only observed.
    pub fn render(&self, namespaces: &[Settled]) -> (Objects, Objects) {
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

    fn namespace(&self, namespace: &Settled, fences: Fences) -> (ObjectKey, Value) {
        let mut metadata = json!({"labels": self.spec.labels.clone().unwrap_or_default()});
        let own = json!({
            labels::TENANT: self.spec.name,
            labels::COST_CENTER: self.spec.cost_center,
            labels::ENV: namespace.spec.env,
            labels::POOL: namespace.pool,
            labels::FENCES: fences,
            labels::PROTECTED: self.spec.is_protected().then_some("true"),
        });
        json_patch::merge(&mut metadata["labels"], &own);
        // The cluster's own labels and annotations can switch on injectors and the like, so they wait with the fences.
        if fences == Fences::Enforce {
            let cluster = self.cluster(namespace);
            let enforced = json!({
                labels::POD_SECURITY: namespace.spec.pod_security.unwrap_or_default(),
                labels::NODE_PORTS: (!namespace.sizing.has_node_ports).then_some("deny"),
            });
            json_patch::merge(&mut metadata["labels"], &enforced);
            json_patch::merge(&mut metadata["labels"], &json!(cluster.labels));
            metadata["annotations"] = json!(cluster.annotations);
            json_patch::merge(&mut metadata["annotations"], &self.entitlements(namespace));
        }
        self.object(namespace.place.key(), json!({"metadata": metadata}))
    }

    /// What the admission policies read.
    fn entitlements(&self, namespace: &Settled) -> Value {
        fn list(items: impl Iterator<Item: ToString>) -> String {
            items.map(|item| item.to_string()).collect::<Vec<_>>().join(",")
        }
        let (pool, ingress) = (&self.cluster(namespace).pools[&namespace.pool], namespace.spec.ingress.as_ref());
        let taints = list(pool.taints.iter().map(|Taint { key, value, effect }| format!("{key}={value}:{effect}")));
        let profiles = self.spec.storage.as_ref().or(self
            .inputs
            .blueprints
            .values()
            .find_map(|blueprint| blueprint.storage.as_ref()));
        let classes =
            profiles.into_iter().flatten().map(|name| self.inputs.profiles[name].class_name(&self.spec.name, name));
        json!({
            labels::UNLABELLED_POOL: pool.unlabelled.then_some("true"),
            labels::POOL_TAINTS: Some(taints).filter(|taints| !taints.is_empty()),
            labels::STORAGE_CLASSES: list(classes),
            labels::INGRESS_CLASSES: ingress.map(|ingress| list(ingress.classes.iter())),
            labels::INGRESS_HOSTS: ingress.map(|ingress| list(ingress.hosts.iter())),
        })
    }

    fn storage_classes(&self, cluster: &ClusterName) -> impl Iterator<Item = (ObjectKey, Value)> {
        let own = self.inputs.profiles.iter().filter(|(_, profile)| profile.existing_class.is_none());
        own.map(|(name, profile)| {
            let name = profile.class_name(&self.spec.name, name);
            let parameters = profile.parameters_for(&self.spec.name, &self.spec.cost_center);
            let content = json!({
                "provisioner": profile.provisioner,
                "parameters": Some(parameters).filter(|all| !all.is_empty()),
                "reclaimPolicy": profile.reclaim_policy.unwrap_or_default(),
                "volumeBindingMode": profile.volume_binding_mode.unwrap_or_default(),
                "allowVolumeExpansion": profile.allow_volume_expansion.unwrap_or(true),
                "mountOptions": profile.mount_options.as_ref().filter(|all| !all.is_empty()),
            });
            self.object(
                ObjectKey { kind: Kind::StorageClass, cluster: cluster.clone(), namespace: None, name },
                content,
            )
        })
    }

    fn quota(&self, namespace: &Settled) -> (ObjectKey, Value) {
        let extended = self.cluster(namespace).extended.iter();
        let mut hard: BTreeMap<_, _> = extended.map(|name| (format!("requests.{name}"), "0".into())).collect();
        hard.extend(BTreeMap::from(namespace.sizing.hard.clone()));
        self.object(namespace.place.key_of(Kind::ResourceQuota, QUOTA_NAME), json!({"spec": {"hard": hard}}))
    }

    fn limits(&self, Settled { sizing, place, .. }: &Settled) -> (ObjectKey, Value) {
        let container = json!({
            "type": "Container",
            "max": sizing.max,
            "default": sizing.default,
            "defaultRequest": sizing.default_request,
        });
        self.object(place.key_of(Kind::LimitRange, LIMITS_NAME), json!({"spec": {"limits": [container]}}))
    }
}
