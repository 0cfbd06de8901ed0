use domain::{Caller, ClusterName, Drift, Handover, Kind, Page, Problem, Revision, Tenant, TenantName};
use serde_json::Value;
use store::TenantFilter;

use crate::app::App;
use crate::error::Result;

impl App {
    pub async fn tenants(&self, caller: &Caller, filter: &TenantFilter<'_>, limit: usize) -> Result<Page<Tenant>> {
        Ok(self.store.tenants(caller.scope(), filter, limit).await?)
    }

    /// A tenant, with its handover.
    pub async fn tenant(&self, caller: &Caller, name: &TenantName) -> Result<Tenant> {
        let mut tenant = self.find_tenant(caller, name).await?;
        let delivered = self.store.delivered(&tenant, Some(Kind::Namespace)).await?;
        let observations = self.store.overview().await?.observations;
        let namespaces: Vec<_> = delivered.iter().collect();
        for together in namespaces.chunk_by(|(one, _), (other, _)| one.cluster == other.cluster) {
            let cluster = &together[0].0.cluster;
            let configured = self.config.clusters.get(cluster).and_then(|cluster| cluster.api_server.clone());
            let server = configured.or_else(|| observations.get(cluster)?.server.clone());
            let bodies: Vec<_> = together.iter().map(|(_, body)| *body).collect();
            tenant.handover.push(Handover::new(cluster.clone(), server, &bodies));
        }
        Ok(tenant)
    }

    /// The objects that a tenant's `spec` renders to, in all clusters or in one.
    pub async fn resources(
        &self,
        caller: &Caller,
        name: &TenantName,
        cluster: Option<&ClusterName>,
    ) -> Result<Vec<Value>> {
        let target = self.store.target(&self.find_tenant(caller, name).await?).await?;
        let objects = target.into_iter().flat_map(|target| target.objects);
        Ok(objects.filter(|(key, _)| cluster.is_none_or(|only| *only == key.cluster)).map(|(_, body)| body).collect())
    }

    pub async fn revisions(
        &self,
        caller: &Caller,
        name: &TenantName,
        before: Option<i32>,
        limit: usize,
    ) -> Result<Page<Revision>> {
        Ok(self.store.revisions(&self.find_tenant(caller, name).await?, before, limit).await?)
    }

    /// The drift of up to `limit` tenants.
    pub async fn all_drift(&self, caller: &Caller, after: Option<&TenantName>, limit: usize) -> Result<Page<Drift>> {
        Ok(self.store.drift(caller.scope(), None, after, limit).await?)
    }

    pub async fn drift_of(&self, caller: &Caller, name: &TenantName) -> Result<Page<Drift>> {
        self.find_tenant(caller, name).await?;
        Ok(self.store.drift(caller.scope(), Some(name), None, 1).await?)
    }

    pub(super) async fn find_tenant(&self, caller: &Caller, name: &TenantName) -> Result<Tenant> {
        Ok(self.store.tenant(caller.scope(), name).await?.ok_or_else(|| Problem::not_found("tenant", name))?)
    }
}
