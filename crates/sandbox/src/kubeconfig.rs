//! Self-contained kubeconfigs with a single context.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
use k8s_openapi::api::authentication::v1::TokenRequest;
use k8s_openapi::api::core::v1::ServiceAccount;
use kube::api::PostParams;
use kube::config::{KubeConfigOptions, Kubeconfig};
use kube::{Api, Client, Config};
use serde_json::{Value, json};
use tokio::process::Command;

use crate::certificates::Certificates;
use crate::files::{read, write_private};

const CONTEXT: &str = "tenantry-sandbox";
/// A cluster other than the sandbox's may grant less.
const TOKEN_SECONDS: i64 = 10 * 365 * 24 * 60 * 60;

pub fn write_for_administrator(server: &str, certificates: &Certificates, file: &Path) -> Result<()> {
    let inline = |file| read(file).map(|pem| BASE64_STANDARD.encode(pem));
    let cluster = json!({"server": server, "certificate-authority-data": inline(&certificates.authority)?});
    let user = json!({
        "client-certificate-data": inline(&certificates.administrator.public)?,
        "client-key-data": inline(&certificates.administrator.private)?,
    });
    write(&cluster, &user, file)
}

pub async fn write_for_service_account(administrator: &Path, namespace: &str, name: &str, file: &Path) -> Result<()> {
    let request: TokenRequest = serde_json::from_value(json!({"spec": {"expirationSeconds": TOKEN_SECONDS}}))?;
    let accounts = Api::<ServiceAccount>::namespaced(client(administrator).await?, namespace);
    let answer = accounts.create_token_request(name, &PostParams::default(), &request).await;
    let answer = answer.with_context(|| format!("can't get a token for the ServiceAccount {namespace}/{name}"))?;
    let token = answer.status.context("the cluster answered a TokenRequest without a token")?.token;

    let config: Value = serde_saphyr::from_str(&read(administrator)?)?;
    write(&config["clusters"][0]["cluster"], &json!({"token": token}), file)
}

/// Copies the current context of `source`, with the contents of the certificates and keys that it refers to.
pub async fn copy_current_context(kubectl: &Path, source: &Path, file: &Path) -> Result<()> {
    let mut view = Command::new(kubectl);
    view.args(["config", "view", "--minify", "--flatten", "--kubeconfig"]).arg(source);
    let output = view.output().await.with_context(|| format!("can't start {}", kubectl.display()))?;
    let complaint = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "can't use the kubeconfig {}: {}", source.display(), complaint.trim());
    write_private(file, &String::from_utf8(output.stdout)?)
}

pub async fn client(file: &Path) -> Result<Client> {
    let kubeconfig = Kubeconfig::read_from(file)?;
    let mut config = Config::from_custom_kubeconfig(kubeconfig, &KubeConfigOptions::default()).await?;
    // A proxy named by the environment can't reach this machine's loopback.
    if config.cluster_url.host() == Some("127.0.0.1") {
        config.proxy_url = None;
    }
    Client::try_from(config).with_context(|| format!("can't use the kubeconfig {}", file.display()))
}

fn write(cluster: &Value, user: &Value, file: &Path) -> Result<()> {
    let config = json!({
        "apiVersion": "v1",
        "kind": "Config",
        "clusters": [{"name": CONTEXT, "cluster": cluster}],
        "users": [{"name": CONTEXT, "user": user}],
        "contexts": [{"name": CONTEXT, "context": {"cluster": CONTEXT, "user": CONTEXT}}],
        "current-context": CONTEXT,
    });
    write_private(file, &serde_saphyr::to_string(&config)?)
}
