//! Runs a command through the lifecycle, makes the plans that it asks for, and stores its effects.

use std::collections::BTreeSet;
use std::time::Duration;

use chrono::Utc;
use domain::{EventType, Operation, OperationKind, Problem, TENANTRY};
use lifecycle::{Command, Context, Effect, OperationRecord, PlanRequest, TenantState};
use serde_json::{Value, json};
use store::tasks::TaskKind;
use store::{TenantChanges, Tx};
use uuid::Uuid;

use crate::app::App;
use crate::error::{Error, Result};
use crate::planning::update_reservations;

/// A tenant after a command, with the effects that lead there.
pub(crate) struct Transition {
    pub tenant: TenantState,
    effects: Vec<Effect>,
}

impl App {
    /// Applies the command and stores its effects. The caller commits.
    pub(crate) async fn apply(&self, tx: &mut Tx, tenant: TenantState, command: Command) -> Result<Transition> {
        let transition = self.decide(tx, tenant, command, false).await?;
        transition.store(tx).await?;
        Ok(transition)
    }

    /// A dry run plans only the operation that it submits, and must not be stored.
    pub(crate) async fn decide(
        &self,
        tx: &mut Tx,
        tenant: TenantState,
        command: Command,
        is_dry_run: bool,
    ) -> Result<Transition> {
        let context = Context { now: Utc::now(), approval_lifetime: self.config.approvals.expire_after.0 };
        let (mut tenant, mut effects) = lifecycle::step(tenant, command, context)?;
        while let Some(Effect::Plan(request)) = effects.pop_if(|effect| matches!(effect, Effect::Plan(_))) {
            let PlanRequest { operation, .. } = *request;
            let result = match Box::pin(self.evaluate(tx, &tenant, *request, is_dry_run)).await {
                Ok(evaluation) => Ok(Box::new(evaluation)),
                Err(Error::Refused(problem)) => Err(problem),
                Err(error) => return Err(error),
            };
            let (next, more) = lifecycle::step(tenant, Command::Planned { operation, result }, context)?;
            tenant = next;
            effects.extend(more);
            if is_dry_run {
                break;
            }
        }
        Ok(Transition { tenant, effects })
    }
}

impl Transition {
    /// An operation that is open, or that this transition has ended.
    pub fn operation(&self, id: Uuid) -> Result<Operation> {
        Ok(self.record(id).ok_or_else(|| Problem::not_found("operation", id))?.operation.clone())
    }

    pub fn removes_tenant(&self) -> bool {
        self.effects.iter().any(|effect| matches!(effect, Effect::RemoveTenant))
    }

    fn record(&self, id: Uuid) -> Option<&OperationRecord> {
        self.tenant.operation(id).or_else(|| self.ended().find(|record| record.id() == id))
    }

    fn ended(&self) -> impl Iterator<Item = &OperationRecord> {
        self.effects
            .iter()
            .filter_map(|effect| if let Effect::EndOperation(record) = effect { Some(&**record) } else { None })
    }

    pub async fn store(&self, tx: &mut Tx) -> Result<()> {
        let tenant = &self.tenant;
        let task = |kind: TaskKind| kind.of(&tenant.name);
        let (mut changes, mut open) = (TenantChanges::default(), BTreeSet::new());
        let (mut updates_reservations, mut revokes_lease) = (false, false);
        for effect in &self.effects {
            match effect {
                Effect::Plan(_) => {}
                Effect::SaveTarget(id) => drop(changes.targets.insert(*id)),
                Effect::SaveRevision(id) => drop(changes.revisions.insert(*id)),
                Effect::WithdrawRevision(number) => changes.withdrawn_revisions.push(*number),
                Effect::SaveOperation(id) => drop(open.insert(*id)),
                Effect::SaveStart(id) => changes.started = Some(*id),
                Effect::EndOperation(record) => changes.operations.push((**record).clone()),
                Effect::Event { event, operation, actor } => {
                    tx.operation_event(*event, actor, tenant, *operation, self.event_data(*event, *operation));
                }
                Effect::UpdateReservations => updates_reservations = true,
                Effect::RevokeLease => revokes_lease = true,
                Effect::Run(pause) => {
                    let requester = tenant.queue.first().map(|record| record.caller.subject.as_str());
                    tx.schedule_for(requester, &task(TaskKind::Operations), *pause);
                }
                Effect::CompletePlan => tx.schedule(&task(TaskKind::PlanCompletion), Duration::ZERO),
                Effect::RecoverWrites => tx.schedule(&task(TaskKind::WriteRecovery), Duration::ZERO),
                Effect::CheckDrift if self.removes_tenant() => {}
                Effect::CheckDrift => {
                    // The mirror has yet to see most of a new tenant's objects.
                    let is_new = self.ended().any(|record| record.operation.kind == OperationKind::Create);
                    tx.schedule(&task(TaskKind::DriftCheck), Duration::from_secs(is_new.into()));
                }
                Effect::RemoveTenant => {
                    changes.is_removed = true;
                    tx.event(EventType::TenantRemoved, TENANTRY, Some(tenant), json!({}));
                }
            }
        }
        changes.started.take_if(|id| open.contains(id));
        changes.operations.extend(open.into_iter().filter_map(|id| tenant.operation(id)).cloned());
        if updates_reservations {
            update_reservations(tx, tenant).await?;
        }
        tx.save_tenant(tenant, changes).await?;
        if revokes_lease {
            tx.revoke_lease(&task(TaskKind::Operations)).await?;
        }
        Ok(())
    }

    fn event_data(&self, event: EventType, id: Uuid) -> Value {
        let Some(OperationRecord { operation, overbook, .. }) = self.record(id) else { return json!({}) };
        let Operation { kind, plan, via, ticket, revision, error, comment, requested_by, approved_by, .. } = operation;
        match event {
            EventType::OperationRequested => {
                json!({"kind": kind, "digest": plan.digest, "via": via, "ticket": ticket, "overbook": overbook})
            }
            EventType::OperationAwaitingApproval => json!({"digest": plan.digest, "reasons": plan.approval_reasons}),
            EventType::OperationApproved => json!({"digest": plan.digest, "comment": comment}),
            EventType::OperationReplanned => json!({"digest": plan.digest, "cause": self.cause()}),
            EventType::OperationStarted => json!({}),
            _ => json!({
                "kind": kind, "revision": revision, "error": error, "comment": comment,
                "requestedBy": requested_by, "approvedBy": approved_by,
            }),
        }
    }

    /// The operation that was requested, or else the first that anything happened to.
    fn cause(&self) -> Option<Uuid> {
        let events = self.effects.iter().filter_map(|effect| match effect {
            Effect::Event { event, operation, .. } if *event != EventType::OperationReplanned => {
                Some((event, *operation))
            }
            _ => None,
        });
        events.min_by_key(|(event, _)| **event != EventType::OperationRequested).map(|(_, operation)| operation)
    }
}
