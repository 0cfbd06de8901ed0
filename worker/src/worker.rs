use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use app::App;
use cluster::{ConnectError, Credentials};
use domain::config::Config;
use domain::{ClusterName, IntegrationName};
use integrations::tickets::TicketClient;
use integrations::webhooks::Sender;
use store::Store;
use tokio_util::sync::CancellationToken;

use crate::opentofu::Tofu;
use crate::reconcile::{Link, WatchCache};

#[derive(Debug, thiserror::Error)]
pub enum StartError {
    #[error(transparent)]
    App(#[from] app::StartError),
    #[error(transparent)]
    Store(#[from] store::Error),
    #[error("cluster {0}: {1}")]
    Cluster(ClusterName, ConnectError),
    #[error("`opentofu.database`: {0}")]
    States(store::Error),
}

/// What all of a worker's tasks share.
pub struct Worker {
    pub(crate) app: App,
    pub(crate) store: Store,
    pub(crate) clusters: BTreeMap<ClusterName, Link>,
    pub(crate) watch_cache: WatchCache,
    pub(crate) tofu: Option<Tofu>,
    pub(crate) ticket_clients: BTreeMap<IntegrationName, TicketClient>,
    pub(crate) webhook_sender: Option<Sender>,
    /// Interrupts the runs of `tofu`.
    pub(crate) interrupt: CancellationToken,
}

impl Worker {
    /// Connects to the database, and reads the credentials. The clusters needn't be up.
    pub async fn open(config: Arc<Config>) -> Result<Self, StartError> {
        let store = Store::open(&config.database).await?;
        let mut clusters = BTreeMap::new();
        for (name, settings) in &config.clusters {
            let connect = async |kubeconfig: &Option<PathBuf>, context: &Option<String>| {
                let credentials = Credentials::load(kubeconfig.as_deref(), context.as_deref()).await;
                credentials.map(Credentials::connect).map_err(|error| StartError::Cluster(name.clone(), error))
            };
            let cluster = connect(&settings.kubeconfig, &settings.context).await?;
            let management = match settings.cluster_api.as_ref().filter(|found| found.kubeconfig.is_some()) {
                Some(found) => connect(&found.kubeconfig, &found.context).await?,
                None => cluster.clone(),
            };
            clusters.insert(name.clone(), Link::new(cluster, management, settings.concurrency));
        }
        // One integration or certificate that is faulty doesn't keep the worker from running operations.
        let mut ticket_clients = BTreeMap::new();
        for (name, settings) in &config.integrations {
            match TicketClient::new(settings) {
                Ok(client) => drop(ticket_clients.insert(name.clone(), client)),
                Err(error) => tracing::error!(integration = %name, %error, "its tickets aren't followed"),
            }
        }
        let sender = (!config.webhooks.key_files.is_empty()).then(|| Sender::new(&config.webhooks));
        let webhook_sender = sender.and_then(|sender| {
            sender.inspect_err(|error| tracing::error!(?error, "this worker can't deliver webhooks")).ok()
        });
        Ok(Self {
            tofu: Tofu::new(&config, &store).map_err(StartError::States)?,
            app: App::new(store.clone(), config)?,
            store,
            clusters,
            watch_cache: WatchCache::default(),
            ticket_clients,
            webhook_sender,
            interrupt: CancellationToken::new(),
        })
    }

    /// For the commands that work on OpenTofu's states. They need no cluster.
    pub async fn open_tofu(config: Arc<Config>) -> Result<Option<Tofu>, StartError> {
        Tofu::new(&config, &Store::open(&config.database).await?).map_err(StartError::States)
    }
}
