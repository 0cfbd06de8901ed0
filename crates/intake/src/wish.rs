//! Every way of asking comes down to a complete spec, or to none, and to the right to ask for it.

use std::sync::Arc;

use domain::schema::Draft;
use domain::*;
use planner::revocation::Revocation;
use serde_json::{Value, json};
use store::{TenantState, Tx};
use uuid::Uuid;

use crate::{ChangeRequest, Intake, NamespaceRef, Result, SubmitOptions, refuse};

pub(crate) const REVIEW: &str = "a review was asked for";

pub(crate) struct Wish {
    pub kind: OperationKind,
    /// A repair, a deletion and a release have none.
    pub draft: Option<Draft<TenantSpec>>,
    /// The target whose inputs are reused.
    pub past: Option<Arc<Target>>,
    pub revocation: Option<Revocation>,
    /// The part of the spec that the request's body was, for pointing at its faults.
    pub within: Option<String>,
    /// Whom a removal is about, so that it is checked for them even where Tenantry never bound them.
    pub leaver: Option<Identity>,
    /// It needs an approval whatever the rules say.
    pub review: bool,
}

/// Checks that the caller may change this tenant, and that it is as they expect.
pub(crate) fn authorize(
    caller: &Caller,
    name: &TenantName,
    tenant: Option<&TenantState>,
    ask: &ChangeRequest,
    terms: &SubmitOptions,
) -> Result<()> {
    if let Some(tenant) = tenant {
        let spec = &tenant.target().spec;
        let asked_for_it = tenant.requested_by == caller.subject;
        if !(caller.sees_everything() || asked_for_it || spec.all_members().any(|member| caller.is(member))) {
            return match ask {
                ChangeRequest::Put(_) => {
                    refuse(Code::NotFound, format!("You have no tenant `{name}`, and that name isn't free."))
                }
                _ => Err(Problem::not_found("tenant", name).into()),
            };
        }
        if !(caller.administers(spec) || asked_for_it && tenant.applied_revision.is_none()) {
            return refuse(Code::Forbidden, format!("Only an admin of the tenant `{name}` can change it."));
        }
    }
    let current = tenant.map(|tenant| etag(tenant.id, tenant.revision));
    let matches = |tags: &Vec<String>| {
        current.as_ref().is_some_and(|current| tags.iter().any(|tag| tag == "*" || tag == current))
    };
    if terms.only_new && tenant.is_some() {
        return refuse(Code::PreconditionFailed, format!("There is a tenant `{name}` already."));
    }
    if !terms.if_match.as_ref().is_none_or(matches) {
        return refuse(
            Code::PreconditionFailed,
            format!("The tenant `{name}` isn't as you last read it. Read it again."),
        );
    }
    Ok(())
}

impl Intake {
    pub(crate) async fn wish(
        &self,
        tx: &mut Tx,
        caller: &Caller,
        name: &TenantName,
        tenant: Option<&TenantState>,
        ask: ChangeRequest,
    ) -> Result<Wish> {
        let mut wish = match (ask, tenant) {
            (ChangeRequest::Retry(id), _) => retry(tx, caller, name, tenant, id).await?,
            (ChangeRequest::Put(mut document), _) if document.is_object() && document["name"].is_null() => {
                document["name"] = json!(name);
                Wish::update(tenant, document)?
            }
            (ChangeRequest::Create(document) | ChangeRequest::Put(document), _) => Wish::update(tenant, document)?,
            (_, None) => return Err(Problem::not_found("tenant", name).into()),
            (ask, Some(tenant)) => self.amendment(tx, caller, tenant, ask).await?,
        };
        if let Some(draft) = &mut wish.draft {
            if draft.value.name != *name {
                draft.faults.add("/name", format!("must be `{name}`, as in the URL; a tenant can't be renamed"));
            }
            if let Some(tenant) = tenant.filter(|_| wish.kind == OperationKind::Update && draft.faults.is_empty()) {
                wish.revocation = wish.revocation.or_else(|| Revocation::between(&tenant.target().spec, &draft.value));
            }
            if tenant.is_none_or(|tenant| tenant.revision == 0) && wish.revocation.is_none() {
                (wish.kind, wish.past) = (OperationKind::Create, None);
            }
        }
        Ok(wish)
    }

