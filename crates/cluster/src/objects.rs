use domain::{Kind, Metadata, NamespaceName, ObjectKey, config};
use http::{Method, header};
use serde_json::{Value, json};

use crate::{Cluster, Error};

/// What can be listed.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Collection {
    Of(Kind),
    Nodes,
    /// The pods that haven't finished.
    Pods,
    Services,
    Volumes,
    Drivers,
    Policies,
    PolicyBindings,
    NodePools,
    MachineDeployments {
        version: String,
        namespace: NamespaceName,
    },
    AutoscalerStatus,
}

impl Collection {
    /// Returns the collections that tell how far this cluster's pools may grow.
    pub fn autoscalers(settings: &config::Cluster) -> impl Iterator<Item = Self> {
        let any =
            |named: fn(&config::Growth) -> &Vec<String>| settings.growths().any(|growth| !named(growth).is_empty());
        let has_karpenter = settings.platform == Some(config::Platform::Karpenter) || any(|growth| &growth.node_pools);
        let deployments = settings.cluster_api.as_ref().map(|found| Self::MachineDeployments {
            version: found.version.as_deref().unwrap_or("v1beta2").into(),
            namespace: found.namespace.clone(),
        });
        [
            has_karpenter.then_some(Self::NodePools),
            deployments,
            any(|growth| &growth.node_groups).then_some(Self::AutoscalerStatus),
        ]
        .into_iter()
        .flatten()
    }

    /// Returns the path that lists the collection, up to where another query parameter can follow.
    pub(crate) fn query(&self, namespace: Option<&str>) -> String {
        let (version, kind, filter) = match self {
            Self::Of(kind) => (kind.api_version(), (*kind).into(), ""),
            Self::Nodes => ("v1", "Node", ""),
            Self::Pods => ("v1", "Pod", "fieldSelector=status.phase!%3DSucceeded,status.phase!%3DFailed&"),
            Self::Services => ("v1", "Service", ""),
            Self::Volumes => ("v1", "PersistentVolume", ""),
            Self::Drivers => ("storage.k8s.io/v1", "CSIDriver", ""),
            Self::Policies => ("admissionregistration.k8s.io/v1", "ValidatingAdmissionPolicy", ""),
            Self::PolicyBindings => ("admissionregistration.k8s.io/v1", "ValidatingAdmissionPolicyBinding", ""),
            Self::NodePools => ("karpenter.sh/v1", "NodePool", ""),
            Self::MachineDeployments { version, namespace } => {
                return path(&format!("cluster.x-k8s.io/{version}"), "MachineDeployment", Some(namespace)) + "?";
            }
            Self::AutoscalerStatus => {
                return path("v1", "ConfigMap", Some("kube-system"))
                    + "?fieldSelector=metadata.name%3Dcluster-autoscaler-status&";
            }
        };
        format!("{}?{filter}", path(version, kind, namespace))
    }
}

pub(crate) fn plural(kind: &str) -> String {
    kube::api::ApiResource::from_gvk(&kube::api::GroupVersionKind::gvk("", "", kind)).plural
}

pub(crate) fn path(version: &str, kind: &str, namespace: Option<&str>) -> String {
    resource_path(version, &plural(kind), namespace)
}

pub(crate) fn resource_path(version: &str, plural: &str, namespace: Option<&str>) -> String {
    let root = if version.contains('/') { "apis" } else { "api" };
    let namespace = namespace.map(|name| format!("/namespaces/{name}")).unwrap_or_default();
    format!("/{root}/{version}{namespace}/{plural}")
}

fn collection_of(key: &ObjectKey) -> String {
    path(key.kind.api_version(), key.kind.into(), key.namespace.as_deref())
}

fn path_of(key: &ObjectKey) -> String {
    format!("{}/{}", collection_of(key), key.name)
}

impl Cluster {
    pub async fn get(&self, key: &ObjectKey) -> Result<Option<Value>, Error> {
        self.find(&path_of(key)).await
    }

