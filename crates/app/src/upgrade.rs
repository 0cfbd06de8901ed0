//! Migrates the database, and converts the tenants of release 0.2.0.
//!
//! That release stored a whole target with each operation, and made it the newest revision as soon as the operation was
//! queued. So an operation's intent is the difference between its revision and the one before. The base is made anew from
//! the applied revision, without the intents that were rejected or cancelled before their first write.

use std::collections::BTreeMap;
use std::sync::Arc;

use domain::config::Config;
use domain::{Caller, OperationKind, State, Target, TenantName};
use lifecycle::{Command, Edit, Intent, Purpose, TenantState, Version};
use planner::Revocation;
use store::upgrade::{OldHistory, OldOperation, OldRevision};
use store::{Store, TenantChanges, Tx};
use uuid::Uuid;

use crate::app::App;
use crate::error::{Error, Result};
use crate::planning::Resolution;

/// Brings the database up to date. Several processes may do so at once, and one that is interrupted can be run again.
pub async fn migrate(config: Arc<Config>) -> Result<()> {
    let app = App { store: Store::begin_migration(&config.database).await?, config, policies: None };
    for name in app.store.unconverted_tenants().await? {
        let mut tx = app.store.begin().await?;
        if let Some(history) = tx.old_history(&name).await? {
            app.convert(&mut tx, &name, &history).await?;
            tx.commit().await?;
        }
    }
    Ok(app.store.finish_migration().await?)
}

impl App {
    async fn convert(&self, tx: &mut Tx, name: &TenantName, history: &OldHistory) -> Result<()> {
        let unapplied: Vec<_> =
            history.revisions.iter().filter(|it| Some(it.number) > history.applied_revision).collect();
        let mut intents = BTreeMap::new();
        for operation in &history.operations {
            if operation.state != State::Succeeded || unapplied.iter().any(|it| it.operation_id == operation.id) {
                let intent = intent_of(tx, history, operation).await?;
                tx.set_intent(operation.id, &intent).await?;
                intents.insert(operation.id, intent);
            }
        }
        let Some(mut tenant) = tx.lock_tenant(name).await? else { return Ok(()) };
        tenant.base_id = tenant.delivered_id;
        if let Some(delivered) = tenant.delivered().cloned() {
            tenant.delivered_rights.deliver(&delivered.spec);
        }

        let (mut changes, mut has_leak) = (TenantChanges::default(), false);
        for revision in &unapplied {
            let Some(intent) = intents.get(&revision.operation_id) else { continue };
            match fate_of(history, revision) {
                Fate::Queued => {}
                Fate::Withdrawn => has_leak = true,
                Fate::Written => has_leak |= !self.add_to_base(tx, &mut tenant, intent, revision, &mut changes).await?,
            }
            if let Some(revocation) = intent.revocation().filter(|_| fate_of(history, revision) != Fate::Withdrawn) {
                let open = tenant.queue.iter_mut().chain(&mut tenant.awaiting);
                for record in open.filter(|record| record.id() < revision.operation_id && !record.is_revocation()) {
                    record.revocations.insert(revision.operation_id, revocation.clone());
                }
            }
        }
        let is_kept = |revision: &OldRevision| {
            tenant.versions.get(&revision.target_id).is_some_and(|version| version.is_written)
                || tenant.queue.iter().any(|record| record.target_id == Some(revision.target_id))
        };
        let dropped: Vec<_> = unapplied.iter().filter(|it| !is_kept(it)).map(|it| it.number).collect();
        tx.remove_revisions(tenant.id(), &dropped).await?;
        for version in tenant.versions.values_mut() {
            version.revision.take_if(|number| dropped.contains(number));
        }
        set_condition(&mut tenant, history);
        mark_for_derivation(&mut tenant, has_leak);

        changes.operations = tenant.open_operations().cloned().collect();
        tx.save_tenant(&tenant, changes).await?;
        self.apply(tx, tenant, Command::Settle).await.map(drop)
    }

    /// Returns whether the base is now that revision itself.
    async fn add_to_base(
        &self,
        tx: &mut Tx,
        tenant: &mut TenantState,
        intent: &Intent,
        revision: &OldRevision,
        changes: &mut TenantChanges,
    ) -> Result<bool> {
        let stored = tx.target(revision.target_id).await?;
        let base = tenant.target(tenant.base_id).cloned();
        if let Some(revocation) = intent.revocation() {
            tenant.delivered_rights.revoke(revocation, &tenant.requested_by);
        } else {
            tenant.condition.partly_written = true;
        }
        let Ok(Some(spec)) = intent.apply(base.as_ref().map(|base| &base.spec)) else { return Ok(false) };
        let is_stored = Edit::between(&spec, &stored.spec).is_empty();
        let target = match base {
            _ if is_stored => stored,
            Some(base) if intent.revocation().is_some() => planner::with_members(&base, tenant.owner, spec),
            base => {
                let (caller, before, inputs_of) = (&Caller::tenantry(), base.as_deref(), Some(&stored));
                let intent = &Intent::Edit(Vec::new());
                let resolution = Resolution { tenant, caller, intent, before, inputs_of, follows_others: true };
                match self.resolve(tx, spec.into(), resolution, None).await {
                    Err(Error::Refused(problem)) => {
                        tracing::warn!(tenant = %tenant.name, %problem, "a change that failed part-way is dropped from the spec");
                        return Ok(false);
                    }
                    target => target?,
                }
            }
        };
        let id = if is_stored { revision.target_id } else { Uuid::now_v7() };
        changes.targets.extend((!is_stored).then_some(id));
        let (revision, author) = (is_stored.then_some(revision.number), Some(revision.operation_id));
        tenant.versions.insert(id, Version { id, target: Arc::new(target), revision, author, is_written: true });
        tenant.base_id = Some(id);
        Ok(is_stored)
    }
}

