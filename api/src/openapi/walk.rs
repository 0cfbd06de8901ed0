//! Traverses an OpenAPI document. A field can be named like a keyword, so these functions go by structure, not by name.

use std::collections::BTreeSet;

use serde_json::{Value, json};

pub const SCHEMAS: &str = "#/components/schemas/";

pub fn reference(name: &str) -> Value {
    json!({"$ref": format!("{SCHEMAS}{name}")})
}

/// Returns the name of the schema that this one refers to.
pub fn referent(schema: &Value) -> Option<&str> {
    schema["$ref"].as_str()?.strip_prefix(SCHEMAS)
}

pub fn remove(object: &mut Value, key: &str) -> Option<Value> {
    object.as_object_mut()?.remove(key)
}

/// Returns an object's values, or a list's items.
pub fn children(value: Option<&mut Value>) -> Vec<&mut Value> {
    match value {
        Some(Value::Object(fields)) => fields.values_mut().collect(),
        Some(Value::Array(items)) => items.iter_mut().collect(),
        _ => Vec::new(),
    }
}

/// Visits each schema of a document, or of a part of its paths.
pub fn schemas(part: &mut Value, visit: &mut impl FnMut(&mut Value)) {
    let Value::Object(fields) = part else {
        return children(Some(part)).into_iter().for_each(|item| schemas(item, visit));
    };
    for (key, value) in fields {
        match key.as_str() {
            "schema" => inside(value, visit),
            "schemas" => children(Some(value)).into_iter().for_each(|schema| inside(schema, visit)),
            "example" | "examples" => {}
            _ => schemas(value, visit),
        }
    }
}

/// Visits the schemas in a schema, and then itself.
pub fn inside(schema: &mut Value, visit: &mut impl FnMut(&mut Value)) {
    let Value::Object(keywords) = schema else { return };
    for (keyword, value) in keywords {
        match keyword.as_str() {
            "items" | "additionalProperties" | "propertyNames" => inside(value, visit),
            "properties" | "allOf" | "anyOf" | "oneOf" => {
                children(Some(value)).into_iter().for_each(|schema| inside(schema, visit))
            }
            _ => {}
        }
    }
    visit(schema);
}

/// Returns the references that can be followed from `start`, in any number of steps.
pub fn reachable(document: &Value, start: &Value) -> BTreeSet<String> {
    let (mut found, mut open) = (BTreeSet::new(), vec![start]);
    while let Some(value) = open.pop() {
        if let Some(target) = value["$ref"].as_str().filter(|target| found.insert(target.to_string())) {
            open.extend(document.pointer(target.trim_start_matches('#')));
        }
        open.extend(domain::items(value).iter().chain(value.as_object().into_iter().flat_map(|all| all.values())));
    }
    found
}

/// Drops the components that can't be reached from `start`.
pub fn prune(document: &mut Value, start: &Value) {
    let used = reachable(document, start);
    for kind in ["schemas", "responses", "parameters"] {
        if let Some(all) = document["components"][kind].as_object_mut() {
            all.retain(|name, _| used.contains(&format!("#/components/{kind}/{name}")));
        }
    }
}
