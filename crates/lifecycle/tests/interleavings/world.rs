//! The application layer in miniature: it runs a command, answers its requests for plans, and stores its effects.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use domain::{
    ApprovalCode, ApprovalReason, Code, EventType, FailureCode, Inventory, Owner, Problem, State, Target, Timestamp,
};
use tenantry_lifecycle::{
    Command, Context, Effect, Evaluation, Intent, OperationRecord, PlanRequest, Purpose, TenantState, Version,
};
use uuid::Uuid;

use crate::cluster::{self, Cluster, Write};
use crate::oracle::{Accepted, Oracle, Wish};
use crate::shape::{Shape, USERS};

pub const APPROVAL_LIFETIME: Duration = Duration::from_secs(3600);

/// What the platform's policies say of growth.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Policy {
    #[default]
    Allow,
    Hold,
    Deny,
}

#[derive(Clone, Default)]
pub struct World {
    pub now: Timestamp,
    pub tenant: Option<TenantState>,
    pub cluster: Cluster,
    pub policy: Policy,
    /// The worker's copy of the operation that it runs, and of that one's target.
    pub run: Option<(OperationRecord, Option<Version>)>,
    /// The tasks that effects have asked for. A worker does nothing unasked.
    pub run_at: Option<Timestamp>,
    pub recovery_is_due: bool,
    /// The stored revisions, by their numbers.
    pub revisions: BTreeMap<i32, (Uuid, Arc<Target>)>,
    /// The latest operation that a person asked for, with its record and its wish once it has ended.
    pub latest: (Uuid, Option<(OperationRecord, Accepted)>),
    pub last_id: u128,
    pub oracle: Oracle,
}

impl World {
    pub fn new_id(&mut self) -> Uuid {
        self.last_id += 1000;
        Uuid::from_u128(self.last_id)
    }

    /// One transaction. A refusal leaves nothing behind. A submission comes with its wish.
    pub fn transact(&mut self, command: Command, wish: Option<Wish>) -> Result<(), Problem> {
        let context = Context { now: self.now, approval_lifetime: APPROVAL_LIFETIME };
        let owner = Owner { installation: Uuid::nil(), tenant: Uuid::nil() };
        let new = || TenantState::new(owner, "shop".parse().unwrap(), USERS[0].into(), Uuid::nil());
        let tenant = TenantState { next_version_id: self.new_id(), ..self.tenant.clone().unwrap_or_else(new) };
        let inventory = tenant.inventory.clone();
        let submitted = if let Command::Submit { record, .. } = &command {
            Some((record.id(), record.operation.kind))
        } else {
            None
        };

        let (mut tenant, mut effects) = tenantry_lifecycle::step(tenant, command, context)?;
        let superseded = effects.iter().filter_map(|effect| match effect {
            Effect::EndOperation(record) if submitted.is_some() => Some((record.id(), record.operation.kind)),
            _ => None,
        });
        let superseded: Vec<_> = superseded.collect();
        while let Some(Effect::Plan(request)) = effects.pop_if(|effect| matches!(effect, Effect::Plan(_))) {
            let (operation, result) = (request.operation, self.evaluate(&tenant, *request));
            let result = result.map(Box::new).map_err(Box::new);
            let (next, more) = tenantry_lifecycle::step(tenant, Command::Planned { operation, result }, context)?;
            tenant = next;
            effects.extend(more);
        }
        if let Some(((id, kind), wish)) = submitted.zip(wish) {
            self.oracle.accept(id, kind, wish, &superseded);
        }
        self.store(tenant, effects, &inventory);
        Ok(())
    }

