//! Resolve, validate, plan, reserve, judge, record, enqueue: all in one transaction.

use std::collections::BTreeSet;
use std::sync::Arc;

use chrono::Utc;
use domain::schema::Draft;
use domain::*;
use planner::rules::Judge;
use planner::{Aim, Obstacle, Past, Planned, Platform, Situation};
use serde_json::json;
use sha2::{Digest, Sha256};
use store::{Dossier, Record, Tx};
use uuid::Uuid;

use crate::wish::{Wish, authorize};
use crate::{Ask, Intake, Result, Terms, line, refuse};

/// A request on its way through.
pub(crate) struct Submission<'a> {
    pub caller: &'a Caller,
    pub terms: &'a Terms,
    pub tenant: Dossier,
    pub record: Record,
}

impl Intake {
    /// `name` is absent only for [`Ask::Create`], whose document has it. A refusal or a dry run leaves nothing behind.
    #[tracing::instrument(name = "intake", skip_all)]
    pub async fn submit(
        &self,
        caller: &Caller,
        name: Option<TenantName>,
        ask: Ask,
        terms: &Terms,
    ) -> Result<Operation> {
        caller.require(if terms.overbook.is_some() { Role::PlatformAdmin } else { Role::Requester })?;
        let name = match (name, &ask) {
            (Some(name), _) => name,
            (None, Ask::Create(document)) => match serde_json::from_value(document["name"].clone()) {
                Ok(name) => name,
                Err(_) => TenantSpec::read(document.clone())?.value.name,
            },
            (None, _) => return refuse(Code::Malformed, "The request names no tenant."),
        };
        let id = Uuid::now_v7();
        let mut tx = self.store.begin().await?;
        let found = tx.lock_tenant(&name).await?;
        if let Some(first) = replay(&mut tx, caller, &name, &ask, terms, id).await? {
            return Ok(first);
        }
        // A creation is checked as if the name were free, so that its faults come before that refusal.
        let (existing, is_taken) = if matches!(ask, Ask::Create(_)) { (None, found.is_some()) } else { (found, false) };
        authorize(caller, &name, existing.as_ref(), terms)?;
        let only = if let Ask::RepairAutomatically(keys) = &ask { Some(keys.clone()) } else { None };
        let mut wish = self.wish(&mut tx, caller, &name, existing.as_ref(), ask).await?;
        wish.revocation.take_if(|_| terms.review);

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
        let operation = self.admit(&mut tx, submission).await?;
        tx.commit().await?;
        tracing::info!(operation = %id, tenant = %name, kind = %operation.kind, state = %operation.state, "accepted");
        Ok(operation)
    }

    pub(crate) fn owner(&self, tenant: Uuid) -> Owner {
        Owner { installation: self.store.installation(), tenant }
    }

    async fn target(
        &self,
        tx: &mut Tx,
        caller: &Caller,
        owner: Owner,
        tenant: Option<&Dossier>,
        wish: &mut Wish,
    ) -> Result<Option<Target>> {
        let Some(draft) = wish.draft.take() else { return Ok(None) };
        let before = tenant
            .filter(|tenant| tenant.revision > 0 || wish.revocation.is_some())
            .map(|tenant| &tenant.target().spec);
        if draft.value.repairs_drift() != before.is_some_and(TenantSpec::repairs_drift)
            && !caller.is_admin()
            && draft.faults.is_empty()
        {
            return refuse(Code::Forbidden, "Only a platform-admin can change `driftPolicy`.");
        }
        let past = Past {
            target: wish.past.as_deref(),
            refresh: wish.kind == OperationKind::Rollout,
            owned: tenant.map(|tenant| places(tenant, wish.revocation.is_some())).unwrap_or_default(),
        };
        let target =
            self.resolve(tx, draft, owner, &past).await.map_err(|error| error.within(wish.within.as_deref()))?;
        if before.is_none_or(|before| before.cost_center != target.spec.cost_center) {
            self.check_cost_center(caller, &target.spec.cost_center)?;
        }
        Ok(Some(target))
    }

    pub(crate) async fn resolve(
        &self,
        tx: &mut Tx,
        draft: Draft<TenantSpec>,
        owner: Owner,
        past: &Past<'_>,
    ) -> Result<Target> {
        let (tenants, namespaces) = planner::peers(&draft.value, &self.config);
        let platform = Platform {
            config: &self.config,
            pools: &tx.pools().await?,
            tenants: tx.tenant_ids(&tenants).await?,
            owners: tx.namespace_owners(&self.config.clusters.keys().collect::<Vec<_>>(), &namespaces).await?,
        };
        let defaults = Inputs { default_cluster: self.config.default_cluster().cloned(), ..Inputs::default() };
        let places = draft.value.namespaces.iter().filter_map(|namespace| defaults.place_of(&draft.value, namespace));
        let is_unseen = |cluster: &ClusterName| {
            self.config.clusters.contains_key(cluster) && !platform.pools.keys().any(|key| key.cluster == *cluster)
        };
        let unseen: Vec<_> =
            places.map(|place| place.cluster).filter(|cluster| draft.faults.is_empty() && is_unseen(cluster)).collect();
        match planner::resolve(draft, owner, past, &platform) {
            Ok(target) => Ok(target),
            // That a pool doesn't exist can be said only of a cluster that has been seen.
            Err(faults) => self.require_fresh(tx, unseen.iter()).await.and(Err(faults.into())),
        }
    }