#[derive(PartialEq)]
enum Fate {
    Queued,
    /// It was written in part or failed, and so stays in the spec as it did in that release.
    Written,
    Withdrawn,
}

/// A retry used the revision of the operation that it retried, so that one counts too.
fn fate_of(history: &OldHistory, revision: &OldRevision) -> Fate {
    let author = history.operations.iter().find(|operation| operation.id == revision.operation_id);
    let is_retry = |it: &&OldOperation| it.id > revision.operation_id && it.target_id == Some(revision.target_id);
    let asking = || author.into_iter().chain(history.operations.iter().filter(is_retry).filter(|it| it.turn.is_some()));
    let is_written = |operation: &OldOperation| {
        let was_withdrawn = !matches!(operation.state, State::Succeeded | State::Failed);
        !operation.state.is_under_way()
            && (operation.has_written || !was_withdrawn)
            && author.is_some_and(|author| author.revokes == operation.revokes)
    };
    if asking().any(is_written) {
        Fate::Written
    } else if author.is_some_and(|author| author.state.is_under_way()) {
        Fate::Queued
    } else {
        Fate::Withdrawn
    }
}

async fn intent_of(tx: &mut Tx, history: &OldHistory, operation: &OldOperation) -> Result<Intent> {
    let (None, Some(target_id)) = (&operation.intent, operation.target_id) else {
        return Ok(operation.intent.clone().unwrap_or(Intent::Edit(Vec::new())));
    };
    let has_ended = |id: Uuid| {
        let is_open = |it: &OldOperation| it.state.is_under_way() || it.state == State::AwaitingApproval;
        history.operations.iter().any(|it| it.id == id && !is_open(it) && it.state != State::Succeeded)
    };
    let own = history.revisions.iter().rposition(|revision| revision.operation_id == operation.id);
    let retried = || history.revisions.iter().rposition(|it| it.target_id == target_id && has_ended(it.operation_id));
    let (before, after) = match own.or_else(retried) {
        Some(index) => (history.revisions[index.saturating_sub(1)].target_id, history.revisions[index].target_id),
        // It changed nothing, or was never queued. Any later change but a revocation would have cancelled it.
        None if operation.turn.is_some() => (target_id, target_id),
        None => (history.target_id, target_id),
    };
    let [before, after]: [Target; 2] = [tx.target(before).await?, tx.target(after).await?];
    let edits = Edit::between(&before.spec, &after.spec);
    Ok(match (operation.kind, &operation.leaver) {
        (_, Some(who)) if operation.revokes => Intent::Revoke { revocation: Revocation::of(who.clone()), ticket: None },
        _ if operation.revokes => Intent::revocation_between(&before.spec, &after.spec)
            .unwrap_or(Intent::Revoke { revocation: Revocation::of_dropped(&before.spec, &after.spec), ticket: None }),
        (OperationKind::Rollback, _) => Intent::RollBack { edits, inputs_of: target_id },
        (OperationKind::Accept, _) => Intent::Accept(edits),
        (OperationKind::Create, _) => Intent::Create(Box::new(after.spec)),
        _ => Intent::Edit(edits),
    })
}

fn set_condition(tenant: &mut TenantState, history: &OldHistory) {
    if tenant.tip_id().is_none() && !tenant.inventory.is_empty() {
        tenant.base_id = Some(history.target_id);
    }
    let last = history.operations.iter().filter(|operation| operation.turn.is_some()).max_by_key(|it| it.turn);
    tenant.condition.run_failed =
        last.is_some_and(|last| last.state == State::Failed && (last.revokes || last.kind == OperationKind::Repair));
    // That release could take a revision for delivered that wasn't. The inventory shows whether it was.
    let is_running = tenant.queue.iter().any(|record| record.has_written);
    tenant.condition.unconfirmed = tenant.base_id == tenant.delivered_id && tenant.base_id.is_some() && !is_running;
}

/// A revocation's target now follows from the base, and no longer from the operations that it passes.
fn mark_for_derivation(tenant: &mut TenantState, has_leak: bool) {
    let has_revocation =
        tenant.open_operations().any(|record| record.is_revocation() || !record.revocations.is_empty());
    for record in &mut tenant.awaiting {
        record.has_written = false;
    }
    for record in tenant.queue.iter_mut().chain(&mut tenant.awaiting) {
        record.needs_plan =
            if has_leak { Some(Purpose::Rebase) } else { has_revocation.then_some(Purpose::MembersChanged) };
        // An operation that has started keeps its plan, which here may have what was withdrawn.
        if has_leak && record.operation.state == State::Running {
            record.operation.state = State::Queued;
        }
    }
}