    /// The writes of an operation with this shape in this cluster, unless a namespace that it needs is terminating.
    pub fn writes(cluster: &Cluster, record: &OperationRecord, shape: Option<Shape>) -> Option<Vec<Write>> {
        match (&record.intent, shape) {
            (Intent::Revoke { revocation, .. }, Some(shape)) => {
                let named = (0..USERS.len()).filter(|user| revocation.removes_user(USERS[*user]));
                Some(named.flat_map(|user| cluster.revocations(user, &shape)).collect())
            }
            (Intent::Revoke { .. } | Intent::Release, _) => Some(Vec::new()),
            (Intent::Repair { .. }, _) => Some(cluster.repairs()),
            (_, shape) => cluster.writes_to(&shape.unwrap_or_default()),
        }
    }

    fn evaluate(&self, tenant: &TenantState, request: PlanRequest) -> Result<Evaluation, Problem> {
        let (record, purpose) = (tenant.operation(request.operation).unwrap(), request.purpose);
        let refuse = |code| Err(Problem::new(code, ""));
        let resolved = request.spec.map(cluster::target);
        let target = resolved.as_ref().or(tenant.target(record.target_id).map(|target| &**target));
        let shape = target.map(|target| Shape::of(&target.spec));
        let ahead =
            tenant.predecessor(record).filter(|_| tenant.ahead_of(record).iter().any(OperationRecord::delivers));
        let mut cluster = ahead.map_or(self.cluster, |target| self.cluster.after(&Shape::of(&target.spec)));
        for revocation in tenant.ahead_of(record).iter().filter(|other| other.is_revocation() && ahead.is_none()) {
            let shape = tenant.version_to_run(revocation).map(|version| Shape::of(&version.target.spec));
            Self::writes(&cluster, revocation, shape).into_iter().flatten().for_each(|write| cluster.apply(write));
        }
        let writes = Self::writes(&cluster, record, shape);
        let mut plan = match &writes {
            Some(writes) if purpose != Purpose::Approval => cluster::plan(shape, writes),
            None if matches!(purpose, Purpose::Submission | Purpose::Rebase) => return refuse(Code::AlreadyExists),
            _ => record.operation.plan.clone(),
        };
        if purpose == Purpose::MembersChanged || record.is_revocation() {
            return Ok(Evaluation { target: resolved, plan });
        }
        let (writes, ends_tenant) = (writes.unwrap_or_default(), record.operation.kind.ends_tenant());
        let destroys = ends_tenant || writes.iter().any(|write| matches!(write, Write::Delete(_)));
        if target.is_some_and(|target| target.spec.namespaces.is_empty()) {
            return refuse(Code::Invalid);
        }
        if purpose != Purpose::Approval && destroys && tenant.is_protected_from(record) {
            return refuse(Code::DeletionProtected);
        }
        plan.add_reasons(ends_tenant.then(|| ApprovalReason::new(ApprovalCode::DeletesTenant, "ends the tenant")));
        let is_judged = purpose != Purpose::Rebase || record.operation.state != State::AwaitingApproval;
        match self.policy {
            _ if !(is_judged && writes.iter().any(|write| write.grows())) => {}
            Policy::Allow => {}
            Policy::Hold => plan.add_reasons([ApprovalReason::new(ApprovalCode::Policy, "grows")]),
            Policy::Deny => return refuse(Code::PolicyDenied),
        }
        Ok(Evaluation { target: resolved, plan })
    }

