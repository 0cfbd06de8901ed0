//! Runs PostgreSQL, which refuses to be root, as `nobody` when this process is root.
//!
//! Its programs and its data may lie under folders that only root can enter, and those aren't the sandbox's to open
//! up. So it keeps one capability, `CAP_DAC_OVERRIDE`. An ordinary container grants that one, but neither the
//! narrower `CAP_DAC_READ_SEARCH` nor user namespaces.

use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, anyhow};
use rustix::process::geteuid;

const NOBODY: u32 = 65534;
const REFUSED: &str = "PostgreSQL refuses to run as root, and privileges can't be dropped here: run as another user";

/// Makes `dir` belong to the user that [`spawn`] runs programs as.
pub fn hand_over(dir: &Path) -> Result<()> {
    if geteuid().is_root() {
        std::os::unix::fs::chown(dir, Some(NOBODY), Some(NOBODY)).context(REFUSED)?;
    }
    Ok(())
}

/// Calls `start` with `command` set up not to run as root.
pub fn spawn<T: Send>(command: &mut Command, start: impl FnOnce(&mut Command) -> Result<T> + Send) -> Result<T> {
    if !geteuid().is_root() {
        return start(command);
    }
    // Capabilities belong to a thread, so a short-lived one leaves the rest of the process as it was.
    std::thread::scope(|scope| {
        let thread = scope.spawn(|| {
            pass_on_file_access().context(REFUSED)?;
            start(command.uid(NOBODY).gid(NOBODY))
        });
        thread.join().map_err(|_| anyhow!("the thread that drops privileges panicked"))?
    })
}

#[cfg(target_os = "linux")]
fn pass_on_file_access() -> Result<()> {
    use rustix::thread::{self, CapabilitiesSecureBits, CapabilitySet};

    let mut sets = thread::capabilities(None)?;
    sets.inheritable = CapabilitySet::DAC_OVERRIDE;
    thread::set_capabilities(None, sets)?;
    thread::configure_capability_in_ambient_set(CapabilitySet::DAC_OVERRIDE, true)?;
    // Without this bit, setuid(2) clears the capability and access(2) ignores it.
    thread::set_capabilities_secure_bits(
        thread::capabilities_secure_bits()? | CapabilitiesSecureBits::NO_SETUID_FIXUP,
    )?;
    Ok(thread::set_no_new_privs(true)?)
}

#[cfg(not(target_os = "linux"))]
fn pass_on_file_access() -> Result<()> {
    Err(anyhow!("only Linux has capabilities"))
}
