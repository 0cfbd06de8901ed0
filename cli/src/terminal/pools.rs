use anyhow::Result;
use console::style;
use domain::{ClusterName, ClusterStatus, Page, Pool, PoolName, Quantity};
use serde::Serialize;

use super::context::Terminal;
use super::views;

const WIDTH: i128 = 30;

#[derive(clap::Args)]
pub struct Pools {
    /// Only this cluster's
    #[arg(long)]
    pub cluster: Option<ClusterName>,
}

#[derive(clap::Args)]
pub struct WhatIf {
    pool: PoolName,
    /// How many nodes it gains, or with a minus sign loses
    #[arg(allow_negative_numbers = true)]
    nodes: i16,
    /// The pool's cluster [default: the default cluster]
    #[arg(long)]
    cluster: Option<ClusterName>,
}

impl WhatIf {
    pub async fn run(&self, terminal: &Terminal) -> Result<()> {
        let cluster = terminal.client.cluster_or_default(self.cluster.as_ref()).await?;
        let request =
            terminal.client.request(reqwest::Method::GET, &["clusters", &cluster, "pools", &self.pool, "what-if"]);
        let pool = super::client::send(request.query(&[("nodes", self.nodes)])).await?;
        terminal.show(&Located { cluster, pool }, view)
    }
}

#[derive(Serialize)]
struct Located {
    cluster: ClusterName,
    #[serde(flatten)]
    pool: Pool,
}

impl Terminal {
    pub async fn pools(&self, only: Option<&ClusterName>) -> Result<()> {
        let clusters = match only {
            Some(name) => vec![name.clone()],
            None => self
                .client
                .list::<ClusterStatus>(&["clusters"], &())
                .await?
                .items
                .into_iter()
                .map(|one| one.name)
                .collect(),
        };
        let mut all = Vec::new();
        for cluster in clusters {
            let pools = self.client.list(&["clusters", &cluster, "pools"], &()).await?.items;
            all.extend(pools.into_iter().map(|pool| Located { cluster: cluster.clone(), pool }));
        }
        let legend = "█ granted   ▒ unmanaged pods and headroom   ░ available";
        self.show(&Page::from(all), |all| match &all.items[..] {
            [] => "No pools have been seen yet. Is a worker running?".into(),
            pools => pools.iter().map(view).chain([style(legend).dim().to_string()]).collect::<Vec<_>>().join("\n\n"),
        })
    }
}

fn view(Located { cluster, pool }: &Located) -> String {
    let seen = pool.observed_at.as_ref().map_or("never".into(), |time| format!("{} UTC", views::time(time)));
    let nodes = views::count(pool.nodes as usize, "node")
        + if pool.autoscaled { ", counted at its autoscaler's limit" } else { "" };
    let heading = format!("{}  {nodes}, seen {seen}", style(format!("{cluster}/{}", pool.name)).bold());
    let line = |(resource, total): (&str, Quantity)| {
        let (granted, left) = (pool.reserved.get(resource), pool.available.get(resource));
        let cells = |amount: Quantity| {
            ((amount.millis() * WIDTH + total.millis() / 2) / total.millis().max(1)).clamp(0, WIDTH) as usize
        };
        let (full, taken) = (cells(granted), cells(total - left).max(cells(granted)));
        let bar = format!("{}{}{}", "█".repeat(full), "▒".repeat(taken - full), "░".repeat(WIDTH as usize - taken));
        let bar = if left < Quantity::ZERO { style(bar).red() } else { style(bar).cyan() };
        let [granted, left, total] = [granted, left, total].map(|amount| amount.spell(resource));
        format!("\n  {resource:<15} {bar}  {granted} of {total} granted, {left} available")
    };
    heading + &pool.allocatable.iter().map(line).collect::<String>()
}
