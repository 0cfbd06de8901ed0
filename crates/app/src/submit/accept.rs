//! Authorize, interpret, resolve, plan, reserve, record and enqueue, all in one transaction.

use chrono::Utc;
use domain::tickets::{SyncProgress, TicketId};
use domain::{
    Caller, Code, Faults, IntegrationName, Operation, Owner, Problem, Role, State, TenantName, TenantSpec, etag,
};
use lifecycle::{Command, OperationRecord, TenantState};
use serde_json::json;
use sha2::{Digest, Sha256};
use store::Tx;
use store::tasks::Lease;
use uuid::Uuid;

use super::interpret::{Interpreted, interpret};
use super::request::{ChangeRequest, SubmitOptions};
use crate::app::App;
use crate::error::{Result, refuse};
use crate::planning::Resolution;

/// The ticket that asks. It learns of its operation in the transaction that makes it.
pub struct Origin<'a> {
    pub integration: &'a IntegrationName,
    pub id: &'a TicketId,
    pub key: &'a str,
    pub lease: &'a Lease,
    pub progress: &'a SyncProgress,
}

impl App {
    /// `name` is absent only for [`ChangeRequest::Create`], whose document has it. A refusal or a dry run leaves nothing
    /// behind.
    pub async fn submit(
        &self,
        caller: &Caller,
        name: Option<TenantName>,
        request: ChangeRequest,
        options: &SubmitOptions,
    ) -> Result<Operation> {
        self.submit_from(None, caller, name, request, options).await
    }

    #[tracing::instrument(name = "intake", skip_all, fields(trace_id = telemetry::trace_id(&tracing::Span::current())))]
    pub(crate) async fn submit_from(
        &self,
        origin: Option<Origin<'_>>,
        caller: &Caller,
        name: Option<TenantName>,
        request: ChangeRequest,
        options: &SubmitOptions,
    ) -> Result<Operation> {
        caller.require(if options.overbook.is_some() { Role::PlatformAdmin } else { Role::Requester })?;
        let name = name.map_or_else(|| name_in(&request), Ok)?;
        let id = Uuid::now_v7();
        let mut tx = self.store.begin_for(&caller.subject).await?;
        let mut found = tx.lock_tenant(&name).await?;
        if let Some(first) = replay(&mut tx, caller, &name, &request, options, id).await? {
            return Ok(first);
        }
        // A creation is checked as if the name were free, so that its faults come before that refusal.
        let is_taken = found.take_if(|_| matches!(request, ChangeRequest::Create(_))).is_some();
        authorize(caller, &name, found.as_ref(), &request, options)?;
        let Interpreted { intent, draft, within, review } =
            interpret(&mut tx, caller, &name, found.as_ref(), request, options.review).await?;
        intent.require_role(caller)?;

        let tenant = found.unwrap_or_else(|| {
            let owner = Owner { installation: self.store.installation(), tenant: Uuid::new_v4() };
            TenantState::new(owner, name.clone(), caller.subject.clone(), Uuid::now_v7())
        });
        let mut record = OperationRecord::new(id, name.clone(), caller.clone(), intent, Utc::now());
        (record.review, record.overbook) = (review, options.overbook.clone());
        record.traceparent = telemetry::traceparent();
        record.operation.ticket = origin.as_ref().map(|origin| origin.key.into());
        let target = match draft {
            Some(draft) => Some(self.resolve(&mut tx, draft, Resolution::of(&tenant, &record), within).await?),
            None => None,
        };
        if is_taken {
            return refuse(Code::AlreadyExists, format!("There is a tenant `{name}` already."));
        }

        let is_unchanged = target.is_some() && target.as_ref() == tenant.tip().map(|tip| &**tip);
        let unchanged_revision = is_unchanged.then(|| tenant.revision());
        let command = Command::Submit { record: Box::new(record), target: target.map(Box::new) };
        let transition = self.decide(&mut tx, tenant, command, options.dry_run).await?;
        let operation = transition.operation(id)?;
        if options.dry_run {
            let (state, revision) = (State::Planned, unchanged_revision);
            return Ok(Operation { state, revision, expires_at: None, finished_at: None, ..operation });
        }
        transition.store(&mut tx).await?;
        if let Some(Origin { integration, id: ticket, lease, progress, .. }) = origin {
            tx.save_ticket(integration, ticket, progress, Some(id)).await?;
            tx.renew(lease).await?;
        }
        tx.commit().await?;
        tracing::info!(operation = %id, tenant = %name, kind = %operation.kind, state = %operation.state, "accepted");
        Ok(operation)
    }
}

fn name_in(request: &ChangeRequest) -> Result<TenantName> {
    let ChangeRequest::Create(document) = request else {
        return refuse(Code::Malformed, "The request names no tenant.");
    };
    match serde_json::from_value(document["name"].clone()) {
        Ok(name) => Ok(name),
        // The stand-in name lets the request go on to have all its faults found.
        Err(_) => Ok(TenantSpec::read(document.clone())?.value.name),
    }
}

/// Checks that the caller may change this tenant, and that it is as they expect.
fn authorize(
    caller: &Caller,
    name: &TenantName,
    tenant: Option<&TenantState>,
    request: &ChangeRequest,
    options: &SubmitOptions,
) -> Result<()> {
    if let Some(tenant) = tenant {
        if !tenant.may_read(caller) {
            return match request {
                ChangeRequest::Put(_) => {
                    refuse(Code::NotFound, format!("You have no tenant `{name}`, and that name isn't free."))
                }
                _ => Err(Problem::not_found("tenant", name).into()),
            };
        }
        tenant.require_change(caller)?;
        if options.only_new {
            return refuse(Code::PreconditionFailed, format!("There is a tenant `{name}` already."));
        }
    }
    let current = tenant.map(|tenant| etag(tenant.id(), tenant.revision(), tenant.pending_operation()));
    let matches = |tags: &Vec<String>| {
        current.as_ref().is_some_and(|current| tags.iter().any(|tag| tag == "*" || tag == current))
    };
    if !options.if_match.as_ref().is_none_or(matches) {
        let detail = format!("The tenant `{name}` isn't as you last read it. Read it again.");
        return refuse(Code::PreconditionFailed, detail);
    }
    Ok(())
}

/// The operation that the same request made earlier under this idempotency key.
async fn replay(
    tx: &mut Tx,
    caller: &Caller,
    name: &TenantName,
    request: &ChangeRequest,
    options: &SubmitOptions,
    id: Uuid,
) -> Result<Option<Operation>> {
    let Some(key) = options.idempotency_key.as_ref().filter(|_| !options.dry_run) else { return Ok(None) };
    let fingerprint = Sha256::digest(json!([name, request, options.review, options.overbook]).to_string());
    match tx.use_key(&json!([caller.subject, caller.via]).to_string(), key, &fingerprint, id).await? {
        Some((first, _)) if first[..] != fingerprint[..] => {
            Err(Faults::one("", "this Idempotency-Key was used for another request; use a new key").into())
        }
        first => Ok(first.map(|(_, operation)| operation)),
    }
}