    /// Keeps only what the effects say to store, so that one which is missing shows.
    fn store(&mut self, mut tenant: TenantState, effects: Vec<Effect>, inventory: &Inventory) {
        let (mut saved, mut new_targets, mut is_removed) = (BTreeSet::new(), BTreeSet::new(), false);
        for effect in effects {
            match effect {
                Effect::SaveTarget(id) => drop(new_targets.insert(id)),
                Effect::SaveOperation(id) | Effect::SaveStart(id) => drop(saved.insert(id)),
                Effect::SaveRevision(id) => {
                    let version = &tenant.versions[&id];
                    self.revisions.extend(version.revision.map(|number| (number, (id, version.target.clone()))));
                }
                Effect::WithdrawRevision(number) => assert!(self.revisions.remove(&number).is_some()),
                Effect::EndOperation(record) => self.note_end(*record, inventory),
                Effect::Event { event, operation, .. } => self.note_event(&tenant, event, operation, inventory),
                Effect::RevokeLease => self.run = None,
                Effect::Run(pause) => self.run_at = self.run_at.into_iter().chain([self.now + pause]).min(),
                Effect::RecoverWrites => self.recovery_is_due = true,
                Effect::RemoveTenant => is_removed = true,
                Effect::Plan(_) | Effect::UpdateReservations | Effect::CompletePlan | Effect::CheckDrift => {}
            }
        }
        if is_removed {
            assert!(self.oracle.open.is_empty(), "a request is lost with its tenant");
            assert_eq!(self.cluster.namespaces, Cluster::default().namespaces, "a namespace is left without a tenant");
            self.oracle.reached.insert("tenant removed");
            let reached = std::mem::take(&mut self.oracle.reached);
            (self.tenant, self.oracle, self.revisions) = (None, Oracle::default(), BTreeMap::new());
            return self.oracle.reached = reached;
        }
        let stored = self.tenant.take();
        for record in tenant.open_operations().filter(|record| !saved.contains(&record.id())) {
            let essence = |it: &OperationRecord| {
                (
                    it.operation.state,
                    it.operation.revision,
                    it.target_id,
                    it.revocations.len(),
                    it.operation.plan.digest.clone(),
                )
            };
            let old = stored.as_ref().and_then(|stored| stored.operation(record.id()));
            assert_eq!(old.map(essence), Some(essence(record)), "an operation changed, and isn't saved");
        }
        let written = [tenant.base_id, tenant.delivered_id];
        let named: Vec<_> = tenant.open_operations().map(|record| record.target_id).chain(written).collect();
        tenant.versions.retain(|id, _| named.contains(&Some(*id)));
        for (id, version) in &mut tenant.versions {
            let was_stored = stored.as_ref().is_some_and(|stored| stored.versions.contains_key(id));
            version.revision = self.revisions.iter().rev().find(|(_, (of, _))| of == id).map(|(number, _)| *number);
            assert!(was_stored || new_targets.contains(id) || written.contains(&Some(*id)), "a target isn't saved");
            version.is_written = written.contains(&Some(*id));
        }
        for record in &tenant.queue {
            self.oracle.open.get_mut(&record.id()).unwrap().was_queued = true;
        }
        self.oracle.check(&tenant, &self.cluster);
        self.tenant = Some(tenant);
    }

    fn note_end(&mut self, record: OperationRecord, inventory: &Inventory) {
        self.oracle.leave_queue(&record, inventory);
        let accepted = self.oracle.open.remove(&record.id()).unwrap();
        self.oracle.reached.extend(match record.operation.error.as_ref().map(|error| error.code) {
            Some(FailureCode::Expired) => Some("expired"),
            Some(FailureCode::PolicyDenied | FailureCode::DeletionProtected) => Some("given up"),
            _ => None,
        });
        if record.id() == self.latest.0 {
            self.latest.1 = Some((record, accepted));
        }
    }

    fn note_event(&mut self, tenant: &TenantState, event: EventType, id: Uuid, inventory: &Inventory) {
        let was_queued = self.oracle.open.get(&id).is_some_and(|accepted| accepted.was_queued);
        match event {
            EventType::OperationReplanned => drop(self.oracle.reached.insert("replanned")),
            EventType::OperationAwaitingApproval if was_queued => {
                let mut record = self.tenant.as_ref().and_then(|stored| stored.operation(id)).unwrap().clone();
                assert!(tenant.operation(id).is_none_or(|now| now.operation.approved_by.is_none()));
                record.operation.state = State::AwaitingApproval;
                self.oracle.leave_queue(&record, inventory);
                let accepted = self.oracle.open.get_mut(&id).unwrap();
                (accepted.approved, accepted.has_written, accepted.was_queued) = (None, false, false);
                self.oracle.reached.insert("sent back");
            }
            _ => {}
        }
    }
}
