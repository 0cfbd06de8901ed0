//! Reads tenants from files, folders and standard input.

use std::collections::BTreeMap;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use domain::document;
use encoding_rs::Encoding;
use serde_json::Value;
use walkdir::{DirEntry, WalkDir};

use super::entry::{Entry, MAX_TENANTS};
use super::faults::FileFault;
use super::positions::Positions;
use super::sheet;

const MAX_BYTES: usize = 64 << 20;
const DOCUMENTS: [&str; 3] = ["yaml", "yml", "json"];
const WORKBOOKS: [&str; 4] = ["xlsx", "xls", "ods", "numbers"];
const SHEETS: [&str; 2] = ["csv", "tsv"];

#[derive(clap::Args)]
pub struct Source {
    /// A YAML, JSON or CSV file, or a folder of them; `-` is standard input. It can be repeated
    #[arg(short, long, value_name = "FILE", required = true, value_hint = clap::ValueHint::AnyPath)]
    file: Vec<PathBuf>,
    /// That of files with no byte-order mark, such as windows-1252 or gbk
    #[arg(long, default_value = "utf-8", value_parser = encoding)]
    encoding: &'static Encoding,
}

fn encoding(label: &str) -> Result<&'static Encoding, &'static str> {
    Encoding::for_label_no_replacement(label.as_bytes()).ok_or("it isn't a known encoding")
}

impl Source {
    /// Returns the tenants that could be read, in the order of their files, and the faults of the rest.
    pub fn read(&self) -> Result<(Vec<Entry>, Vec<FileFault>)> {
        let (mut entries, mut faults, mut room) = (Vec::new(), Vec::new(), MAX_BYTES);
        for path in self.paths()? {
            let file: Arc<str> =
                if path == Path::new("-") { "standard input".into() } else { path.to_string_lossy().into() };
            let bytes = bytes(&path, room + 1).with_context(|| format!("{file} can't be read"))?;
            room = room.checked_sub(bytes.len()).with_context(|| format!("{file} goes past the limit of 64 MiB"))?;
            let read = self.text(&bytes).and_then(|text| match extension(&path) {
                kind if DOCUMENTS.contains(&&*kind) => documents(&file, &text),
                kind if SHEETS.contains(&&*kind) || sheet::is_sheet(&text) => sheet::entries(&file, &text, &mut faults),
                _ => documents(&file, &text),
            });
            match read {
                Ok(more) => entries.extend(more),
                Err(error) => faults.push(FileFault::whole(&file, error)),
            }
            ensure!(entries.len() <= MAX_TENANTS, "{file} goes past the limit of {MAX_TENANTS} tenants");
        }
        ensure!(!entries.is_empty() || !faults.is_empty(), "there is no tenant in {}", self.file[0].display());
        entries.retain(|entry| {
            let detail = "this is like what `tenantry get` prints; a file holds only what is inside `spec`";
            let is_wrapped = entry.document["spec"].is_object();
            faults.extend(is_wrapped.then(|| FileFault::of(entry, "/spec", detail)));
            !is_wrapped
        });
        faults.extend(repeated(&entries));
        Ok((entries, faults))
    }

    fn paths(&self) -> Result<Vec<PathBuf>> {
        // Excel leaves a `~$` file beside one that is open.
        let is_shown = |one: &DirEntry| one.depth() == 0 || !one.file_name().to_string_lossy().starts_with(['.', '~']);
        let mut paths = Vec::new();
        for path in &self.file {
            if !path.is_dir() {
                paths.push(path.clone());
                continue;
            }
            for found in WalkDir::new(path).follow_links(true).sort_by_file_name().into_iter().filter_entry(is_shown) {
                let found = found?;
                let kind = extension(found.path());
                if found.file_type().is_file() && DOCUMENTS.iter().chain(&SHEETS).any(|known| *known == kind) {
                    paths.push(found.into_path());
                } else if WORKBOOKS.contains(&&*kind) {
                    eprintln!("{:?} is skipped; to apply it, save the sheet as CSV UTF-8.", found.path());
                }
            }
        }
        Ok(paths)
    }

    fn text(&self, bytes: &[u8]) -> Result<String> {
        ensure!(!bytes.starts_with(b"PK\x03\x04"), "this is a workbook or an archive; save the sheet as CSV UTF-8");
        let (text, encoding, is_garbled) = self.encoding.decode(bytes);
        let text = text.replace("\r\n", "\n").replace('\r', "\n");
        if is_garbled || text.contains('\0') {
            let line = text.lines().take_while(|line| !line.contains(['\u{fffd}', '\0'])).count() + 1;
            ensure!(
                is_garbled,
                "line {line} has a NUL byte; take it out, or name the encoding, as in --encoding utf-16"
            );
            bail!(
                "line {line} isn't {} text; save the file as UTF-8, or name its encoding, as in --encoding windows-1252",
                encoding.name()
            );
        }
        Ok(text)
    }
}

fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

fn bytes(path: &Path, most: usize) -> std::io::Result<Vec<u8>> {
    let source: Box<dyn Read> =
        if path == "-" { Box::new(std::io::stdin()) } else { Box::new(std::fs::File::open(path)?) };
    let mut bytes = Vec::new();
    source.take(most as u64).read_to_end(&mut bytes).map(|_| bytes)
}

fn documents(file: &Arc<str>, text: &str) -> Result<Vec<Entry>> {
    // JSON is read as YAML, which knows where each field is, but its own parser says best what is wrong with it.
    let as_json = || document::json(text.as_bytes()).err().filter(|_| extension(Path::new(&**file)) == "json");
    let documents = document::yaml(text.as_bytes(), MAX_BYTES).map_err(|problem| as_json().unwrap_or(problem))?;
    let count: usize = documents.iter().map(|document| document.as_array().map_or(1, Vec::len)).sum();
    ensure!(count <= MAX_TENANTS, "there are {count} tenants; the limit is {MAX_TENANTS}");
    let (mut entries, mut positions) = (Vec::new(), Positions::of_yaml(text).into_iter());
    for document in documents {
        let positions = positions.next().unwrap_or_default();
        match document {
            Value::Array(list) => {
                let mut positions = positions.into_items();
                entries
                    .extend(list.into_iter().map(|item| Entry::new(file, item, positions.next().unwrap_or_default())));
            }
            one => entries.push(Entry::new(file, one, positions)),
        }
    }
    Ok(entries)
}

fn repeated(entries: &[Entry]) -> impl Iterator<Item = FileFault> {
    let mut firsts = BTreeMap::new();
    entries.iter().filter_map(move |entry| {
        let name = entry.name()?;
        let first: &Entry = firsts.entry(name.clone()).or_insert(entry);
        let detail = format!("the tenant {name} is there twice; the first is in {}", first.location());
        (!std::ptr::eq(first, entry)).then(|| FileFault::of(entry, "/name", detail))
    })
}
