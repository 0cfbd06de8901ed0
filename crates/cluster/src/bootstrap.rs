//! Installs what all tenants of a cluster share.

use std::collections::BTreeSet;
use std::time::Duration;

use domain::config;
use domain::{MemberRole, Metadata, items};
use http::Method;
use serde_json::Value;

use crate::manifests::{ADMISSION, MUTATIONS, OPERATIONS, Pins};
use crate::objects::path;
use crate::rbac::RBAC;
use crate::{Cluster, Collection, Error};

const POLICY_DELAY: Duration = Duration::from_millis(1500);

pub(crate) fn path_of(object: &Value) -> String {
    let text = |field: &str| object[field].as_str().unwrap_or_default();
    format!("{}/{}", path(text("apiVersion"), text("kind"), object["metadata"]["namespace"].as_str()), object.name())
}

fn rbac_path(kind: &str, name: &str) -> String {
    format!("{}/{name}", path(&format!("{RBAC}/v1"), kind, None))
}

impl Cluster {
    /// Returns the API version in which the cluster serves MutatingAdmissionPolicy, if it does.
    async fn mutation(&self) -> Result<Option<&'static str>, Error> {
        for version in ["v1", "v1beta1"] {
            let served = self.find(&format!("/apis/{ADMISSION}/{version}")).await?.unwrap_or_default();
            if items(&served["resources"]).iter().any(|resource| resource["kind"] == "MutatingAdmissionPolicy") {
                return Ok(Some(version));
            }
        }
        Ok(None)
    }

    /// Returns the paths that Tenantry's mutating policies and their bindings have, if they are installed.
    pub(crate) async fn mutation_paths(&self) -> Result<Vec<String>, Error> {
        let kinds = ["MutatingAdmissionPolicyBinding", "MutatingAdmissionPolicy"];
        let lists = self
            .mutation()
            .await?
            .into_iter()
            .flat_map(|version| kinds.map(|kind| path(&format!("{ADMISSION}/{version}"), kind, None)));
        Ok(lists.flat_map(|list| MUTATIONS.map(|name| format!("{list}/{name}"))).collect())
    }

    /// Returns the paths of the roles and bindings that earlier configurations called for.
    async fn grant_paths(&self) -> Result<Vec<String>, Error> {
        let (version, mut paths) = (format!("{RBAC}/v1"), Vec::new());
        for kind in ["ClusterRoleBinding", "ClusterRole", "RoleBinding", "Role"] {
            let query = format!("{}?labelSelector={}&", path(&version, kind, None), crate::grants::LABEL);
            let ours =
                self.page(&query, None).await?.items.into_iter().filter(|it| it.name().starts_with("tenantry-worker-"));
            paths.extend(
                ours.map(|it| format!("{}/{}", path(&version, kind, it["metadata"]["namespace"].as_str()), it.name())),
            );
        }
        Ok(paths)
    }

    pub async fn pins(&self, settings: &config::Cluster) -> Result<Pins, Error> {
        let nodes = self.list(&Collection::Nodes, None).await?;
        let pools: BTreeSet<_> = nodes.iter().map(|node| node.label(settings.pool_label())).collect();
        Pins::choose(settings.pinning, self.mutation().await?, pools.len()).map_err(Error::Refused)
    }

    /// Applies the objects, removes those that are no longer among them, and waits until all is in force. It needs a
    /// cluster administrator.
    pub async fn bootstrap(&self, objects: &[Value]) -> Result<(), Error> {
        for object in objects {
            self.call(Method::PATCH, &format!("{}?fieldManager=tenantry&force=true", path_of(object)), Some(object))
                .await?;
        }
        let applied = tokio::time::Instant::now();
        let optional = self.mutation_paths().await?.into_iter().chain([rbac_path("ClusterRoleBinding", OPERATIONS)]);
        let optional = optional.chain(self.grant_paths().await?);
        for path in optional.filter(|path| !objects.iter().any(|object| path_of(object) == *path)) {
            self.remove(&path, None).await?;
        }
        for role in MemberRole::ALL.map(MemberRole::object_name) {
            let own = objects
                .iter()
                .filter(|object| object.name() == format!("{role}-rules"))
                .flat_map(|own| items(&own["rules"]));
            let has_rules = async || {
                let stored = self.call(Method::GET, &rbac_path("ClusterRole", &role), None).await?.body;
                Ok(own.clone().all(|rule| items(&stored["rules"]).contains(rule)))
            };
            until(has_rules, &format!("the controller manager to give {role} its rules")).await?;
        }
        // The API server takes up new policies about once a second, and nothing shows when it has.
        tokio::time::sleep_until(applied + POLICY_DELAY).await;
        Ok(())
    }
}

async fn until(is_done: impl AsyncFn() -> Result<bool, Error>, what: &str) -> Result<(), Error> {
    for _ in 0..600 {
        if is_done().await? {
            return Ok(());
        }
        tokio::time::sleep(Duration::from_millis(50)).await;
    }
    Err(Error::Temporary(format!("gave up waiting for {what}")))
}
