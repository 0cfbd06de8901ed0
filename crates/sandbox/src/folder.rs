//! The folder that a sandbox keeps its data in.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result};

use crate::files::{create_private, create_private_dir};
use crate::lock::Lock;
use crate::process::{Process, Signals};

/// This is long enough for the programs of a sandbox that was just killed to end.
const LOCK_TIMEOUT: Duration = Duration::from_secs(3);

/// While this exists, no program of another sandbox runs on the folder.
pub struct Folder {
    path: PathBuf,
    lock: Lock,
}

impl Folder {
    pub async fn claim(dir: &Path) -> Result<Folder> {
        create_private_dir(dir)?;
        let path = dir.canonicalize().with_context(|| format!("can't open {}", dir.display()))?;
        let lock = Lock::acquire(&path.join("sandbox.lock"), LOCK_TIMEOUT).await?.with_context(|| {
            format!("{} is in use by another sandbox: stop that one, or choose another folder", path.display())
        })?;
        Ok(Folder { path, lock })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn kubeconfig(&self) -> PathBuf {
        self.path.join("kubeconfig")
    }

    /// Returns a subfolder that other users can't enter, whatever the folder itself allows.
    pub fn private(&self, name: &str) -> Result<PathBuf> {
        let dir = self.path.join(name);
        create_private_dir(&dir)?;
        Ok(dir)
    }

    /// Starts a program that shares the claim on the folder, with a new log in `logs/<name>.log`.
    pub fn spawn(&self, name: &str, command: &mut Command, signals: Signals) -> Result<Process> {
        let log = self.private("logs")?.join(format!("{name}.log"));
        let output = create_private(&log)?;
        command.current_dir(&self.path).stdin(self.lock.share()?).stdout(output.try_clone()?).stderr(output);
        Process::spawn(name, command, signals, Some(log))
    }
}

/// Returns a command with an empty environment, so that the user's `PG*`, `ETCD_*` and proxy variables don't reach it.
pub fn isolated(program: &Path) -> Command {
    let mut command = Command::new(program);
    command.env_clear().env("LC_ALL", "C");
    command
}
