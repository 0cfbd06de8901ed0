use domain::Target;
use lifecycle::TenantState;
use planner::ObservedState;
use store::Tx;

use crate::error::Result;

/// The tenant as the mirror shows it, with what `target` would meet.
pub async fn mirrored_state(tx: &mut Tx, tenant: &TenantState, target: Option<&Target>) -> Result<ObservedState> {
    let mut observed = ObservedState::new(tenant.owner, tenant.inventory.clone());
    let keys = tenant.inventory.keys().chain(target.into_iter().flat_map(|target| target.objects.keys()));
    observed.live = tx.mirrored(&keys.filter(|key| key.namespace.is_none()).collect()).await?;
    let mut leaving = observed.namespaces();
    leaving.retain(|place| target.is_none_or(|target| !target.objects.contains_key(&place.key())));
    observed.pods = tx.pod_names(&leaving).await?;
    for key in &tenant.ahead_of_mirror {
        observed.assume_written(key);
    }
    observed.recover();
    Ok(observed)
}
