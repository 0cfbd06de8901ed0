//! Decides what needs an approval, and whether a new plan stays within the one that was queued.

use domain::config::{Config, FreeEgress};
use domain::{
    Action, ApprovalCode, ApprovalReason, Change, Cidr, Kind, Metadata, ObjectKey, OperationKind, Plan, PodSecurity,
    Quantity, Target, Timestamp, items, labels, pointer,
};
use serde_json::Value;

use crate::diff::observed::ObservedState;
use crate::diff::plan::Planned;
use crate::render::network::REQUESTED;
use crate::resolve::sizing::{CLASS_STORAGE, LOAD_BALANCERS, NODE_PORTS};

pub struct ApprovalRules<'a> {
    pub config: &'a Config,
    pub observed: &'a ObservedState,
    pub planned: &'a Planned<'a>,
    pub kind: OperationKind,
    /// Whether a `platform-admin` asked.
    pub privileged: bool,
    /// Whether the tenant's `driftPolicy` is `repair`.
    pub repairs_drift: bool,
    pub now: Timestamp,
}

impl ApprovalRules<'_> {
    /// Returns the reasons why these changes need an approval.
    pub fn reasons<'c>(&self, changes: impl IntoIterator<Item = &'c Change>) -> Vec<ApprovalReason> {
        let mut reasons = match self.kind {
            OperationKind::Delete => vec![ApprovalReason::new(ApprovalCode::DeletesTenant, "deletes the tenant")],
            OperationKind::Release => {
                return vec![ApprovalReason::new(ApprovalCode::ReleasesTenant, "releases the tenant from management")];
            }
            _ => Vec::new(),
        };
        for change in changes {
            let key = &change.key;
            if change.destroys() {
                reasons.push(ApprovalReason::new(ApprovalCode::DeletesObject, format!("deletes {key}")));
            }
            reasons.extend(change.destroyed_resources().map(|lost| {
                ApprovalReason::new(
                    ApprovalCode::DestroysAddonResource,
                    format!("{}s {} in {key}", lost.action, lost.address),
                )
            }));
            if change.adopts {
                reasons.push(ApprovalReason::new(ApprovalCode::Adopts, format!("adopts {key}")));
            }
            if change.action == Action::Replace && key.kind == Kind::StorageClass {
                reasons.push(ApprovalReason::new(ApprovalCode::ReplacesObject, format!("replaces {key}")));
            }
            if change.overwrites && !self.may_overwrite(key) {
                reasons.push(ApprovalReason::new(
                    ApprovalCode::OverwritesDrift,
                    format!("overwrites a change that was made by hand to {key}"),
                ));
            }
            let before = self.observed.written(key).unwrap_or(&Value::Null);
            let Some(after) = self.planned.wanted.get(key) else { continue };
            match key.kind {
                Kind::Namespace => reasons.extend(namespace(change, before, after)),
                Kind::ResourceQuota => reasons.extend(self.quota(key, before, after)),
                Kind::NetworkPolicy if key.name == REQUESTED => reasons.extend(self.egress(key, before, after)),
                Kind::StorageClass
                | Kind::LimitRange
                | Kind::NetworkPolicy
                | Kind::ServiceAccount
                | Kind::RoleBinding
                | Kind::PersistentVolumeClaim
                | Kind::Ingress
                | Kind::Addon
                | Kind::AppProject => {}
            }
        }
        reasons
    }

    /// Returns the changes that go beyond the plan that the operation was queued with.
    pub fn beyond(&self, accepted: &Plan) -> Vec<&Change> {
        let is_within = |change: &Change| {
            let overwrites = change.overwrites && !self.may_overwrite(&change.key);
            // Who is bound follows from the target, and a revocation may have narrowed that since.
            let follows_target = change.key.kind == Kind::RoleBinding && !overwrites && !change.adopts;
            let is_accepted = |known: &Change| {
                // An object that an interrupted replacement has deleted looks as if someone had deleted it by hand.
                let resumes = change.action == Action::Create && known.action == Action::Replace;
                change.is_within(known) && (known.overwrites || !overwrites || resumes)
            };
            self.kind == OperationKind::Release
                || follows_target
                || accepted.change_to(&change.key).is_some_and(is_accepted)
        };
        self.planned.changes.iter().filter(|change| !is_within(change)).collect()
    }

    /// An earlier plan with the changes as they are now, and with these further reasons for an approval.
    pub fn replanned(
        &self,
        earlier: &Plan,
        tenant: uuid::Uuid,
        target: Option<&Target>,
        reasons: Vec<ApprovalReason>,
    ) -> Plan {
        let changes = self.planned.changes.clone();
        let digest = crate::digest(tenant, self.kind, target, &changes);
        let mut plan = Plan { digest, complete: true, changes, ..earlier.clone() };
        plan.add_reasons(reasons);
        plan
    }

    fn may_overwrite(&self, key: &ObjectKey) -> bool {
        let is_paused = key.place().is_some_and(|place| self.observed.paused_until(&place, self.now).is_some());
        (self.privileged && self.kind == OperationKind::Repair) || (self.repairs_drift && !is_paused)
    }

    fn quota(&self, key: &ObjectKey, before: &Value, after: &Value) -> Vec<ApprovalReason> {
        let amount = |quota: &Value, name: &str| quota["spec"]["hard"][name].as_str()?.parse::<Quantity>().ok();
        let names = after["spec"]["hard"].as_object().into_iter().flat_map(|hard| hard.keys());
        let reason = |name: &String| {
            let (was, now) = (amount(before, name), amount(after, name)?);
            let change = format!("{name} of {key} from {} to {}", was.unwrap_or_default().spell(name), now.spell(name));
            let exposes = [LOAD_BALANCERS, NODE_PORTS].contains(&name.as_str()) && now > was.unwrap_or_default();
            match was {
                Some(was) if now < was => {
                    Some(ApprovalReason::new(ApprovalCode::ShrinksQuota, format!("shrinks {change}")))
                }
                None if !before.is_null() && (name.starts_with("limits.") || name.ends_with(CLASS_STORAGE)) => {
                    Some(ApprovalReason::new(
                        ApprovalCode::CapsQuota,
                        format!("caps {name} of {key} at {}", now.spell(name)),
                    ))
                }
                _ if exposes && !self.privileged => Some(ApprovalReason::new(
                    ApprovalCode::ExposesServices,
                    format!("adds load balancers or node ports: {change}"),
                )),
                _ => None,
            }
        };
        names.filter_map(reason).collect()
    }

    fn egress(&self, key: &ObjectKey, before: &Value, after: &Value) -> Vec<ApprovalReason> {
        let free =
            self.config.clusters.get(&key.cluster).map(|cluster| cluster.free_egress.clone()).unwrap_or_default();
        let added =
            items(&after["spec"]["egress"]).iter().filter(|rule| !items(&before["spec"]["egress"]).contains(rule));
        let guarded = added.flat_map(|rule| items(&rule["to"])).filter_map(|peer| guarded(peer, &free));
        guarded
            .map(|peer| {
                ApprovalReason::new(
                    ApprovalCode::OpensEgress,
                    format!("opens egress from {} to {peer}", key.namespace.as_deref().unwrap_or_default()),
                )
            })
            .collect()
    }
}

