//! Renders the inventory entries of add-ons and AppProjects.

use std::collections::BTreeMap;

use domain::{ClusterName, Kind, Metadata, NamespaceName, ObjectKey, Objects, Recipe, config};
use serde_json::{Value, json};

use super::Renderer;
use crate::export::{ArgoCd, app_project};
use crate::resolve::namespace::ResolvedNamespace;

impl Renderer<'_> {
    pub fn addons(&self, namespaces: &[ResolvedNamespace]) -> Objects {
        let asked = namespaces.iter().flat_map(|ResolvedNamespace { place, addons, .. }| {
            addons.iter().map(|(name, recipe)| self.addon(place.key_of(Kind::Addon, &**name), recipe.clone()))
        });
        let mut clusters = BTreeMap::<_, Vec<_>>::new();
        for ResolvedNamespace { place, .. } in namespaces {
            clusters.entry(&place.cluster).or_default().push(place.namespace.clone());
        }
        asked.chain(clusters.into_iter().filter_map(|(cluster, inside)| self.project(cluster, &inside))).collect()
    }

    fn project(&self, cluster: &ClusterName, namespaces: &[NamespaceName]) -> Option<(ObjectKey, Value)> {
        let config::ArgoCd { namespace, repositories, impersonates } =
            self.inputs.clusters[cluster].argo_cd.as_ref()?;
        let repositories: Vec<_> = repositories.iter().map(|it| it.replace("{{tenant}}", &self.spec.name)).collect();
        let argo = ArgoCd { namespace, server: None, repositories: &repositories, impersonates: *impersonates };
        let object = app_project(&self.spec.name, namespaces, &argo);
        let key =
            ObjectKey { kind: Kind::AppProject, cluster: cluster.clone(), namespace: None, name: object.name().into() };
        Some(self.addon(key, Recipe { object: Some(object), ..Recipe::default() }))
    }

    /// The body has the form of a Kubernetes object, but no cluster ever sees it.
    fn addon(&self, key: ObjectKey, mut recipe: Recipe) -> (ObjectKey, Value) {
        let kind = key.kind;
        self.object(key, |metadata| {
            if let Some(object) = &mut recipe.object {
                json_patch::merge(&mut object["metadata"], &json!({"labels": metadata.labels}));
            }
            json!({"apiVersion": kind.api_version(), "kind": kind, "metadata": metadata, "spec": recipe})
        })
    }
}
