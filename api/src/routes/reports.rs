//! Answers for those who plan and pay for capacity.

use std::collections::BTreeSet;

use actix_web::web::{Json, Path, Query};
use actix_web::{HttpResponse, get};
use app::Grouping;
use chrono::{Datelike, NaiveDate, NaiveTime, TimeDelta, Utc};
use domain::{CPU, ClusterName, Code, Consumption, MEMORY, PODS, Page, Pool, PoolKey, PoolName, Sizing, unknown};
use serde::Deserialize;
use utoipa::{IntoParams, ToSchema};

use super::context::{Routes, Service, Who};
use crate::paging::{Filtered, Paging};
use crate::problem::{Answer, refusal};

pub fn routes(config: &mut impl Routes) {
    config.service(what_if).service(sizing).service(usage);
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Path)]
struct PoolPath {
    /// The cluster's name.
    cluster: ClusterName,
    /// The pool's name.
    pool: PoolName,
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
struct Hypothesis {
    /// How many nodes the pool gains, of its most common size; or, below zero, how many of its largest it loses.
    #[param(minimum = -32768, maximum = 32767)]
    nodes: Option<i16>,
}

/// Show a pool with more or fewer nodes
#[utoipa::path(
    operation_id = "getWhatIf",
    tag = "reports",
    params(PoolPath, Hypothesis),
    responses((status = 200, description = "The pool as it would be.", body = Pool)),
)]
#[get("/v1/clusters/{cluster}/pools/{pool}/what-if")]
async fn what_if(app: Service, path: Path<PoolPath>, query: Query<Hypothesis>) -> Answer<Json<Pool>> {
    let PoolPath { cluster, pool } = path.into_inner();
    Ok(Json(app.what_if(&PoolKey { cluster, pool }, query.nodes.unwrap_or(0).into()).await?))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct Window {
    /// How far back to look for the peak.
    #[param(default = 30, maximum = 65535)]
    days: Option<u16>,
}

/// List each namespace's quota beside its peak
#[utoipa::path(
    operation_id = "listSizing",
    tag = "reports",
    params(Window, Paging),
    responses((status = 200, description = "By cluster and name.", body = Page<Sizing>)),
)]
#[get("/v1/reports/sizing")]
async fn sizing(
    caller: Who,
    app: Service,
    Filtered(window): Filtered<Window>,
    paging: Query<Paging>,
) -> Answer<Json<Page<Sizing>>> {
    let since = Utc::now() - TimeDelta::days(window.days.unwrap_or(30).into());
    let after = paging.cursor::<String>()?.unwrap_or_default();
    Ok(Json(app.sizing(&caller, since, &after, paging.limit()?).await?))
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
struct Period {
    /// A date, which begins at midnight UTC, or an RFC 3339 time. By default the first of this month.
    from: Option<String>,
    /// The same, and not included. By default now.
    to: Option<String>,
    /// Some of `costCenter`, `tenant` and `pool`, separated by commas. By default all three.
    by: Option<String>,
    /// `json` by default.
    #[param(inline)]
    format: Option<Format>,
}

#[derive(Deserialize, PartialEq, ToSchema)]
#[serde(rename_all = "lowercase")]
enum Format {
    Json,
    Csv,
}

/// Sum the resource-hours that were granted and used
#[utoipa::path(
    operation_id = "listUsage",
    tag = "reports",
    params(Period),
    responses(
        (
            status = 200,
            description = "All the rows.",
            content((Page<Consumption> = "application/json"), (String = "text/csv")),
        ),
    ),
)]
#[get("/v1/reports/usage")]
async fn usage(caller: Who, app: Service, period: Query<Period>) -> Answer<HttpResponse> {
    let (now, midnight) = (Utc::now(), |day: NaiveDate| day.and_time(NaiveTime::MIN).and_utc());
    let time = |text: &Option<String>, default| {
        let read = |text: &String| {
            text.parse().map(midnight).or(text.parse()).ok().filter(|time| (1970..10_000).contains(&time.year()))
        };
        let faulty = || {
            refusal(
                Code::Malformed,
                "`from` and `to` take a date like 2030-01-31, or a time like 2030-01-31T18:00:00Z.",
            )
        };
        text.as_ref().map_or(Some(default), read).ok_or_else(faulty)
    };
    let (from, to) =
        (time(&period.from, midnight(now.date_naive() - TimeDelta::days(now.day0().into())))?, time(&period.to, now)?);
    const KEYS: [&str; 3] = ["costCenter", "tenant", "pool"];
    let by: Vec<_> = period.by.as_ref().map_or(KEYS.into(), |by| by.split(',').map(str::trim).collect());
    if let Some(other) = by.iter().find(|key| !KEYS.contains(key)) {
        return Err(refusal(Code::Malformed, unknown("key to group by", other, KEYS)));
    }
    let [cost_center, tenant, pool] = KEYS.map(|key| by.contains(&key));
    let rows = app.consumption(&caller, from, to, Grouping { cost_center, tenant, pool }).await?;
    Ok(match period.format {
        Some(Format::Csv) => HttpResponse::Ok().content_type("text/csv; charset=utf-8").body(csv(&rows)),
        _ => HttpResponse::Ok().json(Page::from(rows)),
    })
}

/// Every name is a label's value or key, so none needs quoting or can begin a formula. One that begins with a digit gets
/// an apostrophe, or a spreadsheet would take `0012` for a number and `1-2` for a date.
fn csv(rows: &[Consumption]) -> String {
    let resources: BTreeSet<_> =
        rows.iter().flat_map(|row| row.granted.keys().map(String::as_str)).chain([CPU, MEMORY, PODS]).collect();
    let heading = |resource: &&str| {
        let unit = if *resource == MEMORY { "GiB-hours" } else { "hours" };
        format!(",granted {resource} {unit},used {resource} {unit}")
    };
    let line = |row: &Consumption| {
        let text = |name: Option<&str>| {
            format!(
                "{}{}",
                if name.is_some_and(|name| name.starts_with(char::is_numeric)) { "'" } else { "" },
                name.unwrap_or("")
            )
        };
        let names =
            [row.cost_center.as_deref(), row.tenant.as_deref(), row.cluster.as_deref(), row.pool.as_deref()].map(text);
        let hours = resources
            .iter()
            .flat_map(|resource| [&row.granted, &row.used].map(|of| of.get(*resource).cloned().unwrap_or("0".into())));
        names.into_iter().chain(hours).collect::<Vec<_>>().join(",") + "\r\n"
    };
    format!(
        "costCenter,tenant,cluster,pool{}\r\n{}",
        resources.iter().map(heading).collect::<String>(),
        rows.iter().map(line).collect::<String>()
    )
}
