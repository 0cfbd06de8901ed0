//! The descriptions of the API. They need no token.

use actix_web::web::{self, Json};

use crate::openapi::DERIVED;

pub fn routes(config: &mut web::ServiceConfig) {
    for derived in &DERIVED {
        config.route(derived.path, web::get().to(async || Json(&*derived.content)));
    }
}
