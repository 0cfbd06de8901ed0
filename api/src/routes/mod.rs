mod addons;
mod changes;
pub mod documents;
mod drift;
mod events;
mod export;
mod integrations;
mod operations;
mod platform;
mod reports;
mod tenants;
mod webhooks;

use actix_web::dev::HttpServiceFactory;
use actix_web::web;
use domain::{Caller, Problem, Tenant, TenantName};
use intake::Intake;
use serde::Deserialize;
use utoipa::IntoParams;
use utoipa_actix_web::OpenApiFactory;
use utoipa_actix_web::service_config::ServiceConfig;

use crate::problem::Answer;

type Who = web::ReqData<Caller>;
type Service = web::Data<Intake>;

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

pub fn all(config: &mut impl Routes) {
    for routes in [
        tenants::routes,
        changes::routes,
        drift::routes,
        operations::routes,
        events::routes,
        platform::routes,
        reports::routes,
        addons::routes,
        export::routes,
        integrations::routes,
        webhooks::routes,
    ] {
        routes(config);
    }
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Path)]
struct TenantPath {
    /// The tenant's name.
    tenant: TenantName,
}

impl TenantPath {
    fn name(&self) -> Option<TenantName> {
        Some(self.tenant.clone())
    }

    async fn read(&self, intake: &Intake, caller: &Caller) -> Answer<Tenant> {
        Ok(intake
            .store
            .tenant(caller.scope(), &self.tenant)
            .await?
            .ok_or_else(|| Problem::not_found("tenant", &self.tenant))?)
    }
}
