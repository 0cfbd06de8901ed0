//! Merges one JSON value into another.

use serde_json::Value;

/// Merges objects recursively, and replaces any other value.
pub fn merge(base: &mut Value, overrides: Value) {
    match overrides {
        Value::Object(fields) if base.is_object() => {
            fields.into_iter().for_each(|(key, value)| merge(&mut base[key], value))
        }
        other => *base = other,
    }
}
