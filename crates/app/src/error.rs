use domain::{Code, Faults, Problem};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Refused(Box<Problem>),
    #[error(transparent)]
    Store(#[from] store::Error),
}

pub type Result<T> = std::result::Result<T, Error>;

pub(crate) fn refuse<T>(code: Code, detail: impl Into<String>) -> Result<T> {
    Err(Problem::new(code, detail).into())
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

impl Error {
    /// What the caller is told. The cause of a database's error goes only to the log.
    pub fn into_problem(self) -> Box<Problem> {
        let error = match self {
            Self::Refused(problem) => return problem,
            Self::Store(error) => error,
        };
        tracing::error!(%error, "a request failed");
        Box::new(if error.is_temporary() {
            Problem::new(Code::Unavailable, "The database can't be reached. Try again.")
        } else {
            Problem::new(Code::Internal, "Something went wrong. The server's log has the cause.")
        })
    }
}
