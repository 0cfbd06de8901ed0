//! Runs one command in a process group that can't outlive the worker.
//!
//! The group's leader is a shell that waits on a pipe. However the pipe comes to close (a time limit, a lost lease, the
//! worker's death), the shell interrupts the group, so that `tofu` saves its state and frees its lock, and later kills
//! it.

use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process_group};
use tokio::process::Command;
use tokio_util::sync::CancellationToken;

use crate::{Error, Result};

/// A worker that is still there ends the shell before it removes the run's folder.
const GUARD: &str = r#"trap '' HUP INT TERM; read -r _; kill -s INT 0; sleep 65; rm -rf "$1"; kill -s KILL 0"#;
/// How long an interrupted `tofu` has to save its state.
const GRACE: Duration = Duration::from_mins(1);

/// Returns whether the command succeeded. Its output must go to files, because a closed pipe kills `tofu` before it
/// saves its state.
pub(crate) async fn run(
    mut command: Command,
    folder: &Path,
    limit: Duration,
    stop: &CancellationToken,
) -> Result<bool> {
    let missing = |what: &'static str| move |error| Error::Missing(format!("the worker can't run {what}: {error}"));
    let mut guard = Command::new("/bin/sh");
    guard
        .args(["-c", GUARD, "tenantry-guard"])
        .arg(folder)
        .env_clear()
        .envs(std::env::var_os("PATH").map(|it| ("PATH", it)));
    guard.process_group(0).stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
    let mut guard = guard.spawn().map_err(missing("/bin/sh"))?;
    let group = guard.id().and_then(|id| Pid::from_raw(id.cast_signed())).ok_or(Error::Killed)?;

    let ended = async {
        let mut child =
            command.stdin(Stdio::null()).process_group(group.as_raw_pid()).spawn().map_err(missing("`tofu`"))?;
        let cause = tokio::select! {
            status = child.wait() => {
                let status = status?;
                return if status.signal().is_some() { Err(Error::Killed) } else { Ok(status.success()) };
            }
            () = tokio::time::sleep(limit) => Error::TimedOut,
            () = stop.cancelled() => Error::Interrupted,
        };
        drop(guard.stdin.take());
        match tokio::time::timeout(GRACE, child.wait()).await {
            Ok(Ok(status)) if status.success() => Ok(true),
            _ => Err(cause),
        }
    };
    let result = ended.await;
    // Providers outlive a `tofu` that was killed.
    let _ = kill_process_group(group, Signal::KILL);
    guard.wait().await?;
    result
}