    fn check_cost_center(&self, caller: &Caller, cost_center: &LabelValue) -> Result<()> {
        let limits = &self.config.cost_centers;
        let allowed: BTreeSet<_> =
            caller.groups.iter().filter_map(|group| limits.get(group)).flatten().map(|name| &**name).collect();
        if limits.is_empty() || caller.is_admin() || allowed.contains(&**cost_center) {
            return Ok(());
        }
        let detail = unknown("cost centre of your groups", cost_center, allowed);
        let refusal = Problem::new(Code::PolicyDenied, format!("You can't charge the cost centre `{cost_center}`."));
        Err(refusal.with_errors(vec![Fault { pointer: "/costCenter".into(), detail }]).into())
    }

    /// Makes the plan, reserves what it needs, and notes why it needs an approval, or refuses it.
    async fn assess(
        &self,
        tx: &mut Tx,
        submission: &mut Submission<'_>,
        wish: &Wish,
        only: Option<&BTreeSet<ObjectKey>>,
    ) -> Result<()> {
        let Submission { tenant, record, .. } = submission;
        let (kind, target) = (wish.kind, tenant.target_of(record).cloned());
        check_turn(tenant, record)?;
        let mut situation = self.situation(tx, tenant, target.as_deref()).await?;
        if let Some(target) = target.as_ref().filter(|_| kind == OperationKind::Accept) {
            planner::accept::inexpressible(target, &situation, &situation.drift(&tenant.name)).into_result()?;
        }
        look_ahead(&mut situation, tenant);
        let planned = situation.plan(crate::run::aim(record, target.as_deref(), only)).map_err(obstructed)?;
        check_adoptions(&planned, &situation)?;
        check_protection(tenant, kind, &planned)?;

        let repairs_drift = target.as_ref().unwrap_or(tenant.target()).spec.repairs_drift();
        let judge = Judge {
            config: &self.config,
            situation: &situation,
            planned: &planned,
            kind,
            privileged: record.privileged,
            repairs_drift,
            now: Utc::now(),
        };
        record.operation.plan = Plan {
            digest: planner::digest(tenant.id, kind, target.as_deref(), &planned.changes),
            approval_reasons: if tenant.revision == 0 && kind.ends_tenant() {
                Vec::new()
            } else {
                judge.reasons(&planned.changes)
            },
            warnings: situation.warnings(&tenant.name, &planned),
            changes: planned.changes.clone(),
        };
        if let Some(revocation) = &wish.revocation {
            situation.assume(&planned.wanted);
            return self.revoke_from_waiting(tx, submission, revocation, &situation).await;
        }
        self.supersede(tx, submission).await?;
        self.reserve(tx, submission).await?;
        submission.remark();
        Ok(())
    }

