//! Every way of asking comes down to an intent, and to the spec that this makes of the tenant as it is now.

use domain::schema::Draft;
use domain::{
    Caller, ClusterNamespace, Code, Entry, Faults, Identity, Member, MemberKind, NamespaceSpec, Objects, Problem,
    State, Target, TenantName, TenantSpec, items,
};
use lifecycle::{Edit, Intent, TenantState};
use planner::Revocation;
use serde_json::{Value, json};
use store::Tx;
use uuid::Uuid;

use super::request::{ChangeRequest, NamespaceRef};
use crate::error::{Result, refuse};
use crate::planning::mirrored_state;

pub struct Interpreted {
    pub intent: Intent,
    /// A revocation, a repair, a deletion and a release have none.
    pub draft: Option<Draft<TenantSpec>>,
    /// The index of the namespace that the request's body was, for pointing at its faults.
    pub within: Option<usize>,
    /// It needs an approval whatever the rules say.
    pub review: bool,
}

impl Interpreted {
    fn new(intent: Intent, draft: Option<Draft<TenantSpec>>) -> Self {
        Self { intent, draft, within: None, review: false }
    }

    /// A new document for the tenant, with the intent that `of` makes of its difference from `before`.
    fn changed(before: &TenantSpec, document: Value, of: impl FnOnce(Vec<Edit>) -> Intent) -> Result<Self> {
        let draft = TenantSpec::read(document)?;
        Ok(Self::new(of(Edit::between(before, &draft.value)), Some(draft)))
    }

    fn patched(tenant: &TenantState, before: &TenantSpec, within: Option<usize>, patch: Value) -> Result<Self> {
        let mut document = json!(before);
        match within {
            Some(index) => overlay(&mut document["namespaces"][index], patch.clone()),
            None => overlay(&mut document, patch.clone()),
        }
        let draft = TenantSpec::read(document)?;
        let intent = Intent::Edit(Edit::of_patch(&tenant.specs_in_turn(), before, &draft.value, within, &patch));
        Ok(Self { within, ..Self::new(intent, Some(draft)) })
    }

    fn applied(before: Option<&TenantSpec>, intent: Intent) -> Result<Self> {
        let spec = intent.apply(before).map_err(|why| Problem::new(Code::Conflict, why))?;
        let draft =
            spec.filter(|_| intent.revocation().is_none()).map(|spec| TenantSpec::read(json!(spec))).transpose()?;
        Ok(Self::new(intent, draft))
    }
}

pub async fn interpret(
    tx: &mut Tx,
    caller: &Caller,
    name: &TenantName,
    tenant: Option<&TenantState>,
    request: ChangeRequest,
    review: bool,
) -> Result<Interpreted> {
    let current = tenant.and_then(TenantState::current);
    let is_whole = matches!(request, ChangeRequest::Create(_) | ChangeRequest::Put(_));
    let mut asked = match (request, tenant.zip(current)) {
        (ChangeRequest::Retry(id), _) => retry(tx, caller, name, tenant, id).await?,
        (ChangeRequest::Create(document), _) => whole(None, document)?,
        (ChangeRequest::Put(mut document), _) => {
            if document.is_object() && document["name"].is_null() {
                document["name"] = json!(name);
            }
            whole(current.map(|target| &target.spec), document)?
        }
        (_, None) => return Err(Problem::not_found("tenant", name).into()),
        (request, Some((tenant, current))) => partial(tx, tenant, current, request).await?,
    };
    asked.review |= review;
    if let Some(draft) = asked.draft.as_mut().filter(|draft| draft.value.name != *name) {
        draft.faults.add("/name", format!("must be `{name}`, as in the URL; a tenant can't be renamed"));
    }
    if let Some(before) = current.map(|target| &target.spec) {
        asked = with_or_without_revocation(before, asked)?;
    }
    // Until the creation is queued there is nothing to change, so the request takes its place.
    if let Some(draft) = asked.draft.as_ref().filter(|_| tenant.and_then(TenantState::tip_id).is_none()) {
        asked.intent.require_role(caller)?;
        asked.intent = Intent::Create(Box::new(draft.value.clone()));
        // Whoever edits a part hasn't asked for the rest, so the edit ends no review and lends the rest none of their rights.
        let mut waiting = tenant.into_iter().flat_map(|tenant| &tenant.awaiting);
        asked.review |=
            !is_whole && waiting.any(|creation| creation.review || creation.caller.subject != caller.subject);
    }
    Ok(asked)
}

/// An update that only removes members is a revocation, unless it is to be reviewed.
fn with_or_without_revocation(before: &TenantSpec, asked: Interpreted) -> Result<Interpreted> {
    match (&asked.intent, &asked.draft) {
        (Intent::Revoke { revocation, .. }, _) if asked.review => {
            let update = Interpreted::changed(before, json!(revocation.applied_to(before)), Intent::Edit)?;
            Ok(Interpreted { review: true, ..update })
        }
        (Intent::Edit(_) | Intent::Replace(_), Some(draft)) if !asked.review && draft.faults.is_empty() => {
            Ok(Intent::revocation_between(before, &draft.value).map_or(asked, |intent| Interpreted::new(intent, None)))
        }
        _ => Ok(asked),
    }
}

fn whole(before: Option<&TenantSpec>, document: Value) -> Result<Interpreted> {
    if let Some(before) = before {
        return Interpreted::changed(before, document, Intent::Replace);
    }
    let draft = TenantSpec::read(document)?;
    Ok(Interpreted::new(Intent::Create(Box::new(draft.value.clone())), Some(draft)))
}

