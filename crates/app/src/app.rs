use std::sync::Arc;

use domain::config::Config;
use store::Store;

use crate::policies::{Policies, PolicyError};

#[derive(Debug, thiserror::Error)]
pub enum StartError {
    #[error(transparent)]
    Store(#[from] store::Error),
    #[error(transparent)]
    Policy(#[from] PolicyError),
}

/// What the use cases share. Each of them is a method of this type.
#[derive(Clone)]
pub struct App {
    pub config: Arc<Config>,
    pub(crate) store: Store,
    pub(crate) policies: Option<Arc<Policies>>,
}

impl App {
    /// Connects to the database, and reads the Rego files that the configuration names.
    pub async fn open(config: Arc<Config>) -> Result<Self, StartError> {
        Self::new(Store::open(&config.database).await?, config)
    }

    /// For a worker, whose tasks use the same store.
    pub fn new(store: Store, config: Arc<Config>) -> Result<Self, StartError> {
        Ok(Self { store, policies: Policies::load(&config.policies)?.map(Arc::new), config })
    }
}
