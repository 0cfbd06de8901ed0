//! Loads the configuration: a YAML file, with `TENANTRY_*` variables over it.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use domain::config::Config;
use domain::document;
use domain::schema::{Draft, Reader};
use heck::ToShoutySnakeCase;
use serde_json::{Value, json};

#[derive(clap::Args)]
pub struct ConfigFile {
    /// The configuration file
    #[arg(long, value_name = "FILE", env = "TENANTRY_CONFIG")]
    pub(super) config: PathBuf,
}

impl ConfigFile {
    pub fn load(&self) -> Result<Config> {
        load(&self.config, |name| std::env::var(name).ok())
    }
}

pub fn load(file: &Path, variable: impl Fn(&str) -> Option<String>) -> Result<Config> {
    read(file, variable)?.into_result().with_context(|| in_file(file))
}

pub(super) fn in_file(file: &Path) -> String {
    format!("in the configuration {}", file.display())
}

pub(super) fn read(file: &Path, variable: impl Fn(&str) -> Option<String>) -> Result<Draft<Config>> {
    let in_file = || in_file(file);
    let mut settings = document::one_yaml(&std::fs::read(file).with_context(in_file)?).with_context(in_file)?;
    let reader = Reader::<Config>::default();
    for (path, kind) in reader.settings() {
        let name = format!("TENANTRY_{}", path.join("_").to_shouty_snake_case());
        let Some(text) = variable(&name) else { continue };
        let value =
            if kind == "string" { Value::from(text) } else { document::one_yaml(text.as_bytes()).context(name)? };
        json_patch::merge(&mut settings, &path.into_iter().rfold(value, |inner, key| json!({key: inner})));
    }
    let mut draft = reader.read(settings).with_context(in_file)?;
    draft.value.check(&mut draft.faults);
    draft.value.anchor(file.parent().unwrap_or(file));
    Ok(draft)
}
