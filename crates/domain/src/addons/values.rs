//! What a requester gives an add-on: checked against a JSON Schema, then put into a template as data.

use boon::{Compiler, SchemaIndex, Schemas, SchemeUrlLoader, ValidationError};
use serde_json::{Map, Value};

use crate::{Faults, pointer, unknown};

pub struct ValuesSchema<'a> {
    written: &'a Map<String, Value>,
    compiled: Schemas,
    root: SchemaIndex,
}

impl<'a> ValuesSchema<'a> {
    pub fn compile(written: &'a Map<String, Value>) -> Result<Self, String> {
        const NAME: &str = "urn:tenantry:values";
        let (mut compiler, mut compiled) = (Compiler::new(), Schemas::new());
        // With no loader for any scheme, a `$ref` reads no file.
        compiler.use_loader(Box::new(SchemeUrlLoader::new()));
        compiler.enable_format_assertions();
        let unusable = |error| format!("isn't a usable JSON Schema: {error:#}");
        compiler.add_resource(NAME, written.clone().into()).map_err(unusable)?;
        let root = compiler.compile(NAME, &mut compiled).map_err(unusable)?;
        Ok(Self { written, compiled, root })
    }

    /// Returns the values with their defaults. A value that the schema doesn't name is refused, unless the schema
    /// allows additional properties.
    pub fn read(&self, given: Option<&Map<String, Value>>, at: &str, faults: &mut Faults) -> Value {
        let declared = self.written.get("properties").and_then(Value::as_object).cloned().unwrap_or_default();
        let is_open = self.written.get("additionalProperties").is_some_and(|others| others != false);
        let mut values = given.cloned().unwrap_or_default();
        values.retain(|name, value| {
            let is_known = is_open || declared.contains_key(name);
            if !is_known {
                faults.add(pointer(at, name), unknown("value", name, declared.keys()));
            }
            is_known && !value.is_null()
        });
        for (name, default) in declared.iter().filter_map(|(name, schema)| Some((name, schema.get("default")?))) {
            values.entry(name).or_insert_with(|| default.clone());
        }
        let values = values.into();
        if let Err(error) = self.compiled.validate(&values, self.root) {
            note(&error, at, faults);
        }
        values
    }
}

fn note(error: &ValidationError, at: &str, faults: &mut Faults) {
    let at_fault = format!("{at}{}", error.instance_location);
    match &error.kind {
        boon::ErrorKind::Required { want } => {
            want.iter().for_each(|name| faults.add(pointer(&at_fault, name), "is required"))
        }
        kind if error.causes.is_empty() => faults.add(at_fault, kind.to_string()),
        _ => error.causes.iter().for_each(|cause| note(cause, at, faults)),
    }
}

/// The values for a template's `{{…}}` placeholders.
pub struct Placeholders<'a> {
    /// In the order of [`Self::NAMES`]. Each is a DNS label or a label's value, so it is safe inside any text.
    pub names: [&'a str; 6],
    pub values: &'a Value,
}

/// `Some(None)` is all the values.
fn value_named(text: &str) -> Option<Option<&str>> {
    let name = text.strip_prefix("{{values")?.strip_suffix("}}")?;
    if name.is_empty() { Some(None) } else { name.strip_prefix('.').filter(|name| !name.contains('{')).map(Some) }
}

impl Placeholders<'_> {
    const NAMES: [&'static str; 6] =
        ["{{tenant}}", "{{costCenter}}", "{{cluster}}", "{{namespace}}", "{{env}}", "{{name}}"];

    /// A value takes the place of a whole string, with its own type, and is never looked into. What stands for an
    /// absent one is left out.
    pub fn fill(&self, template: &Value) -> Option<Value> {
        Some(match template {
            Value::String(text) => match value_named(text) {
                Some(name) => name.map_or(Some(self.values), |name| self.values.get(name))?.clone(),
                None => self.fill_text(text).into(),
            },
            Value::Array(list) => list.iter().filter_map(|item| self.fill(item)).collect(),
            Value::Object(fields) => {
                fields.iter().filter_map(|(key, field)| Some((self.fill_text(key), self.fill(field)?))).collect()
            }
            Value::Null => return None,
            other => other.clone(),
        })
    }

    fn fill_text(&self, text: &str) -> String {
        Self::NAMES.iter().zip(self.names).fold(text.into(), |text, (hole, name)| text.replace(hole, name))
    }

    pub(crate) fn check(template: &Value, declared: &[&str], at: &str, faults: &mut Faults) {
        match template {
            Value::String(text) => match value_named(text) {
                Some(Some(name)) if !declared.contains(&name) => {
                    faults.add(at, unknown("property of the schema", name, declared))
                }
                None if text.contains("{{values") => {
                    faults.add(at, "has a value inside other text, where it could be code; it must be the whole string")
                }
                _ => {}
            },
            Value::Array(list) => {
                for (index, item) in list.iter().enumerate() {
                    Self::check(item, declared, &format!("{at}/{index}"), faults);
                }
            }
            Value::Object(fields) => {
                fields.iter().for_each(|(key, field)| Self::check(field, declared, &pointer(at, key), faults))
            }
            _ => {}
        }
    }
}
