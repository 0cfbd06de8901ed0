//! The ways in which a run can fail.

use domain::RunEnding;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The run can't be started at all.
    #[error("{0}")]
    Missing(String),
    #[error("{0}")]
    Failed(String),
    #[error("it passed its time limit")]
    TimedOut,
    #[error("it was killed")]
    Killed,
    #[error("its state couldn't be saved")]
    Unsaved,
    #[error("it was interrupted")]
    Interrupted,
    #[error("another run has the state")]
    Locked,
}

impl Error {
    pub fn ending(&self) -> RunEnding {
        match self {
            Self::Missing(_) | Self::Failed(_) => RunEnding::Failed,
            Self::TimedOut => RunEnding::TimedOut,
            Self::Killed | Self::Unsaved => RunEnding::Killed,
            Self::Interrupted => RunEnding::Interrupted,
            Self::Locked => RunEnding::Locked,
        }
    }
}

impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Self {
        Self::Failed(format!("its folder can't be used: {error}"))
    }
}

pub type Result<T> = std::result::Result<T, Error>;
