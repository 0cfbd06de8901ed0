//! What people ask for. Each request is made twice: as an intent for the lifecycle, and as a wish for the oracle.

use domain::{Code, MemberRole, OperationKind, TenantSpec};
use planner::Revocation;
use serde_json::json;
use tenantry_lifecycle::{Command, Edit, Intent, NamespaceKey, OperationRecord};

use crate::cluster;
use crate::oracle::{Wish, caller};
use crate::shape::{Atom, Namespace, Shape, identity, member, namespace_spec};
use crate::world::World;

#[derive(Clone, Debug)]
pub enum Request {
    Edit(Atom),
    /// The current spec with these changes, sent whole.
    Replace(Vec<Atom>),
    /// To the revision with this index.
    RollBack(usize),
    RollOut,
    Accept,
    Revoke(usize),
    Repair {
        is_automatic: bool,
    },
    Delete,
    Release,
    Retry,
}

pub const FIRST: Shape = Shape {
    is_protected: false,
    members: [Some(MemberRole::Admin), Some(MemberRole::Admin), None],
    namespaces: [
        Some(Namespace { size: 1, members: [None; 3] }),
        Some(Namespace { size: 2, members: [None; 3] }),
        None,
    ],
};

impl World {
    /// `user` is absent for a `platform-admin`.
    pub fn submit(&mut self, user: Option<usize>, request: &Request, mut review: bool) {
        let tip = self.tenant.as_ref().and_then(|tenant| tenant.tip()).map(|tip| tip.spec.clone());
        let asked = match (request, &tip) {
            (Request::Retry, _) => self.retry(&mut review),
            (&Request::Revoke(user), _) if self.tenant.is_some() => {
                review = false;
                Some((Intent::Revoke { revocation: Revocation::of(identity(user)), ticket: None }, Wish::Revoke(user)))
            }
            (Request::Delete, _) if self.tenant.is_some() => Some((Intent::Delete, Wish::Other)),
            (_, None) => Some((Intent::Create(Box::new(FIRST.spec())), Wish::Create(FIRST))),
            (_, Some(tip)) => self.change(tip, request),
        };
        let Some((intent, wish)) = asked else { return };
        let Ok(spec) = intent
            .apply(tip.as_ref())
            .or_else(|why| if tip.is_none() && self.tenant.is_some() { Ok(None) } else { Err(why) })
        else {
            return;
        };
        let target = spec.filter(|_| intent.revocation().is_none()).map(|spec| Box::new(cluster::target(spec)));
        let user = if self.tenant.is_none() { Some(0) } else { user };
        let needs_admin = intent.kind() == OperationKind::Rollout || intent.is_automatic();
        let is_allowed = user.is_none_or(|user| self.oracle.may_change(user) && !needs_admin);

        let (id, is_automatic) = (self.new_id(), intent.is_automatic());
        let record = OperationRecord::new(id, "shop".parse().unwrap(), caller(user), intent, self.now);
        let latest = (!is_automatic).then(|| std::mem::replace(&mut self.latest, (id, None)));
        let result = self
            .transact(Command::Submit { record: Box::new(OperationRecord { review, ..record }), target }, Some(wish));
        assert_eq!(result.as_ref().is_err_and(|refusal| refusal.code == Code::Forbidden), !is_allowed, "who may ask");
        if let Some(latest) = latest.filter(|_| result.is_err()) {
            self.latest = latest;
        }
    }

    fn change(&self, tip: &TenantSpec, request: &Request) -> Option<(Intent, Wish)> {
        let before = Shape::of(tip);
        let towards = |after: Shape, is_whole| {
            (Edit::between(tip, &after.spec()), Wish::Change { atoms: before.atoms_to(&after), is_whole })
        };
        Some(match request {
            Request::Edit(atom) => {
                let after = before.with(*atom)?;
                let atoms = if matches!(atom, Atom::Namespace { .. }) { before.atoms_to(&after) } else { vec![*atom] };
                (Intent::Edit(edits(tip, *atom, after)), Wish::Change { atoms, is_whole: false })
            }
            Request::Replace(atoms) => {
                let (edits, wish) = towards(atoms.iter().try_fold(before, |shape, atom| shape.with(*atom))?, true);
                (Intent::Replace(edits), wish)
            }
            Request::RollBack(index) => {
                let (inputs_of, target) = self.revisions.values().nth(index % self.revisions.len())?;
                let (edits, wish) = towards(Shape::of(&target.spec), true);
                (Intent::RollBack { edits, inputs_of: *inputs_of }, wish)
            }
            Request::Accept => {
                let fixes = self.cluster.namespaces.into_iter().enumerate();
                let mut sizes =
                    fixes.filter_map(|(namespace, live)| Some(Atom::Size { namespace, size: live?.hot_fix? }));
                let (edits, wish) = towards(sizes.try_fold(before, Shape::with)?, false);
                (Intent::Accept(edits), wish)
            }
            Request::RollOut => (Intent::RollOut, Wish::Change { atoms: Vec::new(), is_whole: false }),
            Request::Repair { is_automatic } => {
                (Intent::Repair { only: is_automatic.then(Default::default) }, Wish::Other)
            }
            Request::Release => (Intent::Release, Wish::Other),
            Request::Delete | Request::Revoke(_) | Request::Retry => return None,
        })
    }

    fn retry(&mut self, review: &mut bool) -> Option<(Intent, Wish)> {
        let (record, accepted) =
            self.latest.1.as_ref().filter(|(it, _)| it.operation.state != domain::State::Succeeded)?;
        let (intent, needs_review) = record.to_retry();
        *review = needs_review;
        let is_possible = self.tenant.is_some() || matches!(intent, Intent::Create(_));
        let retried = is_possible.then(|| (intent, accepted.remaining(|_| true)));
        self.oracle.reached.insert("retried");
        retried
    }
}

/// As the API makes them for each of its narrow endpoints.
fn edits(before: &TenantSpec, atom: Atom, after: Shape) -> Vec<Edit> {
    let key = |namespace| NamespaceKey::of(namespace_spec(namespace, 0));
    match atom {
        Atom::Member { list, user, role: Some(role) } => {
            vec![Edit::SetMember { namespace: list.map(key), member: member(user, role) }]
        }
        Atom::Member { list, user, role: None } => {
            vec![Edit::RemoveMember { namespace: list.map(key), identity: identity(user) }]
        }
        Atom::Size { namespace, size } => {
            let after = after.spec();
            let index = after.namespaces.iter().position(|it| it.name == key(namespace).name);
            Edit::of_patch(&[], before, &after, index, &json!({"quota": {"pods": size + 1}}))
        }
        Atom::Protection(is_on) => {
            Edit::of_patch(&[], before, &after.spec(), None, &json!({"deletionProtection": is_on}))
        }
        Atom::Namespace { .. } => Edit::between(before, &after.spec()),
    }
}
