//! The OpenAPI document, generated from the routes, and the documents that are derived from it.

mod calls;
mod older;
mod request;
mod schemas;
mod walk;

use std::sync::LazyLock;

use actix_web::App;
use serde_json::{Value, json};
use utoipa::OpenApi;
use utoipa_actix_web::AppExt;

use crate::routes;

/// The schemas that no route brings along: those of parameters, and of refusals.
#[derive(OpenApi)]
#[openapi(components(schemas(
    domain::Problem,
    domain::Phase,
    domain::MemberKind,
    domain::LabelKey,
    domain::Operation
)))]
struct Frame;

pub struct Derived {
    /// Where it is served.
    pub path: &'static str,
    /// Its name in `openapi/`.
    pub file: &'static str,
    pub content: LazyLock<Value>,
}

pub static DERIVED: [Derived; 3] = [
    Derived {
        path: "/openapi-3.0.json",
        file: "tenantry-3.0.json",
        content: LazyLock::new(|| older::version_3_0(document())),
    },
    Derived {
        path: "/openapi-servicenow.json",
        file: "tenantry-servicenow.json",
        content: LazyLock::new(|| older::servicenow(document())),
    },
    Derived {
        path: "/tenant.schema.json",
        file: "tenant.schema.json",
        content: LazyLock::new(|| request::schema(exact())),
    },
];

/// The OpenAPI 3.1 document.
pub fn document() -> Value {
    let mut document = exact();
    walk::schemas(&mut document, &mut schemas::leave_room);
    document
}

/// The API as it is today, with no room for new fields and values.
fn exact() -> Value {
    let (_, generated) = App::new()
        .into_utoipa_app()
        .openapi(Frame::openapi())
        .configure(|config| routes::all(config))
        .split_for_parts();
    let mut document = json!(generated);
    lay_over(&mut document, domain::document::one_yaml(include_bytes!("notes.yaml")).unwrap_or_default());
    calls::complete(&mut document);
    schemas::simplify(&mut document);
    document
}

/// Merges objects, and replaces all else.
fn lay_over(below: &mut Value, above: Value) {
    match above {
        Value::Object(fields) if below.is_object() => {
            fields.into_iter().for_each(|(key, value)| lay_over(&mut below[key], value))
        }
        other => *below = other,
    }
}
