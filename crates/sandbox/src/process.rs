//! Programs that can't outlive this process.
//!
//! Each program runs in a process group of its own, out of reach of a terminal's Ctrl-C. The group's leader is a
//! shell that waits on a pipe from this process. The kernel closes the pipe however this process ends, and the shell
//! then ends the group. Unlike Linux's parent-death signal, this doesn't depend on the thread that started it.

use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use anyhow::{Context, Error, Result, anyhow};
use rustix::process::{Pid, Signal, kill_process, kill_process_group};
use tokio::time::{sleep, timeout};

const WATCHDOG: &str = r#"trap '' HUP INT QUIT TERM; read -r _; kill -s "$1" 0; sleep 1; kill -s KILL 0"#;
const STOP_TIMEOUT: Duration = Duration::from_secs(5);
const READY_TIMEOUT: Duration = Duration::from_secs(120);
const PROBE_TIMEOUT: Duration = Duration::from_secs(10);
const POLL: Duration = Duration::from_millis(50);
const LOG_LINES: usize = 20;

/// How a program is told to end.
#[derive(Clone, Copy)]
pub struct Signals {
    pub on_stop: Signal,
    /// The signal to send when this process is gone, by the name that `kill -s` takes. SIGKILL follows a second later.
    pub on_orphaned: &'static str,
}

impl Signals {
    pub const USUAL: Signals = Signals { on_stop: Signal::TERM, on_orphaned: "KILL" };
}

/// Dropping it stops the program, and blocks until it is gone.
pub struct Process {
    name: String,
    child: Mutex<Child>,
    on_stop: Signal,
    log: Option<PathBuf>,
    watchdog: Watchdog,
}

impl Process {
    /// `log` is the file, if any, that `command` sends its output to. Errors quote the end of it.
    pub fn spawn(name: &str, command: &mut Command, signals: Signals, log: Option<PathBuf>) -> Result<Process> {
        let watchdog = Watchdog::spawn(signals.on_orphaned)?;
        let child = command.process_group(watchdog.group().as_raw_pid()).spawn();
        let child = child.with_context(|| format!("can't start {}", command.get_program().display()))?;
        Ok(Process { name: name.into(), child: Mutex::new(child), on_stop: signals.on_stop, log, watchdog })
    }

    /// Ends the program with `signal`, and starts `command` in its place.
    pub fn restart(&self, signal: Signal, command: &mut Command) -> Result<()> {
        let mut child = self.child.lock().unwrap_or_else(PoisonError::into_inner);
        stop(&mut child, signal);
        let started = command.process_group(self.watchdog.group().as_raw_pid()).spawn();
        *child = started.with_context(|| format!("can't start {} again", self.name))?;
        Ok(())
    }

    /// Waits for a program that is meant to end, and fails unless it succeeds.
    pub async fn finish(self) -> Result<()> {
        match self.exit().await? {
            status if status.success() => Ok(()),
            status => Err(self.error(&format!("failed ({status})"))),
        }
    }

    /// Resolves when a program that is meant to keep running ends.
    pub async fn failure(&self) -> Error {
        self.exit().await.map_or_else(|error| error, |status| self.error(&format!("exited ({status})")))
    }

    /// Repeats `probe` until it succeeds. Fails as soon as the program ends.
    pub async fn ready<T, F: Future<Output = Result<T>>>(&self, probe: impl Fn() -> F) -> Result<T> {
        let began = Instant::now();
        loop {
            let error = tokio::select! {
                failure = self.failure() => return Err(failure),
                answer = timeout(PROBE_TIMEOUT, probe()) => match answer {
                    Ok(Ok(value)) => return Ok(value),
                    Ok(Err(error)) => error,
                    Err(_) => anyhow!("it doesn't answer"),
                },
            };
            if began.elapsed() > READY_TIMEOUT {
                return Err(self.error(&format!("isn't ready after {READY_TIMEOUT:?} ({error:#})")));
            }
            sleep(POLL).await;
        }
    }

    async fn exit(&self) -> Result<ExitStatus> {
        loop {
            let status = self.child.lock().unwrap_or_else(PoisonError::into_inner).try_wait();
            match status.with_context(|| format!("can't wait for {}", self.name))? {
                Some(status) => return Ok(status),
                None => sleep(POLL).await,
            }
        }
    }

    fn error(&self, what: &str) -> Error {
        match &self.log {
            Some(log) => anyhow!("{} {what}. The end of {}:\n{}", self.name, log.display(), tail(log)),
            None => anyhow!("{} {what}", self.name),
        }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        stop(self.child.get_mut().unwrap_or_else(PoisonError::into_inner), self.on_stop);
    }
}

fn stop(child: &mut Child, signal: Signal) {
    if let Ok(None) = child.try_wait() {
        let _ = kill_process(Pid::from_child(child), signal);
    }
    let began = Instant::now();
    while matches!(child.try_wait(), Ok(None)) && began.elapsed() < STOP_TIMEOUT {
        std::thread::sleep(Duration::from_millis(5));
    }
    let _ = child.kill();
    let _ = child.wait();
}

struct Watchdog(Child);

impl Watchdog {
    fn spawn(signal: &str) -> Result<Watchdog> {
        let mut shell = Command::new("/bin/sh");
        shell.args(["-c", WATCHDOG, "tenantry-watchdog", signal]).process_group(0);
        shell.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        Ok(Watchdog(shell.spawn().context("can't start /bin/sh")?))
    }

    fn group(&self) -> Pid {
        Pid::from_child(&self.0)
    }
}

impl Drop for Watchdog {
    fn drop(&mut self) {
        let _ = kill_process_group(self.group(), Signal::KILL);
        let _ = self.0.wait();
    }
}

fn tail(log: &Path) -> String {
    let bytes = std::fs::read(log).unwrap_or_default();
    let text = String::from_utf8_lossy(&bytes);
    let lines: Vec<_> = text.lines().collect();
    lines[lines.len().saturating_sub(LOG_LINES)..].join("\n")
}
