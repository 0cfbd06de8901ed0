//! A parsed row of a sheet.

use serde_json::Value;

use super::columns::Column;
use super::positions::Position;

/// A row has a cell for each column that isn't ignored, even if its line ends before that column.
pub struct Row {
    pub line: usize,
    /// How many cells the line has.
    pub width: usize,
    pub cells: Vec<Cell>,
}

pub struct Cell {
    pub column: &'static Column,
    pub position: Position,
    pub value: Value,
}

impl Row {
    pub fn text(&self, column: &str) -> Option<&str> {
        self.cells.iter().find(|cell| cell.column.name == column)?.value.as_str()
    }
}
