//! Adds what all operations have in common: their security requirements and error responses.

use serde_json::{Value, json};

use super::walk::{self, children};
use crate::problem::PROBLEM;

/// Each status of a problem document, its name in `notes.yaml`, and whether a call that only reads can get it.
const PROBLEMS: [(&str, &str, bool); 12] = [
    ("400", "Malformed", true),
    ("401", "Unauthenticated", true),
    ("403", "Forbidden", true),
    ("404", "NotFound", true),
    ("409", "Conflict", false),
    ("412", "PreconditionFailed", false),
    ("413", "TooLarge", false),
    ("415", "UnsupportedType", false),
    ("422", "Invalid", false),
    ("429", "RateLimited", true),
    ("500", "Internal", true),
    ("503", "Unavailable", true),
];

pub fn complete(document: &mut Value) {
    for response in children(document.pointer_mut("/components/responses")) {
        let example = walk::remove(response, "example");
        response["content"] = json!({PROBLEM: {"schema": walk::reference("Problem"), "example": example}});
    }
    for (path, methods) in document["paths"].as_object_mut().into_iter().flatten() {
        for (method, operation) in methods.as_object_mut().into_iter().flatten() {
            if !path.starts_with("/v1") {
                operation["security"] = json!([]);
                continue;
            }
            if path.starts_with("/v1/integrations/") && path.ends_with("/events") {
                operation["security"] = json!([{"integrationSecret": []}, {"integrationSignature": []}]);
            } else {
                operation["security"] = json!([{"bearer": []}]);
                let person = ["OnBehalfOf", "OnBehalfOfGroups"]
                    .map(|name| json!({"$ref": format!("#/components/parameters/{name}")}));
                operation["parameters"] = [domain::items(&operation["parameters"]), &person].concat().into();
            }
            for (status, name, _) in PROBLEMS.iter().filter(|(.., on_reads)| *on_reads || method != "get") {
                if operation["responses"][status].is_null() {
                    operation["responses"][status] = json!({"$ref": format!("#/components/responses/{name}")});
                }
            }
        }
    }
}
