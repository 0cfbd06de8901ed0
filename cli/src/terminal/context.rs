//! What every command works with: the API client and the output format.

use anyhow::Result;
use serde::Serialize;

use super::client::Client;
use super::output::{Format, say};

pub struct Terminal {
    pub(super) client: Client,
    pub(super) output: Option<Format>,
}

impl Terminal {
    pub fn to(url: &str, token: &str) -> Result<Self> {
        Ok(Self { client: Client::new(url, token)?, output: None })
    }

    /// Prints a message for the user. With `-o` it goes to standard error, so that standard output is only data.
    pub(super) fn print_message(&self, text: impl std::fmt::Display) {
        if self.output.is_some() { eprintln!("{text}") } else { say!("{text}") }
    }

    /// Prints data if `-o` asks for it.
    pub(super) fn emit(&self, data: &impl Serialize) -> Result<()> {
        match self.output {
            Some(Format::Json) => say!("{}", serde_json::to_string_pretty(data)?),
            Some(Format::Yaml) => say!("{}", serde_saphyr::to_string(data)?.trim_end()),
            None => {}
        }
        Ok(())
    }

    /// Prints data if `-o` asks for it, and otherwise its view.
    pub(super) fn show<T: Serialize>(&self, data: &T, view: impl FnOnce(&T) -> String) -> Result<()> {
        if self.output.is_none() {
            say!("{}", view(data));
        }
        self.emit(data)
    }
}
