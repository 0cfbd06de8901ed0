use actix_web::get;
use actix_web::web::{Json, Path, Query};
use domain::config::AddonOffer;
use domain::{Page, TofuRun};
use uuid::Uuid;

use super::context::{Routes, Service, Who};
use crate::paging::Paging;
use crate::problem::Answer;

pub fn routes(config: &mut impl Routes) {
    config.service(catalogue).service(runs);
}

/// List the add-ons that a namespace can ask for
#[utoipa::path(
    operation_id = "listAddons",
    tag = "platform",
    params(Paging),
    responses((status = 200, description = "By name.", body = Page<AddonOffer>)),
)]
#[get("/v1/addons")]
async fn catalogue(app: Service, paging: Query<Paging>) -> Answer<Json<Page<AddonOffer>>> {
    let offers = app.config.addons.iter().map(|(name, entry)| AddonOffer {
        name: name.clone(),
        description: entry.description.clone(),
        schema: entry.schema.clone(),
    });
    Ok(Json(paging.of(offers, |offer| offer.name.to_string())?))
}

/// List an operation's runs of OpenTofu, with their logs
#[utoipa::path(
    operation_id = "listRuns",
    tag = "operations",
    params(("id" = Uuid, Path, description = "The operation's id.")),
    responses((status = 200, description = "All of them, the oldest first.", body = Page<TofuRun>)),
)]
#[get("/v1/operations/{id}/runs")]
async fn runs(caller: Who, app: Service, id: Path<Uuid>) -> Answer<Json<Page<TofuRun>>> {
    Ok(Json(app.tofu_runs(&caller, *id).await?.into()))
}
