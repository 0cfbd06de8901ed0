//! The sizing and usage reports.

use anyhow::Result;
use domain::{CPU, Consumption, MEMORY, Page, Resources, Sizing};
use reqwest::Method;
use serde::Serialize;

use super::client::{send, send_raw};
use super::context::Terminal;
use super::output::say;
use super::views;

#[derive(clap::Args)]
pub struct Report {
    #[command(subcommand)]
    which: Which,
}

#[derive(clap::Subcommand)]
enum Which {
    /// Each namespace's quota beside its peak, and the quota that the peak suggests
    Sizing {
        /// How far back to look for the peak
        #[arg(long, default_value_t = 30)]
        days: u16,
    },
    /// The resource-hours that were granted and used
    Usage(Period),
}

#[derive(clap::Args, Serialize)]
struct Period {
    /// A date or an RFC 3339 time [default: the first of this month]
    #[arg(long)]
    from: Option<String>,
    /// The same, and not included [default: now]
    #[arg(long)]
    to: Option<String>,
    /// Some of costCenter, tenant and pool, separated by commas [default: all three]
    #[arg(long)]
    by: Option<String>,
    /// Print CSV
    #[arg(long, conflicts_with = "output")]
    #[serde(skip)]
    csv: bool,
}

impl Report {
    pub async fn run(&self, terminal: &Terminal) -> Result<()> {
        let usage = |period| terminal.client.request(Method::GET, &["reports", "usage"]).query(period);
        match &self.which {
            Which::Sizing { days } => {
                terminal.show(&terminal.client.list(&["reports", "sizing"], &[("days", days)]).await?, sizing)
            }
            Which::Usage(period) if period.csv => {
                say!(
                    "{}",
                    send_raw(usage(period).query(&[("format", "csv")])).await?.text().await?.trim_end_matches('\n')
                );
                Ok(())
            }
            Which::Usage(period) => terminal.show(&send(usage(period)).await?, consumption),
        }
    }
}

fn sizing(report: &Page<Sizing>) -> String {
    let both = |of: &Resources| format!("{} / {}", of.get(CPU).spell(CPU), of.get(MEMORY).spell(MEMORY));
    let row = |one: &Sizing| {
        [
            one.namespace.to_string(),
            format!("{}/{}", one.cluster, one.pool),
            both(&one.quota),
            both(&one.peak),
            both(&one.suggested),
            both(&one.freed),
            views::time(&one.since),
        ]
    };
    let table = views::table(
        ["NAMESPACE", "POOL", "QUOTA", "PEAK", "SUGGESTED", "WOULD FREE", "SINCE (UTC)"],
        report.items.iter().map(row),
    );
    format!(
        "{table}\n\nAmounts are CPU / memory. In all, {} would be freed.",
        both(&report.items.iter().map(|one| &one.freed).sum())
    )
}

fn consumption(report: &Page<Consumption>) -> String {
    let rows = report.items.iter().flat_map(|one| {
        let pool = one.cluster.as_ref().zip(one.pool.as_ref()).map(|(cluster, pool)| format!("{cluster}/{pool}"));
        one.granted.iter().map(move |(resource, granted)| {
            let name = if resource == MEMORY { "memory (GiB)" } else { resource };
            let [cost_center, tenant, pool] =
                [one.cost_center.as_deref(), one.tenant.as_deref(), pool.as_deref()].map(views::or_dash);
            [cost_center, tenant, pool, name.into(), granted.clone(), views::or_dash(one.used.get(resource))]
        })
    });
    views::table(["COST CENTRE", "TENANT", "POOL", "RESOURCE", "GRANTED HOURS", "USED HOURS"], rows)
}
