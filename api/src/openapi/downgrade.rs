//! Converts the document for tools that don't read OpenAPI 3.1.

use domain::items;
use serde_json::{Value, json};

use super::merge::merge;
use super::schemas::{forbid_null, has_type, unless_null};
use super::walk::{self, children, remove};

/// What a flow needs to ask for a tenant, change it, and decide on the plan.
const FOR_SERVICENOW: [&str; 20] = [
    "getMe",
    "listClusters",
    "listPools",
    "listBlueprints",
    "listStorageProfiles",
    "listTenants",
    "getTenant",
    "createTenant",
    "putTenant",
    "deleteTenant",
    "addNamespace",
    "patchNamespace",
    "deleteNamespace",
    "putMember",
    "deleteMember",
    "listOperations",
    "getOperation",
    "approveOperation",
    "rejectOperation",
    "cancelOperation",
];

pub fn version_3_0(mut document: Value) -> Value {
    document["openapi"] = "3.0.3".into();
    document["info"]["license"] = json!({"name": "Apache-2.0", "url": "https://www.apache.org/licenses/LICENSE-2.0"});
    walk::schemas(&mut document, &mut downgrade);
    document
}

fn downgrade(schema: &mut Value) {
    let nullable = has_type(schema, "null") || unless_null(schema).is_some();
    // The null side of a union is left for the union to deal with.
    if schema["type"] == "null" {
        return;
    }
    forbid_null(schema);
    remove(schema, "propertyNames");
    // It is the default, but Java keeps unknown fields only where it is said. In 3.1 it isn't said, because TypeScript
    // would then take a misspelled field.
    if schema["properties"].is_object() && schema["additionalProperties"].is_null() {
        schema["additionalProperties"] = true.into();
    }
    if let Some(examples) = remove(schema, "examples") {
        schema["example"] = examples[0].clone();
    }
    if schema["type"].is_array() {
        let (types, pattern, minimum) = (remove(schema, "type"), remove(schema, "pattern"), remove(schema, "minimum"));
        let side = |kind: &Value| match (kind.as_str(), &pattern, &minimum) {
            (Some("string"), Some(pattern), _) => json!({"type": kind, "pattern": pattern}),
            (Some("number"), _, Some(minimum)) => json!({"type": kind, "minimum": minimum}),
            _ => json!({"type": kind}),
        };
        // Java reads a number as text too, and fails where `oneOf` then has two matches.
        schema["anyOf"] = types.iter().flat_map(items).map(side).collect();
    }
    // In 3.0, whatever stands beside a reference is ignored.
    if (nullable || schema["description"].is_string())
        && let Some(target) = remove(schema, "$ref")
    {
        schema["allOf"] = json!([{"$ref": target}]);
    }
    if nullable {
        schema["nullable"] = true.into();
        if schema["type"].is_null() {
            schema["type"] = "object".into();
        }
    }
}

/// ServiceNow's importer reads no unions and no maps. Amounts become text, and maps become objects with no fields.
pub fn servicenow(mut document: Value) -> Value {
    // A flow can only fill in the fields that a body declares.
    let named = &mut document["components"]["schemas"];
    named["MergePatch"]["properties"] = json!({"quota": walk::reference("Quota"), "limits": walk::reference("Limits")});
    let mut document = version_3_0(document);
    let is_wanted = |operation: &Value| FOR_SERVICENOW.iter().any(|id| operation["operationId"] == *id);
    let mut tags = Vec::new();
    if let Some(paths) = document["paths"].as_object_mut() {
        for methods in paths.values_mut().filter_map(Value::as_object_mut) {
            methods.retain(|_, operation| is_wanted(operation));
            for operation in methods.values_mut() {
                tags.extend_from_slice(items(&operation["tags"]));
                if let Some(content) = operation.pointer_mut("/requestBody/content") {
                    *content = json!({"application/json": children(Some(&mut *content)).first()});
                }
            }
        }
        paths.retain(|_, methods| *methods != json!({}));
    }
    document["tags"] = items(&document["tags"]).iter().filter(|tag| tags.contains(&tag["name"])).cloned().collect();
    document["components"]["securitySchemes"] = json!({"bearer": document["components"]["securitySchemes"]["bearer"]});
    walk::schemas(&mut document, &mut |schema| {
        remove(schema, "additionalProperties");
        if let Some(wrapped) = remove(schema, "allOf") {
            *schema = wrapped[0].clone();
        }
        if let Some(sides) = remove(schema, "anyOf") {
            merge(schema, sides[0].clone());
        }
    });
    let paths = document["paths"].clone();
    walk::prune(&mut document, &paths);
    document
}
