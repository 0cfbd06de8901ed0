//! Reports on quota sizing and on consumption.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{
    Billed, CPU, ChargeKey, ClusterName, LabelValue, MEMORY, NamespaceName, PoolKey, PoolName, Quantity, Resources,
    TenantName, Timestamp,
};

/// A quota leaves this much room over a peak.
pub const PEAK_PERCENT: u32 = 130;

/// A namespace's quota beside the most that its pods requested.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Sizing {
    pub tenant: TenantName,
    pub cluster: ClusterName,
    pub namespace: NamespaceName,
    pub pool: PoolName,
    pub quota: Resources,
    pub peak: Resources,
    /// The suggested quota, which is 1.3 times the peak.
    pub suggested: Resources,
    /// What lowering the quota to that would give back to the pool.
    pub freed: Resources,
    /// The start of the period over which the peak was measured.
    #[schema(value_type = String, format = DateTime)]
    pub since: Timestamp,
}

impl Sizing {
    pub fn new(
        key: ChargeKey,
        Billed { tenant, amounts: quota, .. }: Billed,
        peak: &Resources,
        since: Timestamp,
    ) -> Self {
        let peak = quota.map(|name, _| peak.get(name));
        let suggested = peak.map(|name, amount| match (name, amount.percent(PEAK_PERCENT)) {
            (CPU, amount) => amount,
            (MEMORY, amount) => amount.up_to(Quantity::MEBI),
            (_, amount) => amount.ceil(),
        });
        let freed = quota.map(|name, amount| (amount - suggested.get(name)).max(Quantity::ZERO));
        let ChargeKey { pool: PoolKey { cluster, pool }, namespace } = key;
        Self { tenant, cluster, namespace, pool, quota, peak, suggested, freed, since }
    }
}

/// Resource-hours over a period, for one cost centre, tenant and pool. What isn't grouped by is absent.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Consumption {
    pub cost_center: Option<LabelValue>,
    pub tenant: Option<TenantName>,
    pub cluster: Option<ClusterName>,
    pub pool: Option<PoolName>,
    /// Hours of a core, of a GiB of memory, or of one of anything else, as decimal numbers.
    pub granted: BTreeMap<String, String>,
    /// The same hours, for what pods requested.
    pub used: BTreeMap<String, String>,
}
