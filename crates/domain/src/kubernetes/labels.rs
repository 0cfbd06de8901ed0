//! The labels and annotations that Tenantry writes or reads.

pub const PREFIX: &str = "tenantry.dev/";
pub const INSTALLATION: &str = "tenantry.dev/installation";
pub const TENANT_ID: &str = "tenantry.dev/tenant-id";
pub const TENANT_NAME: &str = "tenantry.dev/tenant";
pub const POOL: &str = "tenantry.dev/pool";
pub const FENCES: &str = "tenantry.dev/fences";
/// A namespace that was granted no node ports has this label with the value `deny`.
pub const NODE_PORTS: &str = "tenantry.dev/node-ports";
/// A namespace has this label while its tenant has deletion protection.
pub const PROTECTED: &str = "tenantry.dev/protected";

// Annotations on a namespace, from which the admission policies learn what its tenant has. Lists have commas.
pub const UNLABELLED_POOL: &str = "tenantry.dev/unlabelled-pool";
pub const POOL_TAINTS: &str = "tenantry.dev/pool-taints";
pub const STORAGE_CLASSES: &str = "tenantry.dev/storage-classes";
pub const INGRESS_CLASSES: &str = "tenantry.dev/ingress-classes";
pub const INGRESS_HOSTS: &str = "tenantry.dev/ingress-hosts";

/// An annotation that people put on a namespace: the time until which automatic repair leaves it alone.
pub const PAUSE_REPAIR: &str = "tenantry.dev/pause-repair-until";

pub const TENANT: &str = "tenant";
pub const COST_CENTER: &str = "cost-center";
pub const ENV: &str = "env";
pub const POD_SECURITY: &str = "pod-security.kubernetes.io/enforce";
pub const NAMESPACE_NAME: &str = "kubernetes.io/metadata.name";

/// Whether Kubernetes or Tenantry gives this key a meaning.
pub fn is_acted_on(key: &str) -> bool {
    let Some((domain, _)) = key.split_once('/') else {
        return [TENANT, COST_CENTER, ENV].contains(&key);
    };
    let within = |parent| domain.strip_suffix(parent).is_some_and(|rest: &str| rest.is_empty() || rest.ends_with('.'));
    domain != "app.kubernetes.io" && ["kubernetes.io", "k8s.io", "tenantry.dev"].into_iter().any(within)
}
