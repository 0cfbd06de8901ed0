//! A sheet's columns, and what their cells mean.

use std::collections::BTreeSet;

use domain::{MemberRole, quoted, unknown};
use serde_json::{Value, json};

#[derive(PartialEq)]
pub struct Column {
    pub name: &'static str,
    pub says: Says,
    form: Form,
}

/// With the path of a field.
#[derive(PartialEq)]
pub enum Says {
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

const fn column(name: &'static str, says: Says, form: Form) -> Column {
    Column { name, says, form }
}

pub const TENANT: &str = "tenant";
pub const NAMESPACE: &str = "namespace";
pub const CLUSTER: &str = "cluster";

static COLUMNS: [Column; 18] = [
    column(TENANT, Says::Tenant(&["name"]), Form::Text),
    column("displayName", Says::Tenant(&["displayName"]), Form::Text),
    column("costCenter", Says::Tenant(&["costCenter"]), Form::Text),
    column("blueprint", Says::Tenant(&["blueprint"]), Form::Text),
    column("ticket", Says::Tenant(&["ticket"]), Form::Text),
    column("storageProfiles", Says::Tenant(&["storage"]), Form::List),
    column(NAMESPACE, Says::Namespace(&["name"]), Form::Text),
    column(CLUSTER, Says::Namespace(&["cluster"]), Form::Text),
    column("env", Says::Namespace(&["env"]), Form::Text),
    column("pool", Says::Namespace(&["pool"]), Form::Text),
    column("cpu", Says::Namespace(&["quota", "cpu"]), Form::Amount),
    column("memory", Says::Namespace(&["quota", "memory"]), Form::Amount),
    column("pods", Says::Namespace(&["quota", "pods"]), Form::Amount),
    column("storage", Says::Namespace(&["quota", "storage"]), Form::Amount),
    column("admins", Says::Groups(MemberRole::Admin), Form::List),
    column("editors", Says::Groups(MemberRole::Editor), Form::List),
    column("viewers", Says::Groups(MemberRole::Viewer), Form::List),
    NOTES,
];
const NOTES: Column = column("notes", Says::Nothing, Form::Text);

impl Column {
    /// Whatever the heading's case, spaces and punctuation. One that begins with `#` is the user's own.
    pub fn headed(heading: &str) -> Option<&'static Self> {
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

    /// A cell's value in a request: null if it is empty. `is_english` says that a point can't be grouping digits.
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

/// As a spreadsheet writes a formula's error in any language: `#REF!`, `#NAME?`, `#BEZUG!`, `#N/A`, `#NV`.
pub fn is_error(cell: &str) -> bool {
    let is_shouted = cell.starts_with('#') && !cell.contains(|c: char| c.is_lowercase() || c.is_whitespace());
    is_shouted && cell.ends_with(['!', '?']) || ["#N/A", "#N/B", "#N/D", "#NV", "#Н/Д"].contains(&cell)
}

/// In Kubernetes' notation, where it differs from that only by a decimal comma, a space, or the B of GiB.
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
