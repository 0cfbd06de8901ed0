//! Checks a tenant for drift, and repairs it where its policy says so.

use std::collections::BTreeSet;
use std::time::Duration;

use chrono::Utc;
use domain::{Caller, Drift, EventType, ObjectKey, TENANTRY, TenantName, Timestamp, labels};
use lifecycle::TenantState;
use planner::ObservedState;
use serde_json::json;
use store::Tx;
use store::tasks::TaskKind;

use crate::app::App;
use crate::error::{Error, Result};
use crate::planning::mirrored_state;
use crate::submit::{ChangeRequest, SubmitOptions};

/// An object that needed this many automatic repairs in this time is left alone: something else is changing it back.
const MOST_REPAIRS: (usize, Duration) = (5, Duration::from_mins(10));
const SOON: Duration = Duration::from_secs(1);
const LATER: Duration = Duration::from_mins(1);

pub(crate) struct DriftReport {
    observed: ObservedState,
    drift: Vec<Drift>,
}

/// Stores the tenant's drift, with events for what has come and gone.
pub(crate) async fn record_drift(tx: &mut Tx, tenant: &TenantState) -> Result<DriftReport> {
    let observed = mirrored_state(tx, tenant, None).await?;
    let drift = observed.drift(&tenant.name);
    let new: Vec<_> = drift.iter().filter(|item| !tenant.drift.contains(item)).collect();
    let resolved: Vec<_> = tenant.drift.iter().filter(|old| !drift.iter().any(|item| item.key == old.key)).collect();
    for (event, items) in [(EventType::DriftDetected, new), (EventType::DriftResolved, resolved)] {
        if !items.is_empty() {
            tx.event(event, TENANTRY, Some(tenant), json!({"items": items}));
        }
    }
    if drift != tenant.drift {
        tx.save_drift(tenant.id(), &drift).await?;
    }
    Ok(DriftReport { observed, drift })
}

impl App {
    /// Returns when to check again, even if nothing changes.
    pub async fn check_drift(&self, name: &TenantName) -> Result<Option<Duration>> {
        let mut tx = self.store.begin().await?;
        let Some(tenant) = tx.lock_tenant(name).await? else { return Ok(None) };
        if tenant.active.is_some() {
            return Ok(Some(SOON));
        }
        let report = record_drift(&mut tx, &tenant).await?;
        let mut pauses = Vec::from_iter((!tenant.ahead_of_mirror.is_empty()).then_some(SOON));
        let mut repairs = BTreeSet::new();
        let repairs_drift = tenant.delivered().and(tenant.current()).is_some_and(|it| it.spec.repairs_drift());
        if repairs_drift && !report.drift.is_empty() {
            repairs = objects_to_repair(&mut tx, &tenant, &report, &mut pauses).await?;
        }
        if tenant.delivered().is_some_and(|delivered| !delivered.withheld.is_empty()) {
            // It needs the cluster, and a slow cluster mustn't hold up the other tenants' drift checks.
            tx.schedule(&TaskKind::EnforcementPreview.of(name), Duration::ZERO);
        }
        tx.commit().await?;
        if !repairs.is_empty() {
            let request = ChangeRequest::RepairAutomatically(repairs);
            match self.submit(&Caller::tenantry(), Some(name.clone()), request, &SubmitOptions::default()).await {
                Ok(_) => {}
                Err(Error::Refused(problem)) => {
                    tracing::info!(tenant = %name, %problem, "repair put off");
                    pauses.push(LATER);
                }
                Err(error) => return Err(error),
            }
        }
        Ok(pauses.into_iter().min())
    }
}

/// For each object that is left alone for now, this adds the time after which to look again to `pauses`.
async fn objects_to_repair(
    tx: &mut Tx,
    tenant: &TenantState,
    DriftReport { observed, drift }: &DriftReport,
    pauses: &mut Vec<Duration>,
) -> Result<BTreeSet<ObjectKey>> {
    let (now, mut repairs) = (Utc::now(), BTreeSet::new());
    let recent = tx.repairs_since(tenant.id(), now - MOST_REPAIRS.1).await?;
    for item in drift.iter().filter(|item| observed.is_repairable(item)) {
        let count = recent.iter().filter(|plan| plan.change_to(&item.key).is_some()).count();
        let cause = match item.key.place().and_then(|place| observed.paused_until(&place, now)) {
            Some(until) if until == Timestamp::MAX_UTC => {
                format!("{} isn't a time like 2030-01-31T18:00:00Z", labels::PAUSE_REPAIR)
            }
            Some(until) => {
                pauses.push((until - now).to_std().unwrap_or_default());
                continue;
            }
            None if count < MOST_REPAIRS.0 => {
                repairs.insert(item.key.clone());
                continue;
            }
            None => "something keeps changing it back".into(),
        };
        pauses.push(LATER);
        if !tenant.drift.contains(item) {
            tx.event(EventType::DriftRepairSuspended, TENANTRY, Some(tenant), json!({"cause": cause, "items": [item]}));
        }
    }
    Ok(repairs)
}
