//! What the platform has. Every caller may see it.

use domain::{ClusterName, ClusterStatus, Pool, PoolKey, Problem};
use planner::capacity::allocatable;
use store::Overview;

use crate::app::App;
use crate::error::Result;

impl App {
    pub async fn ping(&self) -> Result<()> {
        Ok(self.store.ping().await?)
    }

    pub async fn clusters(&self) -> Result<Vec<ClusterStatus>> {
        let observations = self.store.overview().await?.observations;
        let all = self.config.clusters.iter().map(|(name, cluster)| {
            let optional_rules = cluster.network_rules.iter().filter(|(_, rule)| !rule.always);
            ClusterStatus {
                name: name.clone(),
                default: self.config.default_cluster() == Some(name),
                pool_label: cluster.pool_label().into(),
                missing_policies: observations.get(name).map(|seen| seen.missing_policies.clone()).unwrap_or_default(),
                network_rules: optional_rules.map(|(name, _)| name.clone()).collect(),
                observed_at: observations.get(name).map(|seen| seen.time),
            }
        });
        Ok(all.collect())
    }

    pub async fn pools(&self, cluster: &ClusterName) -> Result<Vec<Pool>> {
        if !self.config.clusters.contains_key(cluster) {
            return Err(Problem::not_found("cluster", cluster).into());
        }
        let Overview { pools, observations } = self.store.overview().await?;
        let observed_at = observations.get(cluster).map(|seen| seen.time);
        let balances = pools.into_iter().filter(|(key, _)| key.cluster == *cluster);
        Ok(balances.map(|(key, balance)| Pool::new(key.pool, &balance, observed_at)).collect())
    }

    /// A pool as it would be with this many nodes more or fewer.
    pub async fn what_if(&self, key: &PoolKey, nodes: i32) -> Result<Pool> {
        let Overview { pools, observations } = self.store.overview().await?;
        let balance = pools.get(key).ok_or_else(|| Problem::not_found("pool", &key.pool))?;
        let observed_at = observations.get(&key.cluster).map(|seen| seen.time);
        Ok(Pool::new(key.pool.clone(), &allocatable::what_if(balance, &self.config.pool(key), nodes), observed_at))
    }
}
