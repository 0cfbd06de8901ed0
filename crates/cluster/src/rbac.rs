//! What the roles and bindings that Tenantry installs have in common.

use domain::config::{self, SYSTEM_NAMESPACE, WORKER_ACCOUNT};
use serde_json::{Value, json};

pub(crate) const RBAC: &str = "rbac.authorization.k8s.io";

pub(crate) fn worker_subject(settings: &config::Cluster) -> Value {
    match &settings.worker_user {
        Some(user) => json!({"apiGroup": RBAC, "kind": "User", "name": user}),
        None => json!({"kind": "ServiceAccount", "name": WORKER_ACCOUNT, "namespace": SYSTEM_NAMESPACE}),
    }
}