    /// Cancels the operation that awaits approval. Tenantry's own repairs leave a person's request be.
    async fn supersede(
        &self,
        tx: &mut Tx,
        Submission { tenant, record, caller, .. }: &mut Submission<'_>,
    ) -> Result<()> {
        let waits = |other: &mut Record| other.operation.state == State::AwaitingApproval && !record.automatic;
        for old in tenant.unfinished.extract_if(.., waits).collect::<Vec<_>>() {
            record
                .operation
                .plan
                .warnings
                .push(format!("This cancels the operation {}, which awaits approval.", old.operation.id));
            let cause =
                Failure::new("superseded", format!("The later operation {} took its place.", record.operation.id));
            line::end(tx, old, State::Cancelled, &caller.subject, Some(cause)).await?;
        }
        Ok(())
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
            Some(id) => id == tenant.target_id && tenant.applied_revision == Some(tenant.revision),
            None => *kind == OperationKind::Repair,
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

impl Submission<'_> {
    fn remark(&mut self) {
        let Record { operation: Operation { plan, kind, .. }, target_id, .. } = &mut self.record;
        if self.terms.review {
            plan.approval_reasons.push("a review was asked for".into());
        }
        if *kind == OperationKind::Rollback {
            plan.warnings.push("A rollback restores settings only. Data that was deleted doesn't come back.".into());
        }
        let takes_access =
            |id: &Uuid| planner::revocation::takes_access(&self.tenant.target().spec, &self.tenant.targets[id].spec);
        if !plan.approval_reasons.is_empty() && target_id.as_ref().is_some_and(takes_access) {
            plan.warnings.push(
                "The removal of members waits for the approval too. Sent by itself, it would run at once.".into(),
            );
        }
    }
}

impl crate::Error {
    /// Makes the pointers start from the part of the spec that the request's body was.
    fn within(mut self, part: Option<&str>) -> Self {
        if let (Self::Refused(problem), Some(part)) = (&mut self, part) {
            for fault in &mut problem.errors {
                if let Some(rest) =
                    fault.pointer.strip_prefix(part).filter(|rest| rest.is_empty() || rest.starts_with('/'))
                {
                    fault.pointer = rest.into();
                }
            }
        }
        self
    }
}

async fn replay(
    tx: &mut Tx,
    caller: &Caller,
    name: &TenantName,
    ask: &Ask,
    terms: &Terms,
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

/// The namespaces that the tenant has. A revocation takes all those of its spec as had, so that nothing about them is
/// judged anew.
fn places(tenant: &Dossier, revokes: bool) -> BTreeSet<Place> {
    let promised = tenant.target().objects.keys().filter(|_| revokes || tenant.under_way().next().is_some());
    tenant
        .inventory
        .keys()
        .chain(promised)
        .filter(|key| key.kind == Kind::Namespace)
        .filter_map(ObjectKey::place)
        .collect()
}

/// Gives the target an id in the dossier: that of the newest revision if it is the same.
fn with_target(
    tenant: Option<Dossier>,
    target: Option<Target>,
    id: Uuid,
    caller: &Caller,
) -> Option<(Dossier, Option<Uuid>)> {
    let Some(target) = target.map(Arc::new) else { return Some((tenant?, None)) };
    let mut target_id = Uuid::now_v7();
    let mut tenant = tenant.unwrap_or_else(|| Dossier::new(id, caller.subject.clone(), target_id, target.clone()));
    if tenant.revision > 0 && *tenant.target() == target {
        target_id = tenant.target_id;
    }
    tenant.targets.entry(target_id).or_insert(target);
    Some((tenant, Some(target_id)))
}

fn new_record(
    id: Uuid,
    caller: &Caller,
    tenant: &Dossier,
    target_id: Option<Uuid>,
    wish: &Wish,
    automatic: bool,
) -> Record {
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
    Record {
        operation,
        tenant_id: tenant.id,
        target_id,
        revokes: wish.revocation.is_some(),
        privileged: caller.is_admin(),
        automatic,
        traceparent: telemetry::traceparent(),
        attempts: 0,
        lease: None,
        leased: false,
        due: true,
    }
}

/// Plans from where the operations that are under way will leave the tenant.
fn look_ahead(situation: &mut Situation, tenant: &Dossier) {
    if tenant.under_way().any(|record| record.target_id.is_some() && !record.revokes) {
        situation.assume(&tenant.target().objects);
    } else if tenant.under_way().any(|record| record.revokes) {
        situation.assume(&situation.wanted(Aim::Revoke(tenant.target())));
    }
}

fn check_turn(tenant: &Dossier, record: &Record) -> Result<()> {
    let blocks = |kind| kind == OperationKind::Release || (kind == OperationKind::Delete && !record.revokes);
    let needs_rest = record.automatic || record.operation.kind == OperationKind::Accept;
    match tenant.under_way().map(|other| &other.operation).find(|other| needs_rest || blocks(other.kind)) {
        Some(other) => {
            refuse(Code::Conflict, format!("The {} {} is under way. Wait for it, or cancel it.", other.kind, other.id))
        }
        None => Ok(()),
    }
}

fn obstructed(obstacles: Vec<Obstacle>) -> Problem {
    let causes: Vec<_> = obstacles.iter().map(Obstacle::to_string).collect();
    Problem::new(Code::AlreadyExists, format!("{}.", causes.join(". ")))
}

fn check_adoptions(planned: &Planned, situation: &Situation) -> Result<()> {
    let Aim::Deliver(target) = planned.aim else { return Ok(()) };
    let mut faults = Faults::default();
    for (index, (spec, grant)) in target.spec.namespaces.iter().zip(&target.grants).enumerate() {
        let key = grant.place.key();
        if spec.adopt == Some(true) && !situation.live.contains_key(&key) && !situation.inventory.contains_key(&key) {
            faults.add(format!("/namespaces/{index}/adopt"), format!("there is no namespace `{}` to adopt", spec.name));
        }
    }
    Ok(faults.into_result()?)
}

fn check_protection(tenant: &Dossier, kind: OperationKind, planned: &Planned) -> Result<()> {
    let coming = tenant.under_way().filter_map(|record| tenant.target_of(record));
    let is_protected = tenant.applied().is_some_and(|applied| applied.spec.is_protected())
        || (tenant.applied().is_some() && coming.last().is_some_and(|target| target.spec.is_protected()));
    let what = match planned.changes.iter().find(|change| change.destroys()) {
        _ if kind.ends_tenant() => format!("{kind} the tenant"),
        Some(change) => format!("delete {}", change.key),
        None => return Ok(()),
    };
    if is_protected {
        let detail = format!("This would {what}. First set `deletionProtection: false`, in a change of its own.");
        return refuse(Code::DeletionProtected, detail);
    }
    Ok(())
}
