//! File locks that last until the programs started under them are gone.

use std::fs::{File, TryLockError};
use std::path::Path;
use std::process::Stdio;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};

use crate::files::create_private;

pub struct Lock(File);

impl Lock {
    /// Returns `None` if someone else still holds the lock after `timeout`.
    pub async fn acquire(path: &Path, timeout: Duration) -> Result<Option<Lock>> {
        let file = create_private(path)?;
        let began = Instant::now();
        loop {
            match file.try_lock() {
                Ok(()) => return Ok(Some(Lock(file))),
                Err(TryLockError::WouldBlock) if began.elapsed() >= timeout => return Ok(None),
                Err(TryLockError::WouldBlock) => tokio::time::sleep(Duration::from_millis(50)).await,
                Err(TryLockError::Error(error)) => {
                    return Err(error).with_context(|| format!("can't lock {}", path.display()));
                }
            }
        }
    }

    /// Returns an empty standard input that makes a program, and its children, hold the lock too.
    pub fn share(&self) -> Result<Stdio> {
        Ok(self.0.try_clone().context("can't pass a lock on to a program")?.into())
    }
}
