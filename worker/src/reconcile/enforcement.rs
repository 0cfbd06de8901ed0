//! Asks the cluster what runs in the namespaces whose fences are only observed.

use cluster::Collection;
use domain::{ClusterNamespace, Kind, Metadata, Target, labels};
use planner::verify::enforcement::{Workloads, findings};
use uuid::Uuid;

use super::calls::Calls;
use super::error::ReconcileError;

/// Stores what enforcing would refuse.
pub async fn preview(calls: &Calls<'_>, tenant: Uuid, target: &Target) -> Result<(), ReconcileError> {
    let mut all = Vec::new();
    for (key, enforced) in target.withheld.iter().filter(|(key, _)| key.kind == Kind::Namespace) {
        let Some(place) = key.place() else { continue };
        let workloads = workloads(calls, &place, enforced.label(labels::POD_SECURITY)).await?;
        all.extend(findings(target, &place, calls.settings(&place.cluster)?.pool_label(), &workloads));
    }
    Ok(store::in_time(calls.worker.store.save_findings(tenant, &all)).await?)
}

async fn workloads(
    calls: &Calls<'_>,
    place: &ClusterNamespace,
    level: Option<&str>,
) -> Result<Workloads, ReconcileError> {
    let (key, name) = (place.key(), &place.cluster);
    let list = |collection| calls.list_in(place, collection);
    let mut pod_security = Vec::new();
    if let Some(mut namespace) = calls.call(name, |cluster| cluster.get(&key)).await? {
        namespace["metadata"]["labels"][labels::POD_SECURITY] = level.into();
        pod_security = calls.call(name, |cluster| cluster.try_update(&key, &namespace)).await?;
    }
    Ok(Workloads {
        pods: list(Collection::Pods).await?,
        services: list(Collection::Services).await?,
        claims: list(Collection::Of(Kind::PersistentVolumeClaim)).await?,
        ingresses: list(Collection::Of(Kind::Ingress)).await?,
        pod_security,
    })
}
