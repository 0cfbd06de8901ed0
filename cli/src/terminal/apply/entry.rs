//! A tenant as it was read from a file.

use std::sync::Arc;

use domain::TenantName;
use serde_json::Value;

use super::positions::Positions;
use super::row::Row;
use crate::terminal::views::plain;

pub const MAX_TENANTS: usize = 10_000;

/// One tenant of a file.
pub struct Entry {
    pub file: Arc<str>,
    pub document: Value,
    pub positions: Positions,
    /// The tenant's rows, if the file is a sheet. They have yet to be merged into `document`.
    pub rows: Vec<Row>,
    /// Warnings to show with the tenant's plan.
    pub warnings: Vec<String>,
    /// The precondition header, which makes the request fail if the tenant has changed since it was read.
    pub condition: Option<(&'static str, String)>,
}

impl Entry {
    pub fn new(file: &Arc<str>, document: Value, positions: Positions) -> Self {
        Self { file: file.clone(), document, positions, rows: Vec::new(), warnings: Vec::new(), condition: None }
    }

    pub fn name(&self) -> Option<TenantName> {
        self.document["name"].as_str()?.parse().ok()
    }

    pub fn location(&self) -> String {
        plain(&format!("{}, line {}", self.file, self.positions.own.line))
    }
}
