//! The configuration file, and the `tenantry config` commands.

mod check;
mod file;

use anyhow::Result;

pub use self::file::{ConfigFile, load};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Name each fault in the configuration and in the files that it refers to
    Check(check::Check),
}

impl Command {
    pub async fn run(self) -> Result<()> {
        match self {
            Self::Check(check) => check.run().await,
        }
    }
}
