use std::collections::BTreeMap;

use domain::{
    CPU, Caller, ClusterName, ClusterNamespace, LabelKey, LabelValue, Metadata, NamespaceSpec, PoolName, Problem, Role,
    Selector, Tenant, TenantSpec,
};
use planner::import::drafts::{Candidate, Drafting};

use crate::app::App;
use crate::error::Result;

/// Which namespaces to draft requests for, and what to assume where they don't say.
pub struct DraftQuery {
    pub selector: Selector,
    pub group_by: Option<LabelKey>,
    pub cost_center: Option<LabelValue>,
    pub pool: Option<PoolName>,
}

impl App {
    /// Requests that would adopt the namespaces that are neither reserved nor a tenant's. Nothing is stored.
    pub async fn drafts(&self, caller: &Caller, cluster: &ClusterName, query: &DraftQuery) -> Result<Vec<TenantSpec>> {
        let settings = self.config.clusters.get(cluster).ok_or_else(|| Problem::not_found("cluster", cluster))?;
        caller.require(Role::Approver)?;
        let mut candidates = BTreeMap::new();
        for namespace in self.store.unclaimed_namespaces(cluster).await? {
            let Ok(name) = namespace.name().parse() else { continue };
            let place = ClusterNamespace { cluster: cluster.clone(), namespace: name };
            if query.selector.matches(&namespace)
                && !namespace.is_terminating()
                && !self.config.reserves_namespace(&place)
            {
                candidates.insert(place.key(), Candidate { namespace, objects: Vec::new(), usage: BTreeMap::new() });
            }
        }
        for (key, usage) in self.store.usage(cluster).await? {
            candidates.entry(key.place().key()).and_modify(|found| drop(found.usage.insert(key.pool.pool, usage.all)));
        }
        let mut tx = self.store.begin().await?;
        for (key, object) in tx.mirrored(&candidates.keys().collect()).await? {
            if let Some(found) = key.place().and_then(|place| candidates.get_mut(&place.key())) {
                found.objects.push((key.kind, object));
            }
        }
        let overview = tx.overview().await?;
        let pools = overview.pools.iter().filter(|(key, _)| key.cluster == *cluster);
        let roomiest = pools.max_by_key(|(_, pool)| (pool.supply.shape.taints.is_empty(), pool.available().get(CPU)));
        let drafting = Drafting {
            cluster,
            group_by: query.group_by.as_deref(),
            prefixes: &settings.prefixes,
            profiles: &self.config.storage_profiles,
            cost_center: query.cost_center.as_deref().unwrap_or("unassigned"),
            pool: &query.pool.clone().or(roomiest.map(|(key, _)| key.pool.clone())).unwrap_or_default(),
        };
        let documents = drafting.drafts(&candidates.into_values().collect::<Vec<_>>());
        drop(tx);
        let mut drafts = Vec::new();
        for document in documents {
            drafts.push(self.with_existing(caller, TenantSpec::read(document)?.into_result()?).await?);
        }
        Ok(drafts)
    }

    /// Applying a draft under a tenant's name replaces that tenant's request, so the draft adds to that request.
    async fn with_existing(&self, caller: &Caller, draft: TenantSpec) -> Result<TenantSpec> {
        let Some(Tenant { mut spec, .. }) = self.store.tenant(caller.scope(), &draft.name).await? else {
            return Ok(draft);
        };
        let placed = |namespace| NamespaceSpec { cluster: draft.cluster.clone(), ..namespace };
        spec.namespaces.extend(draft.namespaces.into_iter().map(placed));
        Ok(spec)
    }
}
