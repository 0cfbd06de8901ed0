//! Turns the JSON in which ticket systems send fields into [`FieldValue`]s.

use std::collections::BTreeMap;

use domain::items;
use domain::tickets::{FieldValue, Person};
use serde_json::Value;

/// Reads the named fields of a record. A name with dots leads into nested objects, unless the record has it as a key.
pub(super) fn read(record: &Value, names: impl IntoIterator<Item = String>) -> BTreeMap<String, Vec<FieldValue>> {
    let field = |name: String| {
        let nested = || name.split('.').fold(record, |value, key| &value[key]);
        let values = values(record.get(&name).unwrap_or_else(nested));
        (name, values)
    };
    names.into_iter().map(field).collect()
}

/// Returns no values for an empty field, and several for a list.
pub(super) fn values(field: &Value) -> Vec<FieldValue> {
    let all = field.as_array().map_or(std::slice::from_ref(field), Vec::as_slice);
    all.iter()
        .filter_map(|one| person(one).map(FieldValue::Person).or_else(|| text(one).map(FieldValue::Text)))
        .collect()
}

/// Reads a user in Jira's form.
pub(super) fn person(user: &Value) -> Option<Person> {
    user.get("accountId").or(user.get("displayName"))?;
    Some(Person { account: text(user)?, email: text(&user["emailAddress"]) })
}

/// Returns a value as a person sees it, trimmed: an option's label, or the words of a rich text.
pub(super) fn text(value: &Value) -> Option<String> {
    let text = match value {
        Value::Null | Value::Array(_) => return None,
        Value::String(text) => text.clone(),
        Value::Object(_) if value["type"] == "doc" => words(value),
        Value::Object(_) => return ["accountId", "value", "name", "key"].iter().find_map(|key| text(&value[key])),
        other => other.to_string().trim_end_matches(".0").into(),
    };
    Some(text.trim().to_owned()).filter(|text| !text.is_empty())
}

/// The text of a node in the Atlassian Document Format.
fn words(node: &Value) -> String {
    let inner = items(&node["content"]).iter().map(words);
    node["text"].as_str().map_or_else(|| inner.chain(["\n".into()]).collect(), Into::into)
}
