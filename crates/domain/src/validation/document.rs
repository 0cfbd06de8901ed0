//! Parses JSON or YAML text, within limits on its size and depth.

use std::collections::HashSet;
use std::fmt;

use serde::de::{DeserializeSeed, Deserializer, Error, MapAccess, SeqAccess, Visitor};
use serde_json::Value;

use crate::{Code, Problem, quoted};

pub const LARGEST_BODY: usize = 1 << 20;
const DEEPEST: usize = 32;
const TOO_DEEP: &str = "is nested past the limit of 32 levels";

/// Parses one JSON document. A key that appears twice is refused, because either value might be the intended one.
pub fn json(text: &[u8]) -> Result<Value, Problem> {
    let text = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text);
    Level(0)
        .deserialize(&mut serde_json::Deserializer::from_slice(text))
        .and_then(|()| serde_json::from_slice(text))
        .map_err(|error| {
            let code = if error.to_string().starts_with(TOO_DEEP) { Code::TooLarge } else { Code::Malformed };
            Problem::new(code, format!("The JSON can't be read: {error}"))
        })
}

/// Parses a YAML stream, of which JSON is a form. With aliases expanded, its documents may take up `largest` bytes.
pub fn yaml(mut text: &[u8], largest: usize) -> Result<Vec<Value>, Problem> {
    let options = serde_saphyr::options! {
        strict_booleans: true,
        leading_zero_numbers_as_strings: true,
        with_snippet: false,
        budget: serde_saphyr::budget! {
            max_depth: DEEPEST,
            max_nodes: largest / 2,
            max_events: largest,
            max_documents: largest,
            max_total_scalar_bytes: largest,
            enforce_alias_anchor_ratio: false,
        },
    };
    let whole = text;
    let documents: Result<Vec<Value>, _> = serde_saphyr::read_with_options(&mut text, options).collect();
    documents.map(|all| all.into_iter().filter(|document| !document.is_null()).collect()).map_err(|error| {
        match error.budget_breach() {
            Some(_) => Problem::new(
                Code::TooLarge,
                format!(
                    "With its aliases expanded, the YAML is past the limits of {largest} bytes and {DEEPEST} levels."
                ),
            ),
            None => {
                let cause = error.render_with_formatter(&serde_saphyr::UserMessageFormatter);
                let line = String::from_utf8_lossy(whole).lines().position(|line| line.contains('\u{a0}'));
                let hint = line.map(|line| format!("; line {} has a non-breaking space", line + 1)).unwrap_or_default();
                Problem::new(Code::Malformed, format!("The YAML can't be read: {cause}{hint}"))
            }
        }
    })
}

/// Parses exactly one YAML document.
pub fn one_yaml(text: &[u8]) -> Result<Value, Problem> {
    match <[Value; 1]>::try_from(yaml(text, LARGEST_BODY)?) {
        Ok([document]) => Ok(document),
        Err(all) => Err(Problem::new(Code::Malformed, format!("Expected one YAML document, and found {}.", all.len()))),
    }
}

#[derive(Clone, Copy)]
struct Level(usize);

impl Level {
    fn deeper<E: Error>(self) -> Result<Self, E> {
        if self.0 < DEEPEST { Ok(Self(self.0 + 1)) } else { Err(E::custom(TOO_DEEP)) }
    }
}

impl<'de> DeserializeSeed<'de> for Level {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, text: D) -> Result<(), D::Error> {
        text.deserialize_any(self)
    }
}

macro_rules! accept {
    ($($visit:ident($($type:ty)?)),*) => {
        $(fn $visit<E>(self $(, _: $type)?) -> Result<(), E> { Ok(()) })*
    };
}

impl<'de> Visitor<'de> for Level {
    type Value = ();

    accept!(visit_unit(), visit_bool(bool), visit_i64(i64), visit_u64(u64), visit_f64(f64), visit_str(&str));

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("JSON")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        let inner = self.deeper()?;
        while items.next_element_seed(inner)?.is_some() {}
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<(), A::Error> {
        let (inner, mut seen) = (self.deeper()?, HashSet::new());
        while let Some(key) = fields.next_key::<String>()? {
            if let Some(key) = seen.replace(key) {
                return Err(A::Error::custom(format!("the key {} appears twice", quoted(&key))));
            }
            fields.next_value_seed(inner)?;
        }
        Ok(())
    }
}
