//! A JSON Schema of a tenant's request, for forms and editors. It is draft 7, which most of them read.

use domain::{Quantity, TenantSpec};
use serde_json::{Value, json};

use super::merge::merge;
use super::schemas::forbid_null;
use super::walk::{self, SCHEMAS, remove};

pub fn schema(mut document: Value) -> Value {
    walk::prune(&mut document, &walk::reference("TenantSpec"));
    walk::schemas(&mut document, &mut |schema| {
        forbid_null(schema);
        if let Some(name) = schema["$ref"].as_str().and_then(|target| target.strip_prefix(SCHEMAS)) {
            schema["$ref"] = format!("#/definitions/{name}").into();
        }
    });
    let mut named = document["components"]["schemas"].take();
    merge(&mut named, stricter());
    let mut schema = remove(&mut named, "TenantSpec").unwrap_or_default();
    let heading =
        json!({"$schema": "http://json-schema.org/draft-07/schema#", "title": "Tenant", "definitions": named});
    merge(&mut schema, heading);
    schema
}

/// Returns the extra rules whose keywords client generators handle badly.
fn stricter() -> Value {
    let mebibyte = Quantity::MEBI.millis() / 1000;
    let one_end = ["namespace", "tenant", "cidr"].map(|end| json!({"title": end, "required": [end]}));
    json!({
        "TenantSpec": {"properties": {"labels": {"maxProperties": TenantSpec::MOST_LABELS}}},
        "Member": {"properties": {"name": {"not": {"pattern": "^system:"}}}},
        "Rule": {"oneOf": one_end},
        "Count": {"multipleOf": 1},
        "Size": {"not": {"anyOf": [
            {"type": "number", "exclusiveMinimum": 0, "exclusiveMaximum": mebibyte},
            {"type": "string", "pattern": "^[1-9][0-9]{0,5}m?$"},
        ]}},
    })
}
