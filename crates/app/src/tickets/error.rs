use domain::{Code, Problem};

/// Why a sync ended early. It is to be tried again.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    TicketSystem(#[from] integrations::tickets::Error),
    #[error(transparent)]
    Store(#[from] store::Error),
    #[error(transparent)]
    App(#[from] crate::error::Error),
    #[error("the sync took too long")]
    TooSlow,
}

pub type Result<T> = std::result::Result<T, Error>;

/// Tells a refusal, which is an answer for the ticket, from what may go away by itself.
pub fn answer<T>(result: crate::error::Result<T>) -> Result<std::result::Result<T, Problem>> {
    match result {
        Err(crate::error::Error::Refused(problem)) if problem.code != Code::Unavailable => Ok(Err(*problem)),
        other => Ok(Ok(other?)),
    }
}