async fn partial(tx: &mut Tx, tenant: &TenantState, current: &Target, request: ChangeRequest) -> Result<Interpreted> {
    let before = &current.spec;
    let intent = match request {
        ChangeRequest::Patch(patch) => return Interpreted::patched(tenant, before, None, patch),
        ChangeRequest::PatchNamespace(namespace, patch) => {
            return Interpreted::patched(tenant, before, Some(find(current, &namespace)?), patch);
        }
        ChangeRequest::AddNamespace(namespace) => return add_namespace(current, namespace),
        ChangeRequest::RemoveNamespace(namespace) => {
            let mut after = before.clone();
            after.namespaces.remove(find(current, &namespace)?);
            Intent::Edit(Edit::between(before, &after))
        }
        ChangeRequest::SetMember(member) => Intent::Edit(vec![Edit::SetMember { namespace: None, member }]),
        ChangeRequest::RemoveMember(who) => {
            require_member(tenant, current, &mirrored_state(tx, tenant, None).await?.live, &who)?;
            Intent::Revoke { revocation: Revocation::of(who), ticket: None }
        }
        ChangeRequest::Rollback(revision) => {
            let Some(inputs_of) = tx.target_id_at(tenant.id(), revision).await? else {
                let detail =
                    format!("must be one of the tenant's revisions, of which the newest is {}", tenant.revision());
                return Err(Faults::one("/revision", detail).into());
            };
            if tenant.version(Some(inputs_of)).is_some_and(|version| !version.is_written) {
                let detail =
                    format!("The revision {revision} isn't delivered yet, and can still be withdrawn. Wait for it.");
                return refuse(Code::Conflict, detail);
            }
            let spec = tx.target(inputs_of).await?.spec;
            let intent = Intent::RollBack { edits: Edit::from_any(tenant.specs_in_turn(), &spec), inputs_of };
            return Ok(Interpreted::new(intent, Some(spec.into())));
        }
        ChangeRequest::Accept => {
            let observed = mirrored_state(tx, tenant, None).await?;
            let document = planner::import::accept::written_back(current, &observed, &observed.drift(&tenant.name));
            return Interpreted::changed(before, document, Intent::Accept);
        }
        ChangeRequest::Rollout => Intent::RollOut,
        ChangeRequest::Repair => Intent::Repair { only: None },
        ChangeRequest::RepairAutomatically(keys) => Intent::Repair { only: Some(keys) },
        ChangeRequest::Delete => Intent::Delete,
        ChangeRequest::Release => Intent::Release,
        ChangeRequest::Create(_) | ChangeRequest::Put(_) | ChangeRequest::Retry(_) => Intent::Edit(Vec::new()),
    };
    Interpreted::applied(Some(before), intent)
}

fn add_namespace(current: &Target, namespace: Value) -> Result<Interpreted> {
    let added = serde_json::from_value::<NamespaceSpec>(namespace.clone()).ok().and_then(|it| current.place_of(&it));
    if let Some(place) = added.filter(|place| current.grants.iter().any(|grant| grant.place == *place)) {
        return refuse(Code::AlreadyExists, format!("The tenant already has the namespace `{}`.", place.namespace));
    }
    let mut document = json!(current.spec);
    document["namespaces"] = items(&document["namespaces"]).iter().cloned().chain([namespace]).collect();
    let within = Some(current.spec.namespaces.len());
    Ok(Interpreted { within, ..Interpreted::changed(&current.spec, document, Intent::Edit)? })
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

/// Someone can be removed if they have rights, or if any version of the tenant or any binding in it names them.
fn require_member(tenant: &TenantState, current: &Target, live: &Objects, who: &Identity) -> Result<()> {
    let is_them = |member: &Member| member.kind == who.kind && member.name == who.name;
    let is_listed = tenant.versions.values().any(|version| version.target.spec.all_members().any(is_them));
    let is_requester = who.kind == MemberKind::User && *who.name == tenant.requested_by;
    let has_requesters_rights = is_requester && !tenant.rights().requester_revoked;
    let is_bound = |binding: &Value| {
        let mut subjects = current.inputs.clusters.values().filter_map(|cluster| cluster.prefixes.subject(who));
        subjects.any(|subject| planner::identities(binding).contains(&subject))
    };
    let mut bindings = tenant.inventory.values().flat_map(Entry::bodies).chain(live.values());
    if is_listed || has_requesters_rights || bindings.any(is_bound) {
        Ok(())
    } else {
        Err(Problem::not_found("member", format!("{}/{}", who.kind, who.name)).into())
    }
}

async fn retry(
    tx: &mut Tx,
    caller: &Caller,
    name: &TenantName,
    tenant: Option<&TenantState>,
    id: Uuid,
) -> Result<Interpreted> {
    let Some(record) = tx.latest(name).await?.filter(|latest| latest.id() == id) else {
        return refuse(
            Code::Conflict,
            "Only a tenant's latest operation can be retried, and a later one has followed this. Send the change again.",
        );
    };
    let operation = &record.operation;
    if !matches!(operation.state, State::Failed | State::Rejected | State::Cancelled) {
        return refuse(
            Code::Conflict,
            format!("This operation's state is `{}`, so there is nothing to retry.", operation.state),
        );
    }
    let (intent, review) = record.to_retry();
    if tenant.is_none() {
        if !(caller.is_admin() || operation.was_asked_by(&caller.subject)) {
            return refuse(Code::Forbidden, "Only the person who asked for this tenant can try again.");
        }
        if !matches!(intent, Intent::Create(_)) {
            return Err(Problem::not_found("tenant", name).into());
        }
    }
    let before = tenant.and_then(TenantState::current).map(|target| &target.spec);
    Ok(Interpreted { review, ..Interpreted::applied(before, intent)? })
}
