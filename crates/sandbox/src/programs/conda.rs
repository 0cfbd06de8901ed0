//! Installs programs from conda-forge into the user's cache.

use std::io::stderr;
use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result};

use crate::files::{create_private_dir, remove_dir_if_present, write_private};
use crate::lock::Lock;
use crate::process::{Process, Signals};

const INSTALLERS: [&str; 3] = ["micromamba", "mamba", "conda"];

/// Returns the `bin` folder of the environment `name`, first installing `packages` there unless that has been done.
/// `what` describes them to the user.
///
/// An environment can't be moved, so it is built in place, under a lock, and counts only once it is marked complete.
pub async fn install(name: &str, what: &str, packages: &[&str]) -> Result<PathBuf> {
    let cache = dirs::cache_dir().context("can't find the user's cache folder: set HOME")?.join("tenantry");
    let prefix = cache.join(name);
    let (bin, complete) = (prefix.join("bin"), prefix.join(".complete"));
    if complete.exists() {
        return Ok(bin);
    }
    let installer = INSTALLERS.iter().find_map(|name| which::which(name).ok()).with_context(|| {
        format!(
            "the sandbox needs {what}. Install micromamba, mamba or conda, and it will fetch that from conda-forge; \
             or put the programs on PATH yourself"
        )
    })?;

    create_private_dir(&cache)?;
    let lock_file = cache.join("install.lock");
    let mut lock = Lock::acquire(&lock_file, Duration::ZERO).await?;
    if lock.is_none() {
        eprintln!("Waiting for another sandbox to finish installing into {}", cache.display());
        lock = Lock::acquire(&lock_file, Duration::MAX).await?;
    }
    let lock = lock.with_context(|| format!("can't lock {}", lock_file.display()))?;
    if complete.exists() {
        return Ok(bin);
    }

    eprintln!("Installing {what} from conda-forge into {}", prefix.display());
    remove_dir_if_present(&prefix)?;
    let mut command = Command::new(&installer);
    command.args(["create", "--yes", "--override-channels", "--channel", "conda-forge", "--prefix"]);
    command.arg(&prefix).args(packages).stdin(lock.share()?).stdout(stderr());
    let process = Process::spawn(&installer.to_string_lossy(), &mut command, Signals::USUAL, None)?;
    process.finish().await.with_context(|| format!("can't install {what} from conda-forge"))?;
    write_private(&complete, "")?;
    Ok(bin)
}
