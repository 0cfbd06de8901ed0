//! Turns the schemas of Rust's types into those that client generators make good code of.

use domain::items;
use serde_json::{Value, json};

use super::walk::{self, SCHEMAS, children, reference, referent, remove};

/// Gives every object a name and its own fields, and leaves a union only where the data is one.
pub fn simplify(document: &mut Value) {
    name_pages(document);
    let named = document["components"]["schemas"].clone();
    walk::schemas(document, &mut |schema| {
        flatten(schema, &named);
        inline_text(schema, &named);
        // TypeScript would otherwise take it for an object that has no fields.
        if has_type(schema, "object") && schema["properties"].is_null() && schema["additionalProperties"].is_null() {
            schema["additionalProperties"] = true.into();
        }
        // A client would send it, and so go on sending today's default.
        if let Some(default) = remove(schema, "default") {
            describe(schema, &format!("{default} by default."));
        }
    });
    let mut bodies = Vec::new();
    for operation in children(document.get_mut("paths")).into_iter().flat_map(|methods| children(Some(methods))) {
        for input in ["parameters", "requestBody"] {
            operation.get_mut(input).into_iter().for_each(|input| walk::schemas(input, &mut forbid_null));
        }
        bodies.push(operation["requestBody"].clone());
    }
    for sent in walk::reachable(document, &bodies.into()) {
        document.pointer_mut(sent.trim_start_matches('#')).into_iter().for_each(normalize_optional_fields);
    }
    walk::prune(document, &document["paths"].clone());
}

/// Lets a response have fields and values that a later version adds. Generated clients fail on a value outside an
/// `enum`, and drop the unknown fields of a closed object when they send it back.
pub fn make_extensible(schema: &mut Value) {
    if schema["additionalProperties"] == false {
        remove(schema, "additionalProperties");
    }
    if let Some(known) = remove(schema, "enum") {
        let names: Vec<_> = items(&known).iter().filter_map(Value::as_str).map(|name| format!("`{name}`")).collect();
        describe(schema, &format!("Known values: {}.", names.join(", ")));
        schema["examples"] = json!([known[0]]);
        schema["x-extensible-enum"] = known;
    }
}

/// `Page_Tenant`, with a copy of `Tenant` inside, becomes `TenantPage`, with a reference.
fn name_pages(document: &mut Value) {
    let Some(named) = document["components"]["schemas"].as_object_mut() else { return };
    let item_of = |page: &str| Some(page.strip_prefix("Page_")?.replace('_', ""));
    for (old, item) in named.keys().filter_map(|name| Some((name.clone(), item_of(name)?))).collect::<Vec<_>>() {
        let mut page = named.remove(&old).unwrap_or_default();
        let copy = std::mem::replace(&mut page["properties"]["items"]["items"], reference(&item));
        named.insert(format!("{item}Page"), page);
        named.entry(item).or_insert(copy);
    }
    walk::schemas(document, &mut |schema| {
        if let Some(item) = referent(schema).and_then(item_of) {
            schema["$ref"] = format!("{SCHEMAS}{item}Page").into();
        }
    });
}

/// Joins the parts of a struct that has a flattened field.
fn flatten(schema: &mut Value, named: &Value) {
    let Some(parts) = remove(schema, "allOf") else { return };
    let parts: Vec<_> = items(&parts).iter().map(|part| referent(part).map_or(part, |name| &named[name])).collect();
    let fields = parts.iter().filter_map(|part| part["properties"].as_object()).flatten();
    schema["properties"] = fields.map(|(name, field)| (name, field.clone())).collect();
    schema["required"] = parts.iter().flat_map(|part| items(&part["required"])).cloned().collect();
    schema["type"] = "object".into();
    // Parts that are referred to haven't been through `simplify` yet.
    walk::inside(schema, &mut |field| inline_text(field, named));
}

/// A name or an enum is written out in place, so that one that may be null needs no union.
fn inline_text(schema: &mut Value, named: &Value) {
    if let Some(mut text) = referent(schema).map(|name| named[name].clone()).filter(|text| text["type"] == "string") {
        schema["description"].as_str().into_iter().for_each(|more| describe(&mut text, more));
        remove(schema, "examples").into_iter().for_each(|own| text["examples"] = own);
        *schema = text;
    }
    if let Some(mut text) = unless_null(schema).filter(|inner| inner["type"] == "string") {
        text["type"] = json!(["string", "null"]);
        text.get_mut("enum").and_then(Value::as_array_mut).into_iter().for_each(|known| known.push(Value::Null));
        *schema = text;
    }
    remove(schema, "title");
}

/// In a request, a null is an absent field, so fields needn't offer it. Lists and maps do: Java starts others as empty,
/// and an empty list replaces the blueprint's.
fn normalize_optional_fields(schema: &mut Value) {
    let required = schema["required"].clone();
    for (name, field) in schema.get_mut("properties").and_then(Value::as_object_mut).into_iter().flatten() {
        forbid_null(field);
        if (has_type(field, "array") || has_type(field, "object")) && !items(&required).contains(&json!(name)) {
            field["type"] = json!([field["type"], "null"]);
        }
    }
}

pub fn forbid_null(schema: &mut Value) {
    if let Some(inner) = unless_null(schema) {
        *schema = inner;
    }
    for keyword in ["type", "enum", "x-extensible-enum"] {
        let choices = schema.get_mut(keyword).and_then(Value::as_array_mut);
        choices.into_iter().for_each(|all| all.retain(|one| !one.is_null() && (keyword != "type" || one != "null")));
    }
    if let [only] = items(&schema["type"]) {
        schema["type"] = only.clone();
    }
}

/// Returns the non-null side of a union with null.
pub fn unless_null(schema: &Value) -> Option<Value> {
    let [one, other] = items(&schema["oneOf"]) else { return None };
    let mut inner = [(one, other), (other, one)].into_iter().find(|(_, null)| null["type"] == "null")?.0.clone();
    schema["description"].as_str().into_iter().for_each(|more| describe(&mut inner, more));
    Some(inner)
}

pub fn has_type(schema: &Value, name: &str) -> bool {
    schema["type"] == name || items(&schema["type"]).contains(&json!(name))
}

fn describe(schema: &mut Value, more: &str) {
    schema["description"] = format!("{} {more}", schema["description"].as_str().unwrap_or_default()).trim().into();
}
