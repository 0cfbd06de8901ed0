//! Taking access away goes ahead of everything that waits, and cancels none of it.

use std::sync::Arc;

use domain::*;
use planner::revocation::Revocation;
use planner::{ObservedState, Past};
use serde_json::json;
use store::Tx;
use uuid::Uuid;

use crate::submit::Submission;
use crate::{ChangeRequest, Error, Intake, Result, SubmitOptions, run};

impl Intake {
    /// Removes someone from every tenant. Each tenant is a transaction of its own; asking again finishes the rest.
    pub async fn remove_everywhere(&self, caller: &Caller, who: &Identity, dry_run: bool) -> Result<Vec<Operation>> {
        caller.require(Role::PlatformAdmin)?;
        let terms = SubmitOptions { dry_run, ..SubmitOptions::default() };
        let (mut operations, mut refusal) = (Vec::new(), None);
        for name in self.store.tenants_with(who).await? {
            match self.submit(caller, Some(name), ChangeRequest::RemoveMember(who.clone()), &terms).await {
                Ok(operation) => operations.push(operation),
                Err(Error::Refused(problem)) if problem.code == Code::NotFound => {}
                Err(error) => refusal = refusal.or(Some(error)),
            }
        }
        refusal.map_or(Ok(operations), Err)
    }

    /// Takes the same members out of the unfinished targets, so that none of them gives the access back.
    /// `situation` is the one that the revocation will leave.
    pub(crate) async fn revoke_from_waiting(
        &self,
        tx: &mut Tx,
        submission: &mut Submission<'_>,
        revocation: &Revocation,
        observed: &ObservedState,
    ) -> Result<()> {
        let Submission { tenant, record: revoking, caller, .. } = submission;
        for index in 0..tenant.unfinished.len() {
            let mut record = tenant.unfinished[index].clone();
            let Some(old) = tenant.target_of(&record).filter(|_| !record.revokes).cloned() else { continue };
            let spec = revocation.applied_to(&old.spec);
            if record.target_id == Some(tenant.target_id) && tenant.revision > 0 {
                // It was to deliver the newest revision, and now delivers the one that the revocation makes.
                let next = tenant.revision + i32::from(revoking.target_id != record.target_id);
                (record.target_id, record.operation.revision) = (revoking.target_id, Some(next));
            } else if spec != old.spec {
                let owned = old.grants.iter().map(|grant| grant.place.clone()).collect();
                let target = self
                    .resolve(tx, spec.into(), observed.owner, &Past { target: Some(&old), refresh: false, owned })
                    .await?;
                let id = *record.target_id.insert(Uuid::now_v7());
                tx.add_target(id, &target).await?;
                tenant.targets.insert(id, Arc::new(target));
                if tenant.revision == 0 {
                    tenant.target_id = id;
                    tx.save_tenant(tenant, record.operation.id).await?;
                }
            } else {
                continue;
            }
            if record.operation.state == State::AwaitingApproval {
                let target = tenant.target_of(&record).map(|target| &**target);
                let mut seen = self.observed(tx, tenant, target).await?;
                seen.assume(&written(&observed.inventory).map(|(key, body)| (key.clone(), body.clone())).collect());
                let replanned = seen.plan(run::mode(&record, target, None)).map(|planned| planned.changes);
                let Operation { plan, kind, .. } = &mut record.operation;
                // Members mean nothing to add-ons, so what `tofu` planned for those stands.
                let addons = plan.changes.iter().filter(|change| change.key.kind.is_addon()).cloned();
                let objects = replanned.map(|all| all.into_iter().filter(|change| !change.key.kind.is_addon()));
                plan.changes = objects.map_or_else(|_| plan.changes.clone(), |all| all.chain(addons).collect());
                plan.digest = planner::digest(tenant.id, *kind, target, &plan.changes);
            }
            let data = json!({"digest": record.operation.plan.digest, "cause": revoking.operation.id});
            tx.operation_event("replanned", &caller.subject, &record, data);
            tx.retarget(&record).await?;
            revoking
                .operation
                .plan
                .warnings
                .push(format!("The operation {} loses the same members.", record.operation.id));
            tenant.unfinished[index] = record;
        }
        Ok(())
    }
}
