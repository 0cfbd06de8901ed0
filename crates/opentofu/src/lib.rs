//! Runs the `tofu` program: bounded in number and in time, with encrypted state, and saying nothing secret.

mod process;
mod report;
mod root;
mod secrets;
mod workspace;

use std::path::{Path, PathBuf};

use domain::{RunEnding, config};
use tokio::process::Command;
use tokio::sync::{Mutex, Semaphore, SemaphorePermit};

pub use report::{Progress, Proposal};
pub use root::{Granted, Object, Root, StateName};
pub use workspace::Workspace;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// It can't be started at all.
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

pub struct OpenTofu {
    settings: config::OpenTofu,
    /// Of the database that has the states.
    url: String,
    turns: Semaphore,
    is_there: Mutex<bool>,
}

impl OpenTofu {
    pub fn new(settings: &config::OpenTofu, own: &config::Database) -> Self {
        Self {
            url: settings.database.as_ref().unwrap_or(own).url.clone(),
            turns: Semaphore::new(settings.concurrency),
            is_there: Mutex::default(),
            settings: settings.clone(),
        }
    }

    /// One of the places among the runs that a worker has at a time, first come, first served.
    pub async fn turn(&self) -> Option<SemaphorePermit<'_>> {
        self.turns.acquire().await.ok()
    }

    fn program(&self) -> PathBuf {
        self.settings.program.as_deref().map_or("tofu".into(), absolute)
    }

    /// Why no run could start, if none could. What an installer has yet to install isn't missed.
    pub async fn fault(&self) -> Option<String> {
        let program = if self.settings.installer.is_some() { Ok(()) } else { self.find().await };
        program.and_then(|()| secrets::keys(&self.settings)).err().map(|error| error.to_string())
    }

    /// Runs the installer, the first time.
    async fn find(&self) -> Result<()> {
        let mut is_there = self.is_there.lock().await;
        if !*is_there {
            if let Some(installer) = &self.settings.installer {
                self.succeed(&mut Command::new(installer), "`opentofu.installer` failed").await?;
            }
            let mut version = Command::new(self.program());
            self.succeed(version.arg("version"), "the worker can't run `tofu`; install it, or set `opentofu.program`")
                .await?;
            *is_there = true;
        }
        Ok(())
    }

    async fn succeed(&self, command: &mut Command, otherwise: &str) -> Result<()> {
        let output = command.stdin(std::process::Stdio::null()).kill_on_drop(true).output();
        let cause = match tokio::time::timeout(self.settings.timeout.0, output).await {
            Ok(Ok(output)) if output.status.success() => return Ok(()),
            Ok(Ok(output)) => String::from_utf8_lossy(&output.stderr).lines().last().unwrap_or_default().to_owned(),
            Ok(Err(error)) => error.to_string(),
            Err(_) => "it took longer than `opentofu.timeout`".into(),
        };
        Err(Error::Missing(format!("{otherwise} ({cause})")))
    }
}

/// `tofu` runs in a folder of its own, so it is given no relative path.
fn absolute(path: &Path) -> PathBuf {
    std::path::absolute(path).unwrap_or_else(|_| path.into())
}
