use super::context::Routes;
use super::{addons, changes, drift, events, export, integrations, operations, platform, reports, tenants, webhooks};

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
