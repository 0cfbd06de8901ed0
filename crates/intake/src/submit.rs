//! Resolve, validate, plan, reserve, judge, record, enqueue: all in one transaction.

use std::sync::Arc;

use chrono::Utc;
use domain::*;
use serde_json::json;
use sha2::{Digest, Sha256};
use store::{OperationRecord, TenantState, Tx};
use uuid::Uuid;

use crate::wish::{Wish, authorize};
use crate::{ChangeRequest, Intake, Result, SubmitOptions, line, refuse};

/// A request on its way through.
pub(crate) struct Submission<'a> {
    pub caller: &'a Caller,
    pub terms: &'a SubmitOptions,
    pub tenant: TenantState,
    pub record: OperationRecord,
}

/// The ticket that asks. It learns of its operation in the transaction that makes it.
pub(crate) struct Origin<'a> {
    pub key: &'a str,
    pub lease: &'a store::tickets::Lease,
    pub progress: &'a tickets::SyncProgress,
}

impl Intake {
    /// `name` is absent only for [`ChangeRequest::Create`], whose document has it. A refusal or a dry run leaves nothing behind.
    pub async fn submit(
        &self,
        caller: &Caller,
        name: Option<TenantName>,
        ask: ChangeRequest,
        terms: &SubmitOptions,
    ) -> Result<Operation> {
        self.submit_from(None, caller, name, ask, terms).await
    }

    #[tracing::instrument(name = "intake", skip_all, fields(trace_id = telemetry::trace_id(&tracing::Span::current())))]
    pub(crate) async fn submit_from(
        &self,
        origin: Option<Origin<'_>>,
        caller: &Caller,
        name: Option<TenantName>,
        ask: ChangeRequest,
        terms: &SubmitOptions,
    ) -> Result<Operation> {
        caller.require(if terms.overbook.is_some() { Role::PlatformAdmin } else { Role::Requester })?;
        let name = match (name, &ask) {
            (Some(name), _) => name,
            (None, ChangeRequest::Create(document)) => match serde_json::from_value(document["name"].clone()) {
                Ok(name) => name,
                Err(_) => TenantSpec::read(document.clone())?.value.name,
            },
            (None, _) => return refuse(Code::Malformed, "The request names no tenant."),
        };
        let id = Uuid::now_v7();
        let mut tx = self.store.begin_for(&caller.subject).await?;
        let found = tx.lock_tenant(&name).await?;
        if let Some(first) = replay(&mut tx, caller, &name, &ask, terms, id).await? {
            return Ok(first);
        }
        // A creation is checked as if the name were free, so that its faults come before that refusal.
        let (existing, is_taken) =
            if matches!(ask, ChangeRequest::Create(_)) { (None, found.is_some()) } else { (found, false) };
        authorize(caller, &name, existing.as_ref(), &ask, terms)?;
        let only = if let ChangeRequest::RepairAutomatically(keys) = &ask { Some(keys.clone()) } else { None };
        let mut wish = self.wish(&mut tx, caller, &name, existing.as_ref(), ask).await?;
        wish.review |= terms.review;
        wish.revocation.take_if(|_| wish.review);

        let owner = self.owner(existing.as_ref().map_or_else(Uuid::new_v4, |tenant| tenant.id));
        let target = self.target(&mut tx, caller, owner, existing.as_ref(), &mut wish).await?;
        if is_taken {
            return refuse(Code::AlreadyExists, format!("There is a tenant `{name}` already."));
        }
        let (tenant, target_id) =
            with_target(existing, target, owner.tenant, caller).ok_or(Problem::not_found("tenant", &name))?;
        let record = new_record(id, caller, &tenant, target_id, &wish, only.is_some());
        let mut submission = Submission { caller, terms, tenant, record };

        self.assess(&mut tx, &mut submission, &wish, only.as_ref()).await?;
        if terms.dry_run {
            let Submission { tenant, record, .. } = submission;
            let is_current = record.target_id == Some(tenant.target_id) && tenant.revision > 0;
            return Ok(Operation { revision: is_current.then_some(tenant.revision), ..record.operation });
        }
        if let Some(Origin { key, lease, progress }) = origin {
            submission.record.operation.ticket = Some(key.into());
            tx.tie_ticket(lease, id, progress).await?;
        }
        let operation = self.admit(&mut tx, submission).await?;
        tx.commit().await?;
        tracing::info!(operation = %id, tenant = %name, kind = %operation.kind, state = %operation.state, "accepted");
        Ok(operation)
    }

