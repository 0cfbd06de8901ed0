//! Asks the user for confirmation.

use std::io::{BufRead, IsTerminal};

use anyhow::{Result, bail};

pub fn is_interactive() -> bool {
    std::io::stdin().is_terminal()
}

/// Fails unless the answer on standard input is yes.
pub fn confirm(question: &str) -> Result<()> {
    eprint!("{question} [y/N] ");
    let answer = std::io::stdin().lock().lines().next().transpose()?.unwrap_or_default();
    if !["y", "yes"].contains(&answer.trim().to_lowercase().as_str()) {
        bail!("nothing was done; answer yes, or pass --yes");
    }
    Ok(())
}
