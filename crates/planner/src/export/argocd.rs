//! Argo CD's objects for a tenant's own workloads.

use domain::{ClusterName, DEPLOYER, Metadata, NamespaceName, TenantName, labels};
use serde_json::{Value, json};

const API_VERSION: &str = "argoproj.io/v1alpha1";
/// How Argo CD names the cluster that it runs in.
const OWN_CLUSTER: &str = "https://kubernetes.default.svc";

/// The kinds that `admin` can write and that no admission policy checks. Their pods and claims come from Kubernetes'
/// controllers, and are checked whoever created their owner.
const UNFENCED: [(&str, &[&str]); 6] = [
    ("", &["ConfigMap", "ReplicationController", "Secret"]),
    ("apps", &["Deployment", "ReplicaSet", "StatefulSet"]),
    ("autoscaling", &["HorizontalPodAutoscaler"]),
    ("batch", &["CronJob", "Job"]),
    ("coordination.k8s.io", &["Lease"]),
    ("policy", &["PodDisruptionBudget"]),
];

/// The kinds that `admin` can write only within the admission policies. A cluster administrator is exempt from those,
/// and Argo CD's controller usually is one.
const FENCED: [(&str, &[&str]); 3] = [
    ("", &["PersistentVolumeClaim", "Pod", "Service", "ServiceAccount"]),
    ("networking.k8s.io", &["Ingress"]),
    ("rbac.authorization.k8s.io", &["Role", "RoleBinding"]),
];

/// An installation of Argo CD, as it sees one cluster.
#[derive(Clone, Copy, Debug)]
pub struct ArgoCd<'a> {
    /// Where it reads its projects and applications.
    pub namespace: &'a str,
    /// The cluster's address, unless Argo CD runs there.
    pub server: Option<&'a str>,
    /// The repositories that the tenant may deploy from. Argo CD reads them with its own credentials, so `*` would open
    /// other teams' too.
    pub repositories: &'a [String],
    /// Whether it syncs as a project's service account (`application.sync.impersonation.enabled`).
    pub impersonates: bool,
}

impl ArgoCd<'_> {
    fn destination(&self, namespace: &NamespaceName) -> Value {
        json!({"server": self.server.unwrap_or(OWN_CLUSTER), "namespace": namespace})
    }

    fn object(&self, kind: &str, name: &str, tenant: &TenantName, spec: Value) -> Value {
        let metadata = json!({"name": name, "namespace": self.namespace, "labels": {labels::TENANT_NAME: tenant}});
        json!({"apiVersion": API_VERSION, "kind": kind, "metadata": metadata, "spec": spec})
    }
}

/// The AppProject `tenantry-<tenant>`, within which Argo CD can do no more than the tenant's `admin`: nothing outside
/// these namespaces, nothing cluster-wide, and the fenced kinds only where it acts as `deployer`. It holds no empty
/// list, since Argo CD drops those when it writes the object.
pub fn app_project(tenant: &TenantName, namespaces: &[NamespaceName], argo: &ArgoCd) -> Value {
    let allowed = UNFENCED.iter().chain(FENCED.iter().filter(|_| argo.impersonates));
    let kinds = allowed.flat_map(|(group, kinds)| kinds.iter().map(move |kind| json!({"group": group, "kind": kind})));
    let as_deployer = |namespace| {
        let mut account = argo.destination(namespace);
        account["defaultServiceAccount"] = json!(format!("{namespace}:{DEPLOYER}"));
        account
    };
    let mut spec = json!({
        "description": format!("The workloads of the tenant {tenant}"),
        "destinations": namespaces.iter().map(|namespace| argo.destination(namespace)).collect::<Value>(),
        "destinationServiceAccounts": namespaces.iter().map(as_deployer).collect::<Value>(),
        "clusterResourceBlacklist": [{"group": "*", "kind": "*"}],
        "namespaceResourceWhitelist": kinds.collect::<Value>(),
    });
    if !argo.repositories.is_empty() {
        spec["sourceRepos"] = json!(argo.repositories);
    }
    // With the prefix, a tenant named `default` can't take the place of Argo CD's own project.
    argo.object("AppProject", &format!("tenantry-{tenant}"), tenant, spec)
}

/// The project, and for each namespace an Application that deploys the folder of its name from the first repository.
pub(super) fn objects(tenant: &TenantName, cluster: &ClusterName, all: &[NamespaceName], argo: &ArgoCd) -> Vec<Value> {
    // One Argo CD that serves several clusters has all their objects in one namespace.
    let distinct = |name: &str| if argo.server.is_some() { format!("{name}.{cluster}") } else { name.into() };
    let mut project = app_project(tenant, all, argo);
    let name = distinct(project.name());
    project["metadata"]["name"] = json!(name);
    let application = |namespace: &NamespaceName| {
        let source = json!({"repoURL": argo.repositories.first(), "targetRevision": "HEAD", "path": namespace});
        let spec = json!({"project": name, "source": source, "destination": argo.destination(namespace)});
        argo.object("Application", &distinct(namespace), tenant, spec)
    };
    [project].into_iter().chain(all.iter().map(application)).collect()
}
