use domain::*;

use crate::{Intake, Result};

impl Intake {
    /// A tenant that the caller may see, with its handover.
    pub async fn status(&self, caller: &Caller, name: &TenantName) -> Result<Tenant> {
        let found = self.store.tenant(caller.scope(), name).await?;
        let mut tenant = found.ok_or_else(|| Problem::not_found("tenant", name))?;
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
}
