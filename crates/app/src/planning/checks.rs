//! The plans that are refused, whoever would approve them.

use domain::config::Config;
use domain::{Change, Code, Failure, FailureCode, Faults, ObjectKey, ResourceChange, Target, Unfinished};
use lifecycle::{OperationRecord, TenantState};
use planner::{ObservedState, PlanMode, Planned};
use store::Tx;

use crate::error::{Result, refuse};

pub fn adoptions(planned: &Planned, observed: &ObservedState) -> Result<()> {
    let PlanMode::Deliver(target) = planned.mode else { return Ok(()) };
    let mut faults = Faults::default();
    for (index, (spec, grant)) in target.spec.namespaces.iter().zip(&target.grants).enumerate() {
        let key = grant.place.key();
        if spec.adopt == Some(true) && !observed.live.contains_key(&key) && !observed.inventory.contains_key(&key) {
            faults.add(format!("/namespaces/{index}/adopt"), format!("there is no namespace `{}` to adopt", spec.name));
        }
    }
    Ok(faults.into_result()?)
}

pub fn deletion_protection(tenant: &TenantState, record: &OperationRecord, planned: &Planned) -> Result<()> {
    // An add-on that was never completed would otherwise fail the very change that lifts the protection.
    let was_never_created = |key: &ObjectKey| {
        let written = tenant.inventory.get(key).and_then(|entry| entry.body.as_ref());
        written.and_then(Unfinished::of).is_some() && tenant.delivered().is_none_or(|it| !it.addons.contains_key(key))
    };
    let kind = record.operation.kind;
    let what = match planned.changes.iter().find(|change| change.destroys() && !was_never_created(&change.key)) {
        _ if kind.ends_tenant() => format!("{kind} the tenant"),
        Some(change) => format!("delete {}", change.key),
        None => return Ok(()),
    };
    if tenant.is_protected_from(record) {
        let detail = format!("This would {what}. First set `deletionProtection: false`, in a change of its own.");
        return refuse(Code::DeletionProtected, detail);
    }
    Ok(())
}

/// Deletion protection also covers what a change of an add-on's values would destroy, which shows only once `tofu` has
/// planned.
pub fn check_addon_protection(
    tenant: &TenantState,
    record: &OperationRecord,
    changes: &[Change],
) -> std::result::Result<(), Failure> {
    let mut destroyed = changes.iter().flat_map(|change| change.destroyed_resources().map(|lost| (&change.key, lost)));
    match destroyed.find(|(_, lost)| !lost.tainted) {
        Some((key, ResourceChange { action, address, .. })) if tenant.is_protected_from(record) => {
            let detail = format!(
                "This would {action} {address} in {key}. First set `deletionProtection: false`, with the values as they were."
            );
            Err(Failure::new(FailureCode::DeletionProtected, detail))
        }
        _ => Ok(()),
    }
}

/// Refuses a change of the engine, or of an add-on's type.
pub fn fixed_fields(before: Option<&Target>, observed: &ObservedState, planned: &Planned) -> Result<()> {
    if let (Some(before), PlanMode::Deliver(after)) = (before, planned.mode)
        && before.spec.uses_opentofu() != after.spec.uses_opentofu()
    {
        let engine = if before.spec.uses_opentofu() { "opentofu" } else { "native" };
        return Err(Faults::one("/engine", format!("must be `{engine}`; it is fixed once the tenant exists")).into());
    }
    if let Some(key) = observed.retyped(planned) {
        let detail = format!("would turn {key} into something else; remove it first, or use another name");
        return Err(Faults::one(addon_pointer(planned.mode, key), detail).into());
    }
    Ok(())
}

/// Refuses a plan that needs `tofu` where there is none.
pub async fn opentofu(
    tx: &mut Tx,
    config: &Config,
    uses_opentofu: bool,
    observed: &ObservedState,
    planned: &Planned<'_>,
) -> Result<()> {
    let writes = matches!(planned.mode, PlanMode::Deliver(_) | PlanMode::Repair(_)) && !planned.changes.is_empty();
    let at = match observed.unplanned(planned).next() {
        _ if writes && uses_opentofu => "/engine".into(),
        Some(change) => addon_pointer(planned.mode, &change.key),
        None => return Ok(()),
    };
    let fault = match config.opentofu {
        Some(_) => tx.opentofu_fault().await?,
        None => Some("the configuration has no `opentofu`".into()),
    };
    fault.map_or(Ok(()), |fault| Err(Faults::one(at, format!("needs OpenTofu, and {fault}")).into()))
}

/// Where an add-on is in the request.
fn addon_pointer(mode: PlanMode, key: &ObjectKey) -> String {
    let PlanMode::Deliver(target) = mode else { return String::new() };
    let Some(namespace) = target.grants.iter().position(|grant| key.is_in(&grant.place)) else { return String::new() };
    let addon = target.spec.namespaces[namespace].addons.iter().position(|addon| *addon.name == key.name);
    addon.map(|addon| format!("/namespaces/{namespace}/addons/{addon}/type")).unwrap_or_default()
}
