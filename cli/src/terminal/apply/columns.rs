//! A sheet's columns, and what their cells mean.

use std::collections::BTreeSet;

use domain::{MemberRole, quoted, unknown};
use serde_json::{Value, json};

#[derive(PartialEq)]
pub struct Column {
    pub name: &'static str,
    pub target: Target,
    form: Form,
}

/// What a column sets. `Tenant` and `Namespace` hold the path of the field.
#[derive(PartialEq)]
pub enum Target {
    Tenant(&'static [&'static str]),
    Namespace(&'static [&'static str]),
    Groups(MemberRole),
    Nothing,
}

#[derive(PartialEq)]
enum Form {
    Text,
    Amount,
    List,
}

const fn column(name: &'static str, target: Target, form: Form) -> Column {
    Column { name, target, form }
}

pub const TENANT: &str = "tenant";
pub const NAMESPACE: &str = "namespace";
pub const CLUSTER: &str = "cluster";

static COLUMNS: [Column; 18] = [
    column(TENANT, Target::Tenant(&["name"]), Form::Text),
    column("displayName", Target::Tenant(&["displayName"]), Form::Text),
    column("costCenter", Target::Tenant(&["costCenter"]), Form::Text),
    column("blueprint", Target::Tenant(&["blueprint"]), Form::Text),
    column("ticket", Target::Tenant(&["ticket"]), Form::Text),
    column("storageProfiles", Target::Tenant(&["storage"]), Form::List),
    column(NAMESPACE, Target::Namespace(&["name"]), Form::Text),
    column(CLUSTER, Target::Namespace(&["cluster"]), Form::Text),
    column("env", Target::Namespace(&["env"]), Form::Text),
    column("pool", Target::Namespace(&["pool"]), Form::Text),
    column("cpu", Target::Namespace(&["quota", "cpu"]), Form::Amount),
    column("memory", Target::Namespace(&["quota", "memory"]), Form::Amount),
    column("pods", Target::Namespace(&["quota", "pods"]), Form::Amount),
    column("storage", Target::Namespace(&["quota", "storage"]), Form::Amount),
    column("admins", Target::Groups(MemberRole::Admin), Form::List),
    column("editors", Target::Groups(MemberRole::Editor), Form::List),
    column("viewers", Target::Groups(MemberRole::Viewer), Form::List),
    NOTES,
];
const NOTES: Column = column("notes", Target::Nothing, Form::Text);

impl Column {
    /// Finds a column, ignoring case, spaces and punctuation. A heading that begins with `#` marks an ignored column.
    pub fn for_heading(heading: &str) -> Option<&'static Self> {
        let letters: String = heading.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect();
        let name = match &*letters {
            _ if heading.starts_with('#') => NOTES.name,
            "note" | "comment" | "comments" | "remark" | "remarks" => NOTES.name,
            "costcentre" => "costCenter",
            "environment" => "env",
            other => other,
        };
        COLUMNS.iter().find(|column| column.name.eq_ignore_ascii_case(name))
    }

    pub fn unknown(heading: &str) -> String {
        let advice = unknown("column", heading, COLUMNS.iter().map(|column| column.name));
        format!("{advice} (to keep a column of your own, begin its heading with #)")
    }

    /// Returns a cell's value in a request, which is null if it is empty. `is_english` says that a point can't be
    /// grouping digits.
    pub fn read(&self, cell: &str, is_english: bool) -> Result<Value, String> {
        match self.form {
            _ if cell.is_empty() => Ok(Value::Null),
            _ if is_error(cell) => Err(format!("{} is a formula's error; mend it in the spreadsheet", quoted(cell))),
            Form::Text => Ok(cell.into()),
            Form::Amount => amount(cell, is_english).map(Into::into),
            Form::List => list(cell).map(|names| json!(names)),
        }
    }
}

/// Recognizes a spreadsheet's formula error in any language: `#REF!`, `#NAME?`, `#BEZUG!`, `#N/A`, `#NV`.
pub fn is_error(cell: &str) -> bool {
    let is_upper_case = cell.starts_with('#') && !cell.contains(|c: char| c.is_lowercase() || c.is_whitespace());
    is_upper_case && cell.ends_with(['!', '?']) || ["#N/A", "#N/B", "#N/D", "#NV", "#Н/Д"].contains(&cell)
}

/// Converts an amount to Kubernetes' notation, where it differs from that only by a decimal comma, a space, or the B of
/// GiB.
fn amount(cell: &str, is_english: bool) -> Result<String, String> {
    let (number, unit) = cell.split_at(cell.find(|c: char| !matches!(c, '0'..='9' | '.' | ',')).unwrap_or(cell.len()));
    let unit = unit.trim_start();
    let unit = unit.strip_suffix('B').filter(|unit| unit.ends_with('i')).unwrap_or(unit);
    if !unit.chars().all(char::is_alphabetic) || number.matches(['.', ',']).count() > 1 {
        return Ok(cell.into());
    }
    let marks: &[char] = if is_english { &[','] } else { &[',', '.'] };
    match number.split_once(marks) {
        Some((whole, part)) if part.len() == 3 && (1..=3).contains(&whole.len()) && !whole.starts_with('0') => {
            let decimal = format!("{whole}.{part}");
            let decimal = if part.ends_with('0') {
                decimal.trim_end_matches('0').trim_end_matches('.').into()
            } else {
                decimal + "0"
            };
            Err(format!("{} is ambiguous; write {whole}{part}{unit} or {decimal}{unit}", quoted(cell)))
        }
        _ => Ok(number.replace(',', ".") + unit),
    }
}

/// A comma separates names too, except in a directory's name such as `cn=ops,ou=groups`.
fn list(cell: &str) -> Result<Vec<&str>, String> {
    if cell.contains('"') {
        return Err(format!("{} has a quote in it; take it out, and any space before the cell's own", quoted(cell)));
    }
    if ["-", "–", "—", "n/a", "none", "null", "tbd"].contains(&&*cell.to_lowercase()) || cell.starts_with('#') {
        return Err(format!("{} would be taken for a name; to name none, leave the cell empty", quoted(cell)));
    }
    let parts = cell.split([';', '|', '\n']).flat_map(|part| part.split(move |c| c == ',' && !part.contains('=')));
    let mut seen = BTreeSet::new();
    Ok(parts.map(str::trim).filter(|name| !name.is_empty() && seen.insert(*name)).collect())
}
