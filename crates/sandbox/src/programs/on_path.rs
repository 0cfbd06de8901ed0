//! Programs that are installed already.

use std::ffi::OsStr;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

use tokio::process::Command;

use crate::folder::isolated;

const TIMEOUT: Duration = Duration::from_secs(10);

/// A major and a minor version.
pub type Version = (u32, u32);

/// Returns the first program of this name that prints a suitable version when given `args`, as an absolute path.
pub async fn find(name: impl AsRef<OsStr>, args: &[&str], suitable: RangeInclusive<Version>) -> Option<PathBuf> {
    let candidates: Vec<_> = which::which_all(name).ok()?.collect();
    for program in candidates.iter().flat_map(std::path::absolute) {
        if output(&program, args).await.as_deref().and_then(version).is_some_and(|found| suitable.contains(&found)) {
            return Some(program);
        }
    }
    None
}

/// Runs the program as the sandbox would, so a wrapper that needs the user's environment gives nothing.
pub async fn output(program: &Path, args: &[&str]) -> Option<String> {
    let mut command = Command::from(isolated(program));
    // Some wrappers of kubectl first ask the user's cluster for its version.
    command.args(args).env("KUBECONFIG", "/dev/null").stdin(Stdio::null()).kill_on_drop(true);
    let output = tokio::time::timeout(TIMEOUT, command.output()).await.ok()?.ok()?;
    String::from_utf8(output.stdout).ok().filter(|_| output.status.success())
}

fn version(text: &str) -> Option<Version> {
    text.split(|c: char| !c.is_ascii_digit() && c != '.').find_map(|word| {
        let mut numbers = word.split('.');
        Some((numbers.next()?.parse().ok()?, numbers.next()?.parse().ok()?))
    })
}

#[cfg(test)]
mod tests {
    use super::version;

    #[test]
    fn reads_each_programs_way_of_printing_a_version() {
        assert_eq!(version("postgres (PostgreSQL) 15.18 (Debian 15.18-0+deb12u1)"), Some((15, 18)));
        assert_eq!(version("Client Version: v1.32.4-dispatcher\nKustomize Version: v5.5.0"), Some((1, 32)));
        assert_eq!(version("etcd Version: 3.4.16\nGo Version: go1.13.15"), Some((3, 4)));
        assert_eq!(version("postgres (PostgreSQL) 19devel"), None);
    }
}
