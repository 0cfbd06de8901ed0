//! An error in an input file, with its position.

use std::fmt;
use std::sync::Arc;

use serde::Serialize;

use super::entry::Entry;
use super::positions::Position;
use crate::terminal::views::plain;

#[derive(Serialize)]
pub struct FileFault {
    pub file: Arc<str>,
    /// This is `None` when the file as a whole can't be read.
    #[serde(flatten)]
    pub position: Option<Position>,
    /// The JSON Pointer of the request's field at that position.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub pointer: String,
    pub detail: String,
}

impl FileFault {
    pub fn whole(file: &Arc<str>, detail: impl ToString) -> Self {
        Self { file: file.clone(), position: None, pointer: String::new(), detail: detail.to_string() }
    }

    pub fn at(file: &Arc<str>, position: Position, detail: impl ToString) -> Self {
        Self { position: Some(position), ..Self::whole(file, detail) }
    }

    pub fn of(entry: &Entry, pointer: &str, detail: impl ToString) -> Self {
        Self { pointer: pointer.into(), ..Self::at(&entry.file, entry.positions.find(pointer), detail) }
    }
}

impl fmt::Display for FileFault {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let position = self
            .position
            .map(|Position { line, column }| format!(", line {line}, column {column}"))
            .unwrap_or_default();
        let field = if self.pointer.is_empty() { String::new() } else { format!(" {}:", self.pointer) };
        f.write_str(&plain(&format!("{}{position}:{field} {}", self.file, self.detail)))
    }
}
