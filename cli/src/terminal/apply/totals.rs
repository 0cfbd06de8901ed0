//! What a file's tenants take from each pool together. The API plans each as if the others weren't there.

use std::collections::BTreeMap;

use anyhow::Result;
use domain::{Code, Pool, PoolGrowth, PoolKey, Problem, Quantity, Resources, Shortfall};
use serde::Serialize;

use crate::terminal::client::Client;
use crate::terminal::views;

#[derive(Serialize)]
pub struct Total {
    #[serde(flatten)]
    key: PoolKey,
    /// The total growth of the tenants that each fit by themselves.
    growth: Resources,
    available: Resources,
    /// What remains after the tenants that fit together.
    #[serde(skip)]
    left: Resources,
}

#[derive(Default)]
pub struct Totals(BTreeMap<PoolKey, Total>);

fn key(growth: &PoolGrowth) -> PoolKey {
    PoolKey { cluster: growth.cluster.clone(), pool: growth.pool.clone() }
}

impl Totals {
    pub async fn of(client: &Client, all: impl Iterator<Item = &PoolGrowth>) -> Result<Self> {
        let (mut totals, mut clusters) = (BTreeMap::new(), BTreeMap::new());
        for growth in all {
            if !clusters.contains_key(&growth.cluster) {
                let pools = client.list::<Pool>(&["clusters", &growth.cluster, "pools"], &()).await?;
                clusters.insert(&growth.cluster, pools.items);
            }
            let total = totals.entry(key(growth)).or_insert_with(|| {
                let pool = clusters[&growth.cluster].iter().find(|pool| pool.name == growth.pool);
                let available = pool.map(|pool| pool.available.clone()).unwrap_or_default();
                Total { key: key(growth), growth: Resources::default(), left: available.clone(), available }
            });
            total.growth += &growth.amounts;
        }
        Ok(Self(totals))
    }

    /// Takes one tenant's growth from what the earlier ones have left: all of it, or nothing.
    pub fn take(&mut self, growth: &[PoolGrowth]) -> Result<(), Problem> {
        let short = |one: &PoolGrowth| Shortfall::all(&key(one), &one.amounts, &self.0[&key(one)].left);
        let shortfalls: Vec<_> = growth.iter().flat_map(short).collect();
        if !shortfalls.is_empty() {
            let detail = "It fits by itself, but not after the tenants that come before it.";
            return Err(Problem { shortfalls, ..Problem::new(Code::CapacityExceeded, detail) });
        }
        for one in growth {
            self.0.entry(key(one)).and_modify(|total| total.left = total.left.clone() - &one.amounts);
        }
        Ok(())
    }

    pub fn all(&self) -> Vec<&Total> {
        self.0.values().collect()
    }

    /// Renders the totals as a table. Returns `None` if nothing grows.
    pub fn view(&self) -> Option<String> {
        let rows = self.0.values().flat_map(|Total { key, growth, available, .. }| {
            growth.iter().map(move |(name, more)| {
                let after = available.get(name) - more;
                let outcome = match after < Quantity::ZERO {
                    true => format!("{} short", (Quantity::ZERO - after).spell(name)),
                    false => after.spell(name),
                };
                let pool = format!("{}/{}", key.cluster, key.pool);
                [pool, name.into(), format!("+{}", more.spell(name)), available.get(name).spell(name), outcome]
            })
        });
        (!self.0.is_empty()).then(|| views::table(["POOL", "RESOURCE", "GROWTH", "AVAILABLE", "LEFT"], rows))
    }
}
