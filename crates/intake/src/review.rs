//! Looks a tenant over for drift, and repairs it where its policy says so.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use chrono::Utc;
use domain::*;
use planner::ObservedState;
use serde_json::json;
use store::{TenantState, Tx};
use uuid::Uuid;

use crate::{ChangeRequest, Error, Intake, Result, SubmitOptions};

/// An object that needed this many automatic repairs in this time is left alone: something else is changing it back.
const MOST_REPAIRS: (usize, Duration) = (5, Duration::from_mins(10));
const SOON: Duration = Duration::from_secs(1);
const LATER: Duration = Duration::from_mins(1);

#[derive(Default)]
pub struct Reviewed {
    /// When to look again, even if nothing changes.
    pub again: Option<Timestamp>,
    /// The tenant's id and delivered target, if that has namespaces that are only observed.
    pub observed: Option<(Uuid, Arc<Target>)>,
}

impl Intake {
    /// The tenant as the mirror shows it, with what `target` would meet.
    pub(crate) async fn observed(
        &self,
        tx: &mut Tx,
        tenant: &TenantState,
        target: Option<&Target>,
    ) -> Result<ObservedState> {
        let mut observed = ObservedState::new(self.owner(tenant.id), tenant.inventory.clone());
        let keys = tenant.inventory.keys().chain(target.into_iter().flat_map(|target| target.objects.keys()));
        observed.live = tx.mirrored(&keys.filter(|key| key.namespace.is_none()).collect()).await?;
        let mut leaving = observed.namespaces();
        leaving.retain(|place| target.is_none_or(|target| !target.objects.contains_key(&place.key())));
        observed.pods = tx.pod_names(&leaving).await?;
        for key in &tenant.ahead {
            observed.assume_written(key);
        }
        observed.recover();
        Ok(observed)
    }

    /// Stores the tenant's drift, and answers with it and with what is new in it.
    pub(crate) async fn look_for_drift(
        &self,
        tx: &mut Tx,
        tenant: &TenantState,
    ) -> Result<(ObservedState, Vec<Drift>, Vec<Drift>)> {
        let observed = self.observed(tx, tenant, None).await?;
        let drift = observed.drift(&tenant.name);
        let new: Vec<_> = drift.iter().filter(|item| !tenant.drift.contains(item)).cloned().collect();
        let resolved: Vec<_> =
            tenant.drift.iter().filter(|old| !drift.iter().any(|item| item.key == old.key)).collect();
        for (name, items) in [("drift.detected", new.iter().collect()), ("drift.resolved", resolved)] {
            if !items.is_empty() {
                tx.event(name, TENANTRY, Some(tenant), json!({"items": items}));
            }
        }
        if drift != tenant.drift {
            tx.save_drift(tenant.id, &drift).await?;
        }
        Ok((observed, drift, new))
    }

    pub async fn review(&self, name: &TenantName) -> Result<Reviewed> {
        let mut tx = self.store.begin().await?;
        let Some(tenant) = tx.lock_tenant(name).await? else { return Ok(Reviewed::default()) };
        let now = Utc::now();
        if tenant.unfinished.iter().any(|record| record.leased) {
            return Ok(Reviewed { again: Some(now + SOON), observed: None });
        }
        let (observed, drift, new) = self.look_for_drift(&mut tx, &tenant).await?;
        let mut again: Vec<_> = tenant.ahead.first().map(|_| now + SOON).into_iter().collect();
        let mut repairs = BTreeSet::new();
        if tenant.applied().is_some() && tenant.target().spec.repairs_drift() && !drift.is_empty() {
            let recent = tx.repairs_since(tenant.id, now - MOST_REPAIRS.1).await?;
            for item in drift.iter().filter(|item| observed.is_repairable(item)) {
                let count =
                    recent.iter().flat_map(|plan| &plan.changes).filter(|change| change.key == item.key).count();
                let cause = match item.key.place().and_then(|place| observed.paused_until(&place, now)) {
                    Some(until) if until == Timestamp::MAX_UTC => {
                        format!("{} isn't a time like 2030-01-31T18:00:00Z", labels::PAUSE_REPAIR)
                    }
                    Some(until) => {
                        again.push(until);
                        continue;
                    }
                    None if count < MOST_REPAIRS.0 => {
                        repairs.insert(item.key.clone());
                        continue;
                    }
                    None => "something keeps changing it back".into(),
                };
                again.push(now + LATER);
                if new.contains(item) {
                    tx.event(
                        "drift.repair-suspended",
                        TENANTRY,
                        Some(&tenant),
                        json!({"cause": cause, "items": [item]}),
                    );
                }
            }
        }
        tx.commit().await?;
        if !repairs.is_empty() {
            match self
                .submit(
                    &Caller::tenantry(),
                    Some(name.clone()),
                    ChangeRequest::RepairAutomatically(repairs),
                    &SubmitOptions::default(),
                )
                .await
            {
                Err(Error::Refused(problem)) => {
                    tracing::info!(tenant = %name, %problem, "repair put off");
                    again.push(now + LATER);
                }
                other => drop(other?),
            }
        }
        let observed =
            tenant.applied().filter(|applied| !applied.withheld.is_empty()).map(|applied| (tenant.id, applied.clone()));
        Ok(Reviewed { again: again.into_iter().min(), observed })
    }
}