    pub fn owner(&self, tenant: Uuid) -> Owner {
        Owner { installation: self.store.installation(), tenant }
    }

    async fn admit(
        &self,
        tx: &mut Tx,
        Submission { caller, terms, mut tenant, mut record }: Submission<'_>,
    ) -> Result<Operation> {
        let Operation { kind, plan, via, ticket, .. } = &record.operation;
        let data =
            json!({"kind": kind, "digest": plan.digest, "via": via, "ticket": ticket, "overbook": terms.overbook});
        tx.operation_event("requested", &caller.subject, &record, data);
        if let Some(id) = record.target_id.filter(|id| *id != tenant.target_id || tenant.revision == 0) {
            tx.add_target(id, &tenant.targets[&id]).await?;
        }
        let is_settled = match record.target_id {
            _ if tenant.revision == 0 => record.revokes || kind.ends_tenant(),
            Some(id) => {
                record.leaver.is_none() && id == tenant.target_id && tenant.applied_revision == Some(tenant.revision)
            }
            // Only a worker can tell whether an add-on has drifted since it was last looked over.
            None => *kind == OperationKind::Repair && !tenant.inventory.keys().any(|key| key.kind.is_addon()),
        };
        if !plan.approval_reasons.is_empty() {
            if record.automatic && !tenant.unfinished.is_empty() {
                return refuse(Code::Conflict, "A repair can't await approval beside a person's request.");
            }
            line::hold(tx, &mut tenant, record, &self.config).await
        } else if is_settled && plan.changes.is_empty() && tenant.under_way().next().is_none() {
            record.operation.revision = record.target_id.and(tenant.applied_revision);
            let operation = line::end(tx, record, State::Succeeded, TENANTRY, None).await?;
            line::settle(tx, &mut tenant).await?;
            Ok(operation)
        } else {
            line::clear(tx, &mut tenant, record).await
        }
    }
}

async fn replay(
    tx: &mut Tx,
    caller: &Caller,
    name: &TenantName,
    ask: &ChangeRequest,
    terms: &SubmitOptions,
    id: Uuid,
) -> Result<Option<Operation>> {
    let Some(key) = terms.idempotency_key.as_ref().filter(|_| !terms.dry_run) else { return Ok(None) };
    let fingerprint = Sha256::digest(json!([name, ask, terms.review, terms.overbook]).to_string());
    match tx.use_key(&json!([caller.subject, caller.via]).to_string(), key, &fingerprint, id).await? {
        Some((first, _)) if first[..] != fingerprint[..] => {
            Err(Faults::one("", "this Idempotency-Key was used for another request; use a new key").into())
        }
        first => Ok(first.map(|(_, operation)| operation)),
    }
}

/// Gives the target an id in the dossier: that of the newest revision if it is the same.
fn with_target(
    tenant: Option<TenantState>,
    target: Option<Target>,
    id: Uuid,
    caller: &Caller,
) -> Option<(TenantState, Option<Uuid>)> {
    let Some(target) = target.map(Arc::new) else { return Some((tenant?, None)) };
    let mut target_id = Uuid::now_v7();
    let mut tenant = tenant.unwrap_or_else(|| TenantState::new(id, caller.subject.clone(), target_id, target.clone()));
    if tenant.revision > 0 && *tenant.target() == target {
        target_id = tenant.target_id;
    }
    tenant.targets.entry(target_id).or_insert(target);
    Some((tenant, Some(target_id)))
}

fn new_record(
    id: Uuid,
    caller: &Caller,
    tenant: &TenantState,
    target_id: Option<Uuid>,
    wish: &Wish,
    automatic: bool,
) -> OperationRecord {
    let operation = Operation {
        id,
        tenant: tenant.name.clone(),
        kind: wish.kind,
        state: State::Planned,
        requested_by: caller.subject.clone(),
        via: caller.via.clone(),
        approved_by: None,
        comment: None,
        ticket: tenant.targets[&target_id.unwrap_or(tenant.target_id)].spec.ticket.clone(),
        revision: None,
        plan: Plan::default(),
        stage: None,
        waiting_for: None,
        checks: Vec::new(),
        retained_volumes: Vec::new(),
        error: None,
        created_at: Utc::now(),
        expires_at: None,
        finished_at: None,
    };
    OperationRecord {
        operation,
        tenant_id: tenant.id,
        target_id,
        revokes: wish.revocation.is_some(),
        leaver: wish.leaver.clone(),
        privileged: caller.is_admin(),
        automatic,
        traceparent: telemetry::traceparent(),
        attempts: 0,
        lease: None,
        leased: false,
        due: true,
    }
}
