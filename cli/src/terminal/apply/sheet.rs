//! Parses CSV as spreadsheets save it. Each row describes a namespace.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use serde_json::json;

use super::columns::{Column, NAMESPACE, TENANT, Target, is_error};
use super::entry::{Entry, MAX_TENANTS};
use super::faults::FileFault;
use super::positions::{Position, Positions};
use super::row::{Cell, Row};

/// How many rows of titles may stand above the headings.
const MAX_TITLE_ROWS: usize = 30;

struct Record {
    line: usize,
    cells: Vec<String>,
    /// A quote that is never closed takes in the lines that follow.
    has_unclosed_quote: bool,
}

fn records(text: &str, delimiter: u8) -> impl Iterator<Item = Record> {
    let mut reader =
        csv::ReaderBuilder::new().delimiter(delimiter).has_headers(false).flexible(true).from_reader(text.as_bytes());
    let mut record = csv::StringRecord::new();
    std::iter::from_fn(move || {
        // Text in memory, with rows of any length, has no way to fail.
        reader.read_record(&mut record).ok().filter(|is_read| *is_read)?;
        let start = record.position()?;
        let raw = text.get(start.byte() as usize..reader.position().byte() as usize)?;
        let line = start.line() as usize + raw.bytes().take_while(|byte| *byte == b'\n').count();
        let is_blank = |c: char| c.is_whitespace() || ['\u{200b}', '\u{feff}'].contains(&c);
        let has_unclosed_quote = raw.matches('"').count() % 2 == 1 && record.iter().any(|cell| cell.contains('\n'));
        Some(Record {
            line,
            cells: record.iter().map(|cell| cell.trim_matches(is_blank).replace('\u{a0}', " ")).collect(),
            has_unclosed_quote,
        })
    })
    .filter(|record| record.cells.iter().any(|cell| !cell.is_empty()))
}

/// Finds the first row with the most known headings. Returns their number, the delimiter and the row.
fn headings(text: &str) -> Option<(usize, u8, Record)> {
    let candidates = [b',', b';', b'\t', b'|'].into_iter().flat_map(|delimiter| {
        records(text, delimiter).take(MAX_TITLE_ROWS + 1).map(move |record| {
            let known = record.cells.iter().filter_map(|cell| Column::for_heading(cell));
            (known.filter(|column| column.target != Target::Nothing).count(), delimiter, record)
        })
    });
    candidates.min_by_key(|(known, ..)| std::cmp::Reverse(*known))
}

/// Returns whether the text looks like a sheet, for input whose file name doesn't say.
pub fn is_sheet(text: &str) -> bool {
    let names_tenants = |cell: &String| Column::for_heading(cell).is_some_and(|column| column.name == TENANT);
    headings(text).is_some_and(|(known, _, row)| known >= 3 || known == 2 && row.cells.iter().any(names_tenants))
}

/// Returns the tenants in the order of their first rows.
pub fn entries(file: &Arc<str>, text: &str, faults: &mut Vec<FileFault>) -> Result<Vec<Entry>> {
    let (_, delimiter, header) = headings(text)
        .filter(|(known, ..)| *known >= 2)
        .context("there is no row of headings, such as: tenant,costCenter,namespace,env,pool,cpu,memory,admins")?;
    let is_data = |one: &Record| one.line > header.line && one.cells != header.cells && !is_comment(one, &header);
    let data = || records(text, delimiter).filter(is_data);
    let width = data().map(|record| record.cells.len()).min().unwrap_or(0).max(header.cells.len());
    let mut sheet = Sheet { file, faults, columns: Vec::new(), width, is_english: delimiter == b',' };
    if !sheet.read_header(&header) {
        return Ok(Vec::new());
    }
    let (mut entries, mut indexes) = (Vec::<Entry>::new(), BTreeMap::new());
    for row in data().filter_map(|record| sheet.row(&record)) {
        let name = row.text(TENANT).unwrap_or_default().to_owned();
        let index = *indexes.entry(name.clone()).or_insert(entries.len());
        if index == entries.len() {
            ensure!(index < MAX_TENANTS, "line {} goes past the limit of {MAX_TENANTS} tenants", row.line);
            entries.push(Entry::new(
                file,
                json!({"name": name}),
                Positions::at(Position { line: row.line, column: 1 }),
            ));
        }
        entries[index].rows.push(row);
    }
    Ok(entries)
}

/// A row that begins with `#` is a comment, unless that cell is in an ignored column, where it may be a row number.
fn is_comment(record: &Record, header: &Record) -> bool {
    let is_own = Column::for_heading(&header.cells[0]).is_some_and(|column| column.target == Target::Nothing);
    record.cells[0].starts_with('#') && !is_own && !is_error(&record.cells[0])
}

struct Sheet<'a> {
    file: &'a Arc<str>,
    faults: &'a mut Vec<FileFault>,
    /// A column is `None` where its heading is empty.
    columns: Vec<Option<&'static Column>>,
    /// How many cells a row may have. A row with more than the others is misaligned, even if its last cells are empty.
    width: usize,
    is_english: bool,
}

impl Sheet<'_> {
    fn fault(&mut self, line: usize, index: usize, detail: impl ToString) {
        self.faults.push(FileFault::at(self.file, Position { line, column: index + 1 }, detail));
    }

    /// Returns whether the headings are valid.
    fn read_header(&mut self, Record { line, cells, .. }: &Record) -> bool {
        let before = self.faults.len();
        for (index, heading) in cells.iter().enumerate() {
            let column = Column::for_heading(heading);
            match column {
                None if !heading.is_empty() => self.fault(*line, index, Column::unknown(heading)),
                Some(Column { name, target, .. }) if *target != Target::Nothing && self.columns.contains(&column) => {
                    self.fault(*line, index, format!("the column {name} is there twice"));
                }
                _ => {}
            }
            self.columns.push(column);
        }
        for needed in [TENANT, NAMESPACE] {
            if !self.columns.contains(&Column::for_heading(needed)) {
                self.fault(*line, 0, format!("there is no column `{needed}`"));
            }
        }
        self.faults.len() == before
    }

    fn row(&mut self, Record { line, cells, has_unclosed_quote }: &Record) -> Option<Row> {
        if let Some(index) = cells.iter().rposition(|cell| !cell.is_empty()).filter(|_| *has_unclosed_quote) {
            self.fault(*line, index, "a quote opens here and is never closed");
            return None;
        }
        let is_stray =
            |index: &usize| !cells[*index].is_empty() && self.columns.get(*index).is_none_or(Option::is_none);
        let extra_cell = (cells.len() > self.width).then_some(self.width);
        if let Some(index) = (0..cells.len()).find(is_stray).or(extra_cell) {
            let advice = "if a cell of this row has the separator in it, as 1,5 may, put that cell in quotes";
            self.fault(*line, index, format!("this cell has no heading; {advice}"));
            return None;
        }
        let mut row = Row { line: *line, width: cells.len(), cells: Vec::new() };
        for (index, column) in self.columns.clone().into_iter().enumerate() {
            let Some(column) = column.filter(|column| column.target != Target::Nothing) else { continue };
            let text = cells.get(index).map_or("", String::as_str);
            if text.is_empty() && [TENANT, NAMESPACE].contains(&column.name) {
                self.fault(*line, index, format!("each row needs its {}; begin a row of remarks with #", column.name));
                return None;
            }
            let value = column.read(text, self.is_english).unwrap_or_else(|detail| {
                self.fault(*line, index, detail);
                text.into()
            });
            row.cells.push(Cell { column, position: Position { line: *line, column: index + 1 }, value });
        }
        Some(row)
    }
}