    pub(crate) async fn find(&self, path: &str) -> Result<Option<Value>, Error> {
        match self.call(Method::GET, path, None).await {
            Err(Error::NotFound(_)) => Ok(None),
            answer => Ok(Some(answer?.body)),
        }
    }

    pub async fn list(&self, collection: &Collection, namespace: Option<&NamespaceName>) -> Result<Vec<Value>, Error> {
        let (mut all, mut next) = (Vec::new(), None);
        loop {
            let page = self.page(&collection.query(namespace.map(|name| &**name)), next).await?;
            all.extend(page.items);
            next = page.next;
            if next.is_none() {
                return Ok(all);
            }
        }
    }

    pub(crate) async fn page(&self, query: &str, after: Option<String>) -> Result<ListPage, Error> {
        let after = after.map(|token| format!("&continue={token}")).unwrap_or_default();
        let mut list = self.call(Method::GET, &format!("{query}limit=500{after}"), None).await?.body;
        Ok(ListPage {
            version: list.version().unwrap_or_default().into(),
            next: list["metadata"]["continue"].as_str().filter(|token| !token.is_empty()).map(Into::into),
            items: if let Value::Array(items) = list["items"].take() { items } else { Vec::new() },
        })
    }

    pub async fn create(&self, key: &ObjectKey, object: &Value) -> Result<Value, Error> {
        Ok(self.call(Method::POST, &collection_of(key), Some(object)).await?.body)
    }

    /// Fails with a conflict unless the object still has the resource version in `object`.
    pub async fn update(&self, key: &ObjectKey, object: &Value) -> Result<Value, Error> {
        Ok(self.call(Method::PUT, &path_of(key), Some(object)).await?.body)
    }

    /// Returns the warnings that this update would give. Nothing is stored.
    pub async fn try_update(&self, key: &ObjectKey, object: &Value) -> Result<Vec<String>, Error> {
        let answer = self.call(Method::PUT, &format!("{}?dryRun=All", path_of(key)), Some(object)).await?;
        let warnings = answer.headers.get_all(header::WARNING).into_iter();
        Ok(warnings
            .filter_map(|warning| serde_json::from_str(warning.to_str().ok()?.splitn(3, ' ').nth(2)?).ok())
            .collect())
    }

    /// Returns the pod as admission leaves it. Nothing is stored.
    pub async fn try_pod(&self, namespace: &NamespaceName, pod: &Value) -> Result<Value, Error> {
        Ok(self.call(Method::POST, &(path("v1", "Pod", Some(namespace)) + "?dryRun=All"), Some(pod)).await?.body)
    }

    /// Returns whether an access review's subject has the right. With no subject, it checks these credentials.
    pub async fn allows(&self, review: &Value) -> Result<bool, Error> {
        let kind = if review["user"].is_null() && review["groups"].is_null() {
            "SelfSubjectAccessReview"
        } else {
            "SubjectAccessReview"
        };
        let answer = self
            .call(Method::POST, &path("authorization.k8s.io/v1", kind, None), Some(&json!({"spec": review})))
            .await?;
        Ok(answer.body["status"]["allowed"] == true)
    }

    /// Fails with a conflict if the name has come to belong to another object.
    pub async fn delete(&self, key: &ObjectKey, uid: &str) -> Result<(), Error> {
        self.remove(&path_of(key), Some(uid)).await
    }

    pub(crate) async fn remove(&self, path: &str, uid: Option<&str>) -> Result<(), Error> {
        match self.call(Method::DELETE, path, Some(&json!({"preconditions": {"uid": uid}}))).await {
            Err(Error::NotFound(_)) => Ok(()),
            answer => answer.map(drop),
        }
    }
}

pub(crate) struct ListPage {
    pub items: Vec<Value>,
    pub version: String,
    pub next: Option<String>,
}
