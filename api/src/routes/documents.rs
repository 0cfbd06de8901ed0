//! The descriptions of the API. They need no token.

use actix_web::web::{self, Json};
use utoipa_actix_web::service_config::ServiceConfig;

use crate::openapi::DERIVED;

pub fn routes(config: &mut ServiceConfig) {
    for derived in &DERIVED {
        config.route(derived.path, web::get().to(async || Json(&*derived.content)));
    }
}
