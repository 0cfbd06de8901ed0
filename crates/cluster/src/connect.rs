use std::path::{Path, PathBuf};
use std::time::Duration;

use hyper_util::client::legacy::Client as HttpClient;
use hyper_util::client::legacy::connect::HttpConnector;
use hyper_util::rt::{TokioExecutor, TokioTimer};
use kube::client::ConfigExt;
use kube::config::{KubeConfigOptions, Kubeconfig};
use tower::{BoxError, ServiceBuilder};

use crate::call::temporary;
use crate::{Cluster, Error};

#[derive(Debug, thiserror::Error)]
pub enum ConnectError {
    #[error("the kubeconfig {} can't be used: {cause}", file.display())]
    File { file: PathBuf, cause: kube::config::KubeconfigError },
    #[error("there is no usable kubeconfig in KUBECONFIG or ~/.kube: {0}")]
    Ambient(#[from] kube::config::KubeconfigError),
    #[error("no `kubeconfig` is configured, and this isn't running in a cluster: {0}")]
    InCluster(#[from] kube::config::InClusterError),
}

/// An API server's address, and the credentials for it.
pub struct Credentials(kube::Config);

impl Credentials {
    /// Loads the credentials from a kubeconfig, or else uses those of the pod that this runs in.
    pub async fn load(kubeconfig: Option<&Path>, context: Option<&str>) -> Result<Self, ConnectError> {
        let Some(file) = kubeconfig else { return Ok(Self(kube::Config::incluster()?)) };
        let options = KubeConfigOptions { context: context.map(Into::into), ..KubeConfigOptions::default() };
        let config = async { kube::Config::from_custom_kubeconfig(Kubeconfig::read_from(file)?, &options).await };
        config.await.map(Self).map_err(|cause| ConnectError::File { file: file.into(), cause })
    }

    /// Loads the credentials that kubectl would use.
    pub async fn ambient() -> Result<Self, ConnectError> {
        Ok(Self(kube::Config::from_kubeconfig(&KubeConfigOptions::default()).await?))
    }

    pub fn server(&self) -> String {
        self.0.cluster_url.to_string()
    }

    /// Nothing is tried yet, so a credential plugin that fails holds up only the calls to its own cluster.
    pub fn connect(self) -> Cluster {
        let mut config = self.0;
        config.default_retry = false;
        Cluster { config: config.into(), client: Default::default() }
    }
}

impl Cluster {
    pub fn server(&self) -> String {
        self.config.cluster_url.to_string().trim_end_matches('/').into()
    }

    pub(crate) async fn client(&self) -> Result<kube::Client, Error> {
        let mut known = self.client.lock().await;
        if let Some(client) = &*known {
            return Ok(client.clone());
        }
        // This may run a credential plugin.
        let config = kube::Config::clone(&self.config);
        let make =
            move || if config.proxy_url.is_some() { config.try_into() } else { direct(&config) }.map_err(temporary);
        Ok(known.insert(tokio::task::spawn_blocking(make).await.map_err(temporary)??).clone())
    }

    /// The next call gets new credentials, as it must when a plugin's certificate has expired.
    pub(crate) async fn forget_credentials(&self) {
        *self.client.lock().await = None;
    }
}

/// kube's own connector leaves Nagle's algorithm on, which stalls the first calls of each connection for 40 ms.
fn direct(config: &kube::Config) -> kube::Result<kube::Client> {
    let mut connector = HttpConnector::new();
    connector.enforce_http(false);
    connector.set_nodelay(true);
    connector.set_keepalive(Some(Duration::from_secs(30)));
    let connections = HttpClient::builder(TokioExecutor::new())
        .pool_timer(TokioTimer::new())
        .build(config.rustls_https_connector_with_connector(connector)?);
    let service = ServiceBuilder::new()
        .layer(config.base_uri_layer())
        .option_layer(config.auth_layer()?)
        .layer(config.extra_headers_layer()?)
        .map_err(BoxError::from)
        .service(connections);
    Ok(kube::Client::new(service, &config.default_namespace))
}
