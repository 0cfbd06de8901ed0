//! Generates the OpenAPI 3.1 document from the routes and `notes.yaml`.

use actix_web::App;
use serde_json::{Value, json};
use utoipa::OpenApi;
use utoipa_actix_web::AppExt;

use super::merge::merge;
use super::{operations, schemas, walk};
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
struct ExtraSchemas;

/// Returns the OpenAPI 3.1 document.
pub fn document() -> Value {
    let mut document = exact();
    walk::schemas(&mut document, &mut schemas::make_extensible);
    document
}

/// Returns the document with closed objects and enums, which allow no future fields or values.
pub(super) fn exact() -> Value {
    let (_, generated) = App::new()
        .into_utoipa_app()
        .openapi(ExtraSchemas::openapi())
        .configure(|config| routes::all(config))
        .split_for_parts();
    let mut document = json!(generated);
    merge(&mut document, domain::document::one_yaml(include_bytes!("notes.yaml")).unwrap_or_default());
    operations::complete(&mut document);
    schemas::simplify(&mut document);
    document
}