    async fn amendment(&self, tx: &mut Tx, caller: &Caller, tenant: &TenantState, ask: ChangeRequest) -> Result<Wish> {
        let target = tenant.target();
        let mut document = json!(target.spec);
        let (mut kind, mut within) = (OperationKind::Update, None);
        match ask {
            ChangeRequest::Patch(patch) => overlay(&mut document, patch),
            ChangeRequest::AddNamespace(namespace) => {
                let added = serde_json::from_value::<NamespaceSpec>(namespace.clone())
                    .ok()
                    .and_then(|added| target.place_of(&added));
                if let Some(place) = added.filter(|place| target.grants.iter().any(|grant| grant.place == *place)) {
                    return refuse(
                        Code::AlreadyExists,
                        format!("The tenant already has the namespace `{}`.", place.namespace),
                    );
                }
                within = Some(target.spec.namespaces.len());
                document["namespaces"] = items(&document["namespaces"]).iter().cloned().chain([namespace]).collect();
            }
            ChangeRequest::PatchNamespace(namespace, patch) => {
                let index = *within.insert(find(target, &namespace)?);
                overlay(&mut document["namespaces"][index], patch);
            }
            ChangeRequest::RemoveNamespace(namespace) => {
                let mut namespaces = target.spec.namespaces.clone();
                namespaces.remove(find(target, &namespace)?);
                document["namespaces"] = json!(namespaces);
            }
            ChangeRequest::SetMember(member) => {
                let listed = target.spec.members.iter().position(|other| other.identity() == member.identity());
                let mut members = target.spec.members.clone();
                match listed {
                    Some(index) => members[index] = member,
                    None => members.push(member),
                }
                document["members"] = json!(members);
            }
            ChangeRequest::RemoveMember(who) => {
                return remove_member(tenant, &self.observed(tx, tenant, None).await?.live, who);
            }
            ChangeRequest::Rollback(revision) => {
                let Some(old) = tx.target_at(tenant.id, revision).await? else {
                    return Err(Faults::one("/revision", format!("must be from 1 to {}", tenant.revision)).into());
                };
                return Ok(Wish::again(OperationKind::Rollback, Some(old)));
            }
            ChangeRequest::Rollout => {
                caller.require(Role::PlatformAdmin)?;
                kind = OperationKind::Rollout;
            }
            ChangeRequest::Accept => {
                let observed = self.observed(tx, tenant, None).await?;
                document = planner::accept::written_back(target, &observed, &observed.drift(&tenant.name));
                kind = OperationKind::Accept;
            }
            ChangeRequest::Repair | ChangeRequest::RepairAutomatically(_) => {
                return Ok(Wish::again(OperationKind::Repair, None));
            }
            ChangeRequest::Delete => return Ok(Wish::again(OperationKind::Delete, None)),
            ChangeRequest::Release => return Ok(Wish::again(OperationKind::Release, None)),
            ChangeRequest::Create(_) | ChangeRequest::Put(_) | ChangeRequest::Retry(_) => {}
        }
        Ok(Wish {
            kind,
            within: within.map(|index| format!("/namespaces/{index}")),
            ..Wish::update(Some(tenant), document)?
        })
    }
}

impl Wish {
    fn update(tenant: Option<&TenantState>, document: Value) -> Result<Self> {
        let past = tenant.map(|tenant| tenant.target().clone());
        Ok(Self { draft: Some(TenantSpec::read(document)?), past, ..Self::again(OperationKind::Update, None) })
    }

    /// An earlier target once more, with the inputs that it had.
    fn again(kind: OperationKind, target: Option<Target>) -> Self {
        let draft = target.as_ref().map(|target| target.spec.clone().into());
        Self { kind, draft, past: target.map(Arc::new), revocation: None, within: None, leaver: None, review: false }
    }
}

/// A merge patch that keeps its nulls. They read as absent fields, and a misspelled one is still found out.
fn overlay(document: &mut Value, patch: Value) {
    match (document, patch) {
        (Value::Object(fields), Value::Object(patch)) => {
            patch.into_iter().for_each(|(key, inner)| overlay(fields.entry(key).or_insert(Value::Null), inner))
        }
        (document, patch) => *document = patch,
    }
}

fn find(target: &Target, wanted: &NamespaceRef) -> Result<usize> {
    let is_wanted = |place: &ClusterNamespace| {
        place.namespace == wanted.name && wanted.cluster.as_ref().is_none_or(|cluster| *cluster == place.cluster)
    };
    let found: Vec<_> = (0..target.grants.len()).filter(|index| is_wanted(&target.grants[*index].place)).collect();
    match found[..] {
        [index] => Ok(index),
        [] => Err(Problem::not_found("namespace", &wanted.name).into()),
        _ => refuse(Code::Malformed, format!("The tenant has `{}` in several clusters; add `?cluster=`.", wanted.name)),
    }
}

fn remove_member(tenant: &TenantState, live: &Objects, who: Identity) -> Result<Wish> {
    let is_listed = |target: &Arc<Target>| target.spec.all_members().any(|member| member.identity() == who);
    let prefixes = || tenant.target().inputs.clusters.values().map(|cluster| &cluster.prefixes);
    let is_bound = |binding: &Value| {
        planner::identities(binding).iter().any(|bound| {
            bound.kind == who.kind && prefixes().any(|prefixes| prefixes.member(bound).as_ref() == Some(&who))
        })
    };
    if !tenant.targets.values().any(is_listed)
        && !tenant.inventory.values().flat_map(Entry::bodies).chain(live.values()).any(is_bound)
    {
        return Err(Problem::not_found("member", format!("{}/{}", who.kind, who.name)).into());
    }
    let revocation = Revocation::of(who.clone());
    let wish = Wish::update(Some(tenant), json!(revocation.applied_to(&tenant.target().spec)))?;
    Ok(Wish { revocation: Some(revocation), leaver: Some(who), ..wish })
}

async fn retry(
    tx: &mut Tx,
    caller: &Caller,
    name: &TenantName,
    tenant: Option<&TenantState>,
    id: Uuid,
) -> Result<Wish> {
    let Some(record) = tx.latest(name).await?.filter(|latest| latest.operation.id == id) else {
        return refuse(Code::Conflict, "Only a tenant's latest operation can be retried.");
    };
    let operation = &record.operation;
    if !matches!(operation.state, State::Failed | State::Rejected | State::Cancelled) {
        return refuse(Code::Conflict, format!("This operation is {}, so there is nothing to retry.", operation.state));
    }
    if tenant.is_none() && !(caller.is_admin() || operation.was_asked_by(&caller.subject)) {
        return refuse(Code::Forbidden, "Only the person who asked for this tenant can try again.");
    }
    let target = match record.target_id {
        Some(id) => Some(tx.target(id).await?),
        None if tenant.is_none() => return Err(Problem::not_found("tenant", name).into()),
        None => None,
    };
    let revocation = (record.revokes && tenant.is_some()).then(Revocation::default);
    let review =
        operation.state == State::Rejected || operation.plan.approval_reasons.iter().any(|reason| reason == REVIEW);
    Ok(Wish { revocation, review, leaver: record.leaver.clone(), ..Wish::again(operation.kind, target) })
}