/// Returns the name of a peer to which egress needs an approval: one that is neither a tenant's nor listed as free.
fn guarded(peer: &Value, free: &FreeEgress) -> Option<String> {
    if let Ok(Cidr(range)) = serde_json::from_value(peer["ipBlock"]["cidr"].clone()) {
        return (!free.cidrs.iter().any(|free| free.0.contains(&range))).then(|| range.to_string());
    }
    let selects = &peer["namespaceSelector"]["matchLabels"];
    let name = selects[labels::NAMESPACE_NAME].as_str().unwrap_or_default();
    let is_free = selects[labels::TENANT_ID].is_string() || free.namespaces.iter().any(|free| **free == *name);
    (!is_free).then(|| format!("the namespace {name}"))
}

fn namespace(change: &Change, before: &Value, after: &Value) -> Vec<ApprovalReason> {
    let (key, mut reasons) = (&change.key, Vec::new());
    if let Some((from, to)) = before.label(labels::POOL).zip(after.label(labels::POOL)).filter(|(from, to)| from != to)
    {
        reasons.push(ApprovalReason::new(ApprovalCode::MovesPool, format!("moves {key} from the pool {from} to {to}")));
    }
    let observes = |body: &Value| body.label(labels::FENCES) == Some("observe");
    if observes(after) && !observes(before) && !change.adopts {
        reasons
            .push(ApprovalReason::new(ApprovalCode::LoosensFences, format!("loosens the fences of {key} to observe")));
    }
    let level = |label: Option<&str>| label?.parse::<PodSecurity>().ok();
    let path = pointer("/metadata/labels", labels::POD_SECURITY);
    let live = change.fields.iter().find(|field| field.path == path).and_then(|field| field.before.as_str());
    let was = level(before.label(labels::POD_SECURITY).or(live)).unwrap_or_default();
    if let Some(now) = level(after.label(labels::POD_SECURITY)).filter(|now| *now > was) {
        reasons.push(ApprovalReason::new(
            ApprovalCode::LoosensPodSecurity,
            format!("loosens Pod Security of {key} from {was} to {now}"),
        ));
    }
    reasons
}
