//! What is wrong in a file, and where.

use std::fmt;
use std::sync::Arc;

use serde::Serialize;

use super::source::Entry;
use super::spots::Spot;
use crate::terminal::views::plain;

#[derive(Serialize)]
pub struct FileFault {
    pub file: Arc<str>,
    /// Absent where the file as a whole can't be read.
    #[serde(flatten)]
    pub spot: Option<Spot>,
    /// The field of the request that the spot stands for.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub pointer: String,
    pub detail: String,
}

impl FileFault {
    pub fn whole(file: &Arc<str>, detail: impl ToString) -> Self {
        Self { file: file.clone(), spot: None, pointer: String::new(), detail: detail.to_string() }
    }

    pub fn at(file: &Arc<str>, spot: Spot, detail: impl ToString) -> Self {
        Self { spot: Some(spot), ..Self::whole(file, detail) }
    }

    pub fn of(entry: &Entry, pointer: &str, detail: impl ToString) -> Self {
        Self { pointer: pointer.into(), ..Self::at(&entry.file, entry.spots.find(pointer), detail) }
    }
}

impl fmt::Display for FileFault {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let spot = self.spot.map(|Spot { line, column }| format!(", line {line}, column {column}")).unwrap_or_default();
        let field = if self.pointer.is_empty() { String::new() } else { format!(" {}:", self.pointer) };
        f.write_str(&plain(&format!("{}{spot}:{field} {}", self.file, self.detail)))
    }
}

impl Entry {
    pub fn place(&self) -> String {
        plain(&format!("{}, line {}", self.file, self.spots.own.line))
    }
}
