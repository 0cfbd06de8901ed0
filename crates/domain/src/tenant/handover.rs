//! What a team needs to start work in its tenant.

use std::fmt;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{ClassName, ClusterName, Metadata, NamespaceName, labels};

/// How to start work in one cluster.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Handover {
    pub cluster: ClusterName,
    /// The API server's address. It is absent if only an address inside the cluster is known.
    pub api_server: Option<String>,
    pub namespaces: Vec<NamespaceName>,
    pub storage_classes: Vec<ClassName>,
    pub ingress_classes: Vec<ClassName>,
    /// Commands for a shell whose kubectl is signed in to the cluster.
    pub commands: Vec<String>,
}

impl Handover {
    /// `namespaces` are the bodies that were delivered there.
    pub fn new(cluster: ClusterName, api_server: Option<String>, namespaces: &[&serde_json::Value]) -> Self {
        let classes = |annotation| {
            let lists = namespaces.iter().filter_map(|namespace| namespace.annotation(annotation));
            let names = lists.flat_map(|list| list.split(',')).filter_map(|name| name.parse().ok());
            names.collect::<std::collections::BTreeSet<_>>().into_iter().collect()
        };
        let commands = |first: &str| {
            vec![
                format!("kubectl config set-context --current --namespace={first}"),
                format!("kubectl --namespace={first} describe resourcequota,limitrange"),
                format!("kubectl --namespace={first} auth can-i --list"),
            ]
        };
        Self {
            cluster,
            api_server,
            namespaces: namespaces.iter().filter_map(|namespace| namespace.name().parse().ok()).collect(),
            storage_classes: classes(labels::STORAGE_CLASSES),
            ingress_classes: classes(labels::INGRESS_CLASSES),
            commands: namespaces.first().map(|first| commands(first.name())).unwrap_or_default(),
        }
    }
}

impl fmt::Display for Handover {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let server = self.api_server.as_ref().map(|url| format!(" at {url}")).unwrap_or_default();
        write!(f, "Cluster {}{server}\nNamespaces: {}", self.cluster, self.namespaces.join(", "))?;
        for (what, classes) in [("Storage", &self.storage_classes), ("Ingress", &self.ingress_classes)] {
            if !classes.is_empty() {
                write!(f, "\n{what} classes: {}", classes.join(", "))?;
            }
        }
        write!(f, "\nFirst commands:\n  {}", self.commands.join("\n  "))
    }
}
