//! What the handlers share.

use actix_web::dev::HttpServiceFactory;
use actix_web::web;
use app::App;
use domain::{Caller, TenantName};
use serde::Deserialize;
use utoipa::IntoParams;
use utoipa_actix_web::OpenApiFactory;
use utoipa_actix_web::service_config::ServiceConfig;

pub type Who = web::ReqData<Caller>;
pub type Service = web::Data<App>;

/// Takes handlers, to serve them or to describe them. Describing takes megabytes, which each thread would keep.
pub trait Routes {
    fn service(&mut self, handler: impl HttpServiceFactory + OpenApiFactory + 'static) -> &mut Self;
}

impl Routes for web::ServiceConfig {
    fn service(&mut self, handler: impl HttpServiceFactory + OpenApiFactory + 'static) -> &mut Self {
        self.service(handler)
    }
}

impl Routes for ServiceConfig<'_> {
    fn service(&mut self, handler: impl HttpServiceFactory + OpenApiFactory + 'static) -> &mut Self {
        self.service(handler)
    }
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Path)]
pub struct TenantPath {
    /// The tenant's name.
    pub tenant: TenantName,
}

impl TenantPath {
    pub fn name(&self) -> Option<TenantName> {
        Some(self.tenant.clone())
    }
}
