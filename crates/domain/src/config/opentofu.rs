use std::path::PathBuf;
use std::time::Duration;

use serde::Deserialize;
use utoipa::ToSchema;

use super::{Database, Period};
use crate::Faults;

/// How workers run `tofu`. The API reads none of these files.
#[derive(Clone, Debug, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct OpenTofu {
    /// The program to run. By default it is `tofu`, from `PATH`.
    #[schema(value_type = Option<String>)]
    pub program: Option<PathBuf>,
    /// A program that installs `program`, and is run when that is first needed.
    #[schema(value_type = Option<String>)]
    pub installer: Option<PathBuf>,
    /// A mirror that has every provider. Without it, they come from their registries.
    #[schema(value_type = Option<String>)]
    pub plugin_dir: Option<PathBuf>,
    /// The keys for OpenTofu's states. The first encrypts, and all of them can decrypt.
    #[schema(value_type = Vec<String>)]
    pub key_files: Vec<PathBuf>,
    /// Where the states are. By default in Tenantry's own database.
    pub database: Option<Database>,
    /// The folder for the runs' files and the provider cache. By default it is the system's temporary folder.
    #[schema(value_type = Option<String>)]
    pub work_dir: Option<PathBuf>,
    /// How many runs one worker has at a time.
    #[serde(default = "default_concurrency")]
    #[schema(minimum = 1, maximum = 100)]
    pub concurrency: usize,
    /// The time limit for each command.
    #[serde(default = "default_timeout")]
    pub timeout: Period,
    /// The worker's variables that a kubeconfig's credential plugin needs. Add-ons don't get them.
    #[serde(default)]
    pub cluster_env: Vec<String>,
}

fn default_concurrency() -> usize {
    2
}

fn default_timeout() -> Period {
    Period(Duration::from_mins(30))
}

impl OpenTofu {
    pub(super) fn paths(&mut self) -> impl Iterator<Item = &mut PathBuf> {
        let optional = [&mut self.program, &mut self.installer, &mut self.plugin_dir, &mut self.work_dir];
        optional.into_iter().flatten().chain(&mut self.key_files)
    }

    pub(super) fn check(&self, faults: &mut Faults) {
        if self.key_files.is_empty() {
            faults.add("/opentofu/keyFiles", "needs at least one file; states are never stored in the clear");
        }
        if self.timeout.0 < Duration::from_secs(1) {
            faults.add("/opentofu/timeout", "must be at least 1s");
        }
    }
}
