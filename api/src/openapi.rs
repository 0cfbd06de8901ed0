//! The OpenAPI document, generated from the routes.

use actix_web::App;
use domain::Problem;
use serde_json::{Value, json};
use utoipa::OpenApi;
use utoipa_actix_web::AppExt;

use crate::problem::PROBLEM;
use crate::routes;

#[derive(OpenApi)]
#[openapi(
    info(title = "Tenantry", description = "Gives teams their share of a Kubernetes platform."),
    components(schemas(Problem, domain::Phase, domain::MemberKind, domain::LabelKey, domain::Operation))
)]
struct Frame;

/// Each status of a problem document, and whether a call that only reads can get it.
const PROBLEMS: [(&str, bool, &str); 11] = [
    ("400", true, "`malformed`: the query or the body can't be read."),
    ("401", true, "`unauthenticated`: there is no acceptable token."),
    ("403", true, "`forbidden`: the caller's roles don't allow this."),
    ("404", true, "`not-found`: it doesn't exist, or the caller may not see it."),
    ("409", false, "`capacity-exceeded`, `already-exists`, `deletion-protected`, `stale-plan` or `conflict`."),
    ("412", false, "`precondition-failed`: the tenant has changed since it was read."),
    ("413", false, "`too-large`: the body is past a limit."),
    ("415", false, "`malformed`: the body is neither JSON nor YAML."),
    ("422", false, "`invalid` or `policy-denied`, with `errors`."),
    ("500", true, "`internal`: the server's log has the cause."),
    ("503", true, "`unavailable`: try again after `Retry-After`."),
];

pub fn document() -> Value {
    let (_, generated) =
        App::new().into_utoipa_app().openapi(Frame::openapi()).configure(routes::all).split_for_parts();
    let mut document = json!(generated);
    let paths = document["paths"].as_object_mut().into_iter().flatten().filter(|(path, _)| path.starts_with("/v1"));
    for (method, operation) in paths.filter_map(|(_, methods)| methods.as_object_mut()).flatten() {
        operation["security"] = json!([{"bearer": []}]);
        for (status, ..) in PROBLEMS.iter().filter(|(_, on_reads, _)| *on_reads || method != "get") {
            operation["responses"][status] = json!({"$ref": format!("#/components/responses/{status}")});
        }
    }
    let content = json!({PROBLEM: {"schema": {"$ref": "#/components/schemas/Problem"}}});
    let responses = PROBLEMS
        .iter()
        .map(|(status, _, description)| (*status, json!({"description": description, "content": content})));
    document["components"]["responses"] = responses.collect();
    document["components"]["securitySchemes"] =
        json!({"bearer": {"type": "http", "scheme": "bearer", "bearerFormat": "JWT"}});
    document
}
