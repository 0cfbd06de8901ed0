//! CSV as spreadsheets save it: a row is a namespace.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use super::columns::{Column, NAMESPACE, Says, TENANT, is_error};
use super::faults::FileFault;
use super::source::{Entry, MOST_TENANTS};
use super::spots::{Spot, Spots};

/// How many rows of titles may stand above the headings.
const MOST_TITLES: usize = 30;

/// A cell for each column that says something, also where the line ends before it.
pub struct Row {
    pub line: usize,
    /// How many cells the line has.
    pub width: usize,
    pub cells: Vec<Cell>,
}

pub struct Cell {
    pub column: &'static Column,
    pub spot: Spot,
    pub value: Value,
}

impl Row {
    pub fn text(&self, column: &str) -> Option<&str> {
        self.cells.iter().find(|cell| cell.column.name == column)?.value.as_str()
    }
}

struct Record {
    line: usize,
    cells: Vec<String>,
    /// A quote that is never closed takes in the lines that follow.
    runs_on: bool,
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
        let runs_on = raw.matches('"').count() % 2 == 1 && record.iter().any(|cell| cell.contains('\n'));
        Some(Record {
            line,
            cells: record.iter().map(|cell| cell.trim_matches(is_blank).replace('\u{a0}', " ")).collect(),
            runs_on,
        })
    })
    .filter(|record| record.cells.iter().any(|cell| !cell.is_empty()))
}

/// The first of the rows that have the most known headings: how many it has, its delimiter, and the row.
fn headings(text: &str) -> Option<(usize, u8, Record)> {
    let candidates = [b',', b';', b'\t', b'|'].into_iter().flat_map(|delimiter| {
        records(text, delimiter).take(MOST_TITLES + 1).map(move |record| {
            let known = record.cells.iter().filter_map(|cell| Column::headed(cell));
            (known.filter(|column| column.says != Says::Nothing).count(), delimiter, record)
        })
    });
    candidates.min_by_key(|(known, ..)| std::cmp::Reverse(*known))
}

/// For text that has no file name to tell.
pub fn is_one(text: &str) -> bool {
    let names_tenants = |cell: &String| Column::headed(cell).is_some_and(|column| column.name == TENANT);
    headings(text).is_some_and(|(known, _, row)| known >= 3 || known == 2 && row.cells.iter().any(names_tenants))
}

/// The tenants in the order of their first rows.
pub fn entries(file: &Arc<str>, text: &str, faults: &mut Vec<FileFault>) -> Result<Vec<Entry>> {
    let (_, delimiter, header) = headings(text)
        .filter(|(known, ..)| *known >= 2)
        .context("there is no row of headings, such as: tenant,costCenter,namespace,env,pool,cpu,memory,admins")?;
    let is_data = |one: &Record| one.line > header.line && one.cells != header.cells && !is_remark(one, &header);
    let data = || records(text, delimiter).filter(is_data);
    let width = data().map(|record| record.cells.len()).min().unwrap_or(0).max(header.cells.len());
    let mut sheet = Sheet { file, faults, columns: Vec::new(), width, is_english: delimiter == b',' };
    if !sheet.head(&header) {
        return Ok(Vec::new());
    }
    let (mut entries, mut indexes) = (Vec::<Entry>::new(), BTreeMap::new());
    for row in data().filter_map(|record| sheet.row(&record)) {
        let name = row.text(TENANT).unwrap_or_default().to_owned();
        let index = *indexes.entry(name.clone()).or_insert(entries.len());
        if index == entries.len() {
            ensure!(index < MOST_TENANTS, "line {} goes past the limit of {MOST_TENANTS} tenants", row.line);
            entries.push(Entry::new(file, json!({"name": name}), Spots::at(Spot { line: row.line, column: 1 })));
        }
        entries[index].rows.push(row);
    }
    Ok(entries)
}

/// A row that begins with `#`, unless that is in a column of the user's own, where it may be a row's number.
fn is_remark(record: &Record, header: &Record) -> bool {
    let is_own = Column::headed(&header.cells[0]).is_some_and(|column| column.says == Says::Nothing);
    record.cells[0].starts_with('#') && !is_own && !is_error(&record.cells[0])
}

struct Sheet<'a> {
    file: &'a Arc<str>,
    faults: &'a mut Vec<FileFault>,
    /// None where a heading is empty.
    columns: Vec<Option<&'static Column>>,
    /// How many cells a row may have. One that has more than the others has slipped, even if its last are empty.
    width: usize,
    is_english: bool,
}

impl Sheet<'_> {
    fn fault(&mut self, line: usize, index: usize, detail: impl ToString) {
        self.faults.push(FileFault::at(self.file, Spot { line, column: index + 1 }, detail));
    }

    /// Answers whether the headings are fit for use.
    fn head(&mut self, Record { line, cells, .. }: &Record) -> bool {
        let before = self.faults.len();
        for (index, heading) in cells.iter().enumerate() {
            let column = Column::headed(heading);
            match column {
                None if !heading.is_empty() => self.fault(*line, index, Column::unknown(heading)),
                Some(Column { name, says, .. }) if *says != Says::Nothing && self.columns.contains(&column) => {
                    self.fault(*line, index, format!("the column {name} is there twice"));
                }
                _ => {}
            }
            self.columns.push(column);
        }
        for needed in [TENANT, NAMESPACE] {
            if !self.columns.contains(&Column::headed(needed)) {
                self.fault(*line, 0, format!("there is no column `{needed}`"));
            }
        }
        self.faults.len() == before
    }

    fn row(&mut self, Record { line, cells, runs_on }: &Record) -> Option<Row> {
        if let Some(index) = cells.iter().rposition(|cell| !cell.is_empty()).filter(|_| *runs_on) {
            self.fault(*line, index, "a quote opens here and is never closed");
            return None;
        }
        let is_stray =
            |index: &usize| !cells[*index].is_empty() && self.columns.get(*index).is_none_or(Option::is_none);
        let slipped = (cells.len() > self.width).then_some(self.width);
        if let Some(index) = (0..cells.len()).find(is_stray).or(slipped) {
            let advice = "if a cell of this row has the separator in it, as 1,5 may, put that cell in quotes";
            self.fault(*line, index, format!("this cell has no heading; {advice}"));
            return None;
        }
        let mut row = Row { line: *line, width: cells.len(), cells: Vec::new() };
        for (index, column) in self.columns.clone().into_iter().enumerate() {
            let Some(column) = column.filter(|column| column.says != Says::Nothing) else { continue };
            let text = cells.get(index).map_or("", String::as_str);
            if text.is_empty() && [TENANT, NAMESPACE].contains(&column.name) {
                self.fault(*line, index, format!("each row needs its {}; begin a row of remarks with #", column.name));
                return None;
            }
            let value = column.read(text, self.is_english).unwrap_or_else(|detail| {
                self.fault(*line, index, detail);
                text.into()
            });
            row.cells.push(Cell { column, spot: Spot { line: *line, column: index + 1 }, value });
        }
        Some(row)
    }
}
