//! Documents whose texts name a ticket's fields: `{{field}}`, or `{{each field}}` to repeat a list's entry for each of
//! the field's values. A value becomes text, or with `{{number field}}` and `{{boolean field}}` one of those, so it
//! can't add to the document.

use serde_json::{Map, Value};

use crate::{Faults, MemberKind, pointer, quoted};

const FORMS: [&str; 3] = ["each", "number", "boolean"];

/// A place for a field's value.
struct Slot<'a> {
    field: &'a str,
    /// Empty, or one of `FORMS`.
    form: &'a str,
}

pub fn is_field(name: &str) -> bool {
    !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_.".contains(&byte))
}

/// What comes before the first slot, the slot, and what follows it.
fn split(text: &str) -> Option<(&str, Slot<'_>, &str)> {
    let (before, rest) = text.split_once("{{")?;
    let (inside, after) = rest.split_once("}}").unwrap_or(("", ""));
    let (form, field) = inside.trim().split_once(' ').filter(|(form, _)| FORMS.contains(form)).unwrap_or(("", inside));
    Some((before, Slot { field: field.trim(), form }, after))
}

/// Returns the template's slots. Those inside lists are included only if `in_lists` is set.
fn slots(template: &Value, in_lists: bool) -> Vec<Slot<'_>> {
    match template {
        Value::String(text) => {
            std::iter::successors(split(text), |(.., after)| split(after)).map(|(_, slot, _)| slot).collect()
        }
        Value::Array(entries) if in_lists => entries.iter().flat_map(|entry| slots(entry, true)).collect(),
        Value::Object(fields) => fields.values().flat_map(|field| slots(field, in_lists)).collect(),
        _ => Vec::new(),
    }
}

pub fn fields(template: &Value) -> impl Iterator<Item = String> {
    slots(template, true).into_iter().map(|slot| slot.field.to_owned())
}

pub fn check(template: &Value, at: &str, faults: &mut Faults) {
    for (key, inner) in template.as_object().into_iter().flatten() {
        if let Some(slot) = slots(inner, true).iter().find(|slot| !is_field(slot.field)) {
            let detail = format!("{} is not a field's id; write it like {{{{customfield_10100}}}}", quoted(slot.field));
            faults.add(pointer(at, key), detail);
        } else if slots(inner, false).iter().any(|slot| slot.form == "each") {
            faults.add(pointer(at, key), "has `each` outside a list");
        }
    }
}

/// Leaves out each text that names an empty field, and each list and object that this empties.
pub fn fill(template: &Value, values: &dyn Fn(&str) -> Vec<String>) -> Option<Value> {
    fill_at(template, &[], values)
}

fn fill_at(template: &Value, keys: &[&str], values: &dyn Fn(&str) -> Vec<String>) -> Option<Value> {
    match template {
        Value::String(text) if split(text).is_some() => {
            let (mut filled, mut rest) = (String::new(), text.as_str());
            while let Some((before, slot, after)) = split(rest) {
                let value = Some(values(slot.field)).filter(|all| !all.is_empty())?.join(", ");
                (filled, rest) = (filled + before + &value, after);
            }
            Some(as_meant(filled + rest, split(text)?.1.form, keys))
        }
        Value::Array(entries) if !entries.is_empty() => {
            let filled: Vec<_> = entries.iter().flat_map(|entry| repeat(entry, keys, values)).collect();
            (!filled.is_empty()).then(|| filled.into())
        }
        Value::Object(fields) if !fields.is_empty() => {
            let fill =
                |(key, inner): (&String, _)| Some((key.clone(), fill_at(inner, &[keys, &[key]].concat(), values)?));
            let filled: Map<_, _> = fields.iter().filter_map(fill).collect();
            (!filled.is_empty()).then(|| filled.into())
        }
        fixed => Some(fixed.clone()),
    }
}

fn repeat(entry: &Value, keys: &[&str], values: &dyn Fn(&str) -> Vec<String>) -> Vec<Value> {
    let Some(Slot { field, .. }) = slots(entry, false).into_iter().find(|slot| slot.form == "each") else {
        return fill_at(entry, keys, values).into_iter().collect();
    };
    let typed = values(field).join(",");
    let each = typed.split([',', ';', '\n']).map(str::trim).filter(|one| !one.is_empty());
    each.filter_map(|one| fill_at(entry, keys, &|name| if name == field { vec![one.into()] } else { values(name) }))
        .collect()
}

/// Respells what people type as the request's field wants it. Anything else is left for that field to refuse.
fn as_meant(text: String, form: &str, keys: &[&str]) -> Value {
    let is_amount = keys.iter().rev().skip(1).any(|key| ["quota", "peak", "limits"].contains(key));
    let lower = text.to_lowercase();
    match keys {
        _ if form == "number" => text.parse().map_or_else(|_| text.into(), Value::Number),
        ["values", "role"] | [.., "members", "role"] => lower.into(),
        ["values", "kind"] | [.., "members", "kind"] => {
            text.parse().map_or(text, |kind: MemberKind| kind.to_string()).into()
        }
        _ if form == "boolean" => match lower.as_str() {
            "true" | "yes" => true.into(),
            "false" | "no" => false.into(),
            _ => text.into(),
        },
        _ => match text.split_whitespace().collect::<Vec<_>>()[..] {
            [number, unit] if is_amount && unit.chars().all(char::is_alphabetic) => [number, unit].concat().into(),
            _ => text.into(),
        },
    }
}
