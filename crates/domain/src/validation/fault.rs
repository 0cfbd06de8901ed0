use std::fmt;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

/// What is wrong with one field.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Fault {
    /// A JSON Pointer to the field.
    pub pointer: String,
    pub detail: String,
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.pointer.as_str() {
            "" => f.write_str(&self.detail),
            pointer => write!(f, "{pointer}: {}", self.detail),
        }
    }
}

/// A document's validation errors. It keeps the first for each field, and none inside a field that is itself invalid.
#[derive(Clone, Debug, Default)]
pub struct Faults(Vec<Fault>);

impl Faults {
    const MOST: usize = 500;

    pub fn one(pointer: impl Into<String>, detail: impl Into<String>) -> Self {
        Self(vec![Fault { pointer: pointer.into(), detail: detail.into() }])
    }

    pub fn add(&mut self, pointer: impl Into<String>, detail: impl Into<String>) {
        let pointer = pointer.into();
        if !self.is_full() && !self.0.iter().any(|known| is_within(&pointer, &known.pointer)) {
            self.0.push(Fault { pointer, detail: detail.into() });
        }
    }

    /// Records an error as this field's validation error, or returns the value.
    pub fn note<T>(&mut self, pointer: &str, result: Result<T, String>) -> Option<T> {
        result.map_err(|detail| self.add(pointer, detail)).ok()
    }

    /// Whether an error is recorded at or inside this field.
    pub fn touch(&self, pointer: &str) -> bool {
        self.0.iter().any(|known| is_within(&known.pointer, pointer))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn is_full(&self) -> bool {
        self.0.len() >= Self::MOST
    }

    pub fn into_vec(self) -> Vec<Fault> {
        self.0
    }

    pub fn into_result(self) -> Result<(), Self> {
        if self.is_empty() { Ok(()) } else { Err(self) }
    }
}

impl fmt::Display for Faults {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.0.iter().map(Fault::to_string).collect::<Vec<_>>().join("\n"))
    }
}

impl std::error::Error for Faults {}

fn is_within(inner: &str, outer: &str) -> bool {
    inner.strip_prefix(outer).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

/// The JSON Pointer to `key` inside `parent`.
pub fn pointer(parent: &str, key: &str) -> String {
    format!("{parent}/{}", key.replace('~', "~0").replace('/', "~1"))
}

/// A user's text, cut short and with control characters escaped, for a message.
pub fn quoted(text: &str) -> String {
    let shown = text.chars().take(80).map(|c| if c.is_control() { c.escape_default().to_string() } else { c.into() });
    format!("`{}{}`", shown.collect::<String>(), if text.chars().nth(80).is_some() { "…" } else { "" })
}

/// Returns a message that `name` isn't a known `what`, with a suggestion.
pub fn unknown<K: AsRef<str>>(what: &str, name: &str, known: impl IntoIterator<Item = K>) -> String {
    let known: Vec<K> = known.into_iter().collect();
    let known: Vec<&str> = known.iter().map(AsRef::as_ref).collect();
    let typed: String = name.chars().take(80).flat_map(char::to_lowercase).collect();
    let likeness = |other: &&&str| (strsim::jaro_winkler(&typed, &other.to_lowercase()) * 1000.0) as u32;
    let advice = match known.iter().max_by_key(likeness) {
        None => "there are none".into(),
        Some(nearest) if likeness(&nearest) > 800 || known.len() > 20 => format!("did you mean `{nearest}`?"),
        Some(_) => format!("choose from {}", known.join(", ")),
    };
    format!("{} is not a known {what}; {advice}", quoted(name))
}

impl FromIterator<Fault> for Faults {
    fn from_iter<I: IntoIterator<Item = Fault>>(faults: I) -> Self {
        Self(faults.into_iter().take(Self::MOST).collect())
    }
}
