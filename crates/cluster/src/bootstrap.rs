//! What all tenants of a cluster share.

use std::time::Duration;

use domain::{MemberRole, Metadata, Problem, config, document, items};
use http::Method;
use serde_json::{Value, json};

use crate::objects::path;
use crate::{Cluster, Error};

const MANIFESTS: [&str; 3] = [
    include_str!("../bootstrap/roles.yaml"),
    include_str!("../bootstrap/worker.yaml"),
    include_str!("../bootstrap/policies.yaml"),
];
const RBAC: &str = "rbac.authorization.k8s.io";
const OPERATIONS: &str = "tenantry-operations";

/// In the order of applying.
pub fn objects(cluster: &config::Cluster) -> Result<Vec<Value>, Problem> {
    let mut objects = document::yaml(MANIFESTS.join("---\n").as_bytes(), document::LARGEST_BODY)?;
    objects.extend(cluster.operations_group.iter().map(|group| {
        json!({
            "apiVersion": format!("{RBAC}/v1"),
            "kind": "ClusterRoleBinding",
            "metadata": {"name": OPERATIONS},
            "roleRef": {"apiGroup": RBAC, "kind": "ClusterRole", "name": "cluster-admin"},
            "subjects": [{"apiGroup": RBAC, "kind": "Group", "name": group}],
        })
    }));
    Ok(objects)
}

fn path_of(object: &Value) -> String {
    let text = |field: &str| object[field].as_str().unwrap_or_default();
    format!("{}/{}", path(text("apiVersion"), text("kind"), object["metadata"]["namespace"].as_str()), object.name())
}

fn rbac_path(kind: &str, name: &str) -> String {
    format!("{}/{name}", path(&format!("{RBAC}/v1"), kind, None))
}

impl Cluster {
    /// Applies the objects, and waits until the tenants' roles have their rules. It needs a cluster administrator.
    pub async fn bootstrap(&self, objects: &[Value]) -> Result<(), Error> {
        for object in objects {
            self.call(Method::PATCH, &format!("{}?fieldManager=tenantry&force=true", path_of(object)), Some(object))
                .await?;
        }
        if !objects.iter().any(|object| object.name() == OPERATIONS) {
            match self.call(Method::DELETE, &rbac_path("ClusterRoleBinding", OPERATIONS), None).await {
                Ok(_) | Err(Error::NotFound(_)) => {}
                Err(error) => return Err(error),
            }
        }
        let own_rules =
            objects.iter().filter(|object| object.name().ends_with("-rules")).map(|role| items(&role["rules"]));
        let mut needed = 0;
        for (role, rules) in MemberRole::ALL.into_iter().rev().zip(own_rules) {
            needed += rules.len();
            self.await_rules(role, needed).await?;
        }
        Ok(())
    }

    async fn await_rules(&self, role: MemberRole, count: usize) -> Result<(), Error> {
        for _ in 0..600 {
            let stored = self.call(Method::GET, &rbac_path("ClusterRole", &role.object_name()), None).await?.body;
            if items(&stored["rules"]).len() >= count {
                return Ok(());
            }
            tokio::time::sleep(Duration::from_millis(50)).await;
        }
        Err(Error::Temporary(format!("the controller manager hasn't given {} its rules", role.object_name())))
    }
}
