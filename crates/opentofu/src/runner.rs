//! Finds the `tofu` program, and limits how many runs a worker has at a time.

use std::path::{Path, PathBuf};

use domain::config;
use tokio::process::Command;
use tokio::sync::{Mutex, Semaphore, SemaphorePermit};

use crate::{Error, Result, secrets};

pub struct OpenTofu {
    pub(crate) settings: config::OpenTofu,
    /// The URL of the database that holds the states.
    pub(crate) url: String,
    run_slots: Semaphore,
    is_installed: Mutex<bool>,
}

impl OpenTofu {
    pub fn new(settings: &config::OpenTofu, own: &config::Database) -> Self {
        Self {
            url: settings.database.as_ref().unwrap_or(own).url.clone(),
            run_slots: Semaphore::new(settings.concurrency),
            is_installed: Mutex::default(),
            settings: settings.clone(),
        }
    }

    /// Waits for one of the worker's run slots. They are granted in the order of the requests.
    pub async fn turn(&self) -> Option<SemaphorePermit<'_>> {
        self.run_slots.acquire().await.ok()
    }

    pub(crate) fn program(&self) -> PathBuf {
        self.settings.program.as_deref().map_or("tofu".into(), absolute)
    }

    /// Returns the reason why no run could start, if there is one. A missing program is no error if an installer is
    /// configured.
    pub async fn fault(&self) -> Option<String> {
        let program = if self.settings.installer.is_some() { Ok(()) } else { self.find().await };
        program.and_then(|()| secrets::keys(&self.settings)).err().map(|error| error.to_string())
    }

    /// Runs the installer and checks that `tofu` starts, unless that has already succeeded.
    pub(crate) async fn find(&self) -> Result<()> {
        let mut is_installed = self.is_installed.lock().await;
        if !*is_installed {
            if let Some(installer) = &self.settings.installer {
                self.succeed(&mut Command::new(installer), "`opentofu.installer` failed").await?;
            }
            let mut version = Command::new(self.program());
            self.succeed(version.arg("version"), "the worker can't run `tofu`; install it, or set `opentofu.program`")
                .await?;
            *is_installed = true;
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
pub(crate) fn absolute(path: &Path) -> PathBuf {
    std::path::absolute(path).unwrap_or_else(|_| path.into())
}
