//! The one way in: every change to a tenant becomes an operation here, and every operation changes state here.

mod addons;
mod ask;
mod assess;
mod books;
mod decisions;
mod drafts;
pub mod export;
mod growth;
mod line;
mod policies;
mod resolve;
mod review;
mod revoke;
mod run;
mod status;
mod submit;
pub mod tickets;
mod wish;

use std::sync::Arc;

use domain::config::Config;
use domain::{Faults, Problem};
use store::Store;

pub use addons::check_casualties;
pub use ask::{ChangeRequest, NamespaceRef, SubmitOptions};
pub use drafts::DraftQuery;
pub use policies::{PolicyError, check_policy};
pub use review::Reviewed;
pub use run::{Outcome, Report, Run, mode};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Refused(Box<Problem>),
    #[error(transparent)]
    Store(#[from] store::Error),
}

impl From<Problem> for Error {
    fn from(problem: Problem) -> Self {
        Self::Refused(problem.into())
    }
}

impl From<Faults> for Error {
    fn from(faults: Faults) -> Self {
        Problem::from(faults).into()
    }
}

pub type Result<T> = std::result::Result<T, Error>;

fn refuse<T>(code: domain::Code, detail: impl Into<String>) -> Result<T> {
    Err(Problem::new(code, detail).into())
}

#[derive(Clone)]
pub struct Intake {
    pub store: Store,
    pub config: Arc<Config>,
    policies: Option<Arc<policies::Policies>>,
}

impl Intake {
    /// Reads the Rego files that the configuration names.
    pub fn new(store: Store, config: Arc<Config>) -> std::result::Result<Self, PolicyError> {
        Ok(Self { store, policies: policies::Policies::load(&config.policies)?.map(Arc::new), config })
    }
}
