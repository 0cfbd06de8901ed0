//! Readiness probes for the control plane's programs. Each fails until its program is ready.

use anyhow::{Result, ensure};
use k8s_openapi::api::core::v1::{ResourceQuota, ServiceAccount};
use k8s_openapi::api::rbac::v1::ClusterRole;
use kube::api::{DeleteParams, GetParams, Patch, PatchParams};
use kube::core::Request;
use kube::{Api, Client};
use serde_json::json;
use tokio::net::TcpStream;

use crate::FIELD_OWNER;
use crate::ports::Port;

pub async fn accepts(port: &Port) -> Result<()> {
    TcpStream::connect(("127.0.0.1", port.number)).await?;
    Ok(())
}

pub async fn serves(client: &Client) -> Result<()> {
    client.request_text(Request::new("").get("readyz", &GetParams::default())?).await?;
    Ok(())
}

/// On a resumed cluster, only a new object shows that the controllers are at work, hence the short-lived quota.
pub async fn reconciles(client: &Client) -> Result<()> {
    const PROBE: &str = "sandbox-probe";
    Api::<ServiceAccount>::namespaced(client.clone(), "default").get("default").await?;
    let admin = Api::<ClusterRole>::all(client.clone()).get("admin").await?;
    ensure!(admin.rules.is_some_and(|rules| !rules.is_empty()), "the ClusterRoles aren't aggregated");

    let quotas = Api::<ResourceQuota>::namespaced(client.clone(), "kube-public");
    let quota = json!({
        "apiVersion": "v1",
        "kind": "ResourceQuota",
        "metadata": {"name": PROBE},
        "spec": {"hard": {"pods": "0"}},
    });
    let quota = quotas.patch(PROBE, &PatchParams::apply(FIELD_OWNER), &Patch::Apply(quota)).await?;
    ensure!(quota.status.and_then(|status| status.used).is_some(), "a new quota gets no status");
    quotas.delete(PROBE, &DeleteParams::default()).await?;
    Ok(())
}
