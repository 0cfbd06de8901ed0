//! What must be true, worked out from the requests and from how their operations ended.

use std::collections::{BTreeMap, BTreeSet};

use domain::{Caller, Inventory, MemberRole, OperationKind, Phase, Plan, Role, State};
use tenantry_lifecycle::{OperationRecord, TenantState};
use uuid::Uuid;

use crate::cluster::{Cluster, Write};
use crate::shape::{Atom, NAMESPACES, Shape, USERS};

#[derive(Clone, Debug, PartialEq)]
pub enum Wish {
    Create(Shape),
    /// A change that `is_whole` replaces the whole request.
    Change {
        atoms: Vec<Atom>,
        is_whole: bool,
    },
    Revoke(usize),
    /// A repair, a deletion or a release.
    Other,
}

#[derive(Clone, Debug)]
pub struct Accepted {
    pub wish: Wish,
    /// The revocations that were accepted while it was open, with their users.
    pub revoked: Vec<(Uuid, usize)>,
    /// The plan that its approver read.
    pub approved: Option<Plan>,
    /// Whether a worker has recorded that one of its writes landed.
    pub has_written: bool,
    pub was_queued: bool,
}

#[derive(Clone, Default)]
pub struct Oracle {
    pub open: BTreeMap<Uuid, Accepted>,
    /// What the operations that have ended left in the spec.
    kept: Option<Shape>,
    /// The members who were delivered, less those whom an ended revocation named.
    delivered: Option<Shape>,
    requester_revoked: bool,
    revisions: BTreeMap<i32, Shape>,
    pub reached: BTreeSet<&'static str>,
}

pub fn caller(user: Option<usize>) -> Caller {
    let (subject, role) = user.map_or(("admin", Role::PlatformAdmin), |user| (USERS[user], Role::Requester));
    Caller { subject: subject.into(), groups: Vec::new(), roles: [role].into(), via: None }
}

impl Accepted {
    /// Its wish, without the users of the revocations that count.
    pub fn remaining(&self, counts: impl Fn(&Uuid) -> bool) -> Wish {
        let users = || self.revoked.iter().filter(|(id, _)| counts(id)).map(|(_, user)| *user);
        match &self.wish {
            Wish::Create(shape) => Wish::Create(users().fold(*shape, Shape::without)),
            Wish::Change { atoms, is_whole } => {
                let atoms = atoms.iter().filter_map(|atom| users().try_fold(*atom, Atom::without)).collect();
                Wish::Change { atoms, is_whole: *is_whole }
            }
            other => other.clone(),
        }
    }
}

impl Wish {
    pub fn applied_to(&self, shape: Option<Shape>) -> Option<Shape> {
        match self {
            Self::Create(created) => shape.or(Some(*created)),
            Self::Change { atoms, .. } => atoms.iter().try_fold(shape?, |shape, atom| shape.with(*atom)),
            Self::Revoke(user) => Some(shape?.without(*user)),
            Self::Other => shape,
        }
    }

    fn overlaps(&self, waiting: &Self) -> bool {
        match (self, waiting) {
            (Self::Create(_) | Self::Change { is_whole: true, .. }, _) => true,
            (Self::Change { atoms, .. }, Self::Change { atoms: others, .. }) => {
                atoms.iter().any(|atom| others.iter().any(|other| atom.overlaps(*other)))
            }
            _ => false,
        }
    }
}

impl Oracle {
    /// `superseded` are the operations that it cancelled, with their kinds.
    pub fn accept(&mut self, id: Uuid, kind: OperationKind, wish: Wish, superseded: &[(Uuid, OperationKind)]) {
        for (old, old_kind) in superseded {
            let is_same_kind = (kind == *old_kind && kind != OperationKind::Update && kind != OperationKind::Accept)
                || (kind.ends_tenant() && (old_kind.ends_tenant() || *old_kind == OperationKind::Create));
            assert!(is_same_kind || wish.overlaps(&self.open[old].remaining(|_| true)), "an unrelated request is lost");
            self.reached.insert("superseded");
        }
        if let Wish::Revoke(user) = wish {
            self.open.values_mut().for_each(|other| other.revoked.push((id, user)));
        }
        let accepted = Accepted { wish, revoked: Vec::new(), approved: None, has_written: false, was_queued: false };
        self.open.insert(id, accepted);
    }

    /// An operation has ended, or has gone back for approval.
    pub fn leave_queue(&mut self, record: &OperationRecord, inventory: &Inventory) {
        let (operation, accepted) = (&record.operation, &self.open[&record.id()]);
        let in_doubt = operation.stage.is_some() && inventory.values().any(|entry| entry.intent.is_some());
        let wish = accepted.remaining(|revocation| !self.open.contains_key(revocation));
        let has_succeeded = operation.state == State::Succeeded;
        if let Wish::Revoke(user) = wish {
            if has_succeeded || operation.error.is_some() || accepted.has_written || in_doubt {
                (self.kept, self.delivered) = (wish.applied_to(self.kept), wish.applied_to(self.delivered));
                self.requester_revoked |= user == 0;
                self.reached.extend((!has_succeeded).then_some("revocation failed"));
            } else {
                self.open.values_mut().for_each(|other| other.revoked.retain(|(id, _)| *id != record.id()));
                self.reached.insert("revocation cancelled");
            }
        } else if has_succeeded && wish != Wish::Other {
            self.kept = wish.applied_to(self.kept);
            self.delivered = self.kept;
        } else if accepted.has_written || (operation.stage.is_some() && self.kept.is_none() && !inventory.is_empty()) {
            self.kept = wish.applied_to(self.kept);
            self.reached.extend((!has_succeeded).then_some("ended part-way"));
        }
    }

    pub fn may_change(&self, user: usize) -> bool {
        let is_revoked = self.open.values().any(|accepted| accepted.wish == Wish::Revoke(user));
        let has_rights = match self.delivered {
            Some(delivered) => delivered.members[user] == Some(MemberRole::Admin),
            None => user == 0 && !self.requester_revoked,
        };
        has_rights && !is_revoked
    }

    /// What was approved is what runs, and nothing that needs an approval runs without one.
    pub fn check_write(&self, operation: Uuid, write: Write) {
        match &self.open[&operation] {
            Accepted { wish: Wish::Revoke(user), .. } => {
                let is_theirs = matches!(write, Write::Unbind(_, bits) if bits & !(0b111 << (user * 3)) == 0);
                assert!(is_theirs, "a revocation makes the write {write:?}");
            }
            Accepted { approved: Some(plan), .. } => assert!(write.is_shown_in(plan), "{write:?} wasn't approved"),
            Accepted { approved: None, .. } => assert_eq!(write.reason(), None, "{write:?} needs an approval"),
        }
    }

    pub fn check(&mut self, tenant: &TenantState, cluster: &Cluster) {
        let is_open = |id: &Uuid| tenant.operation(*id).is_some();
        assert!(self.open.keys().all(is_open), "an accepted request has vanished");
        assert_eq!(self.open.len(), tenant.open_operations().count(), "an operation that ended is still open");

        let mut expected = self.kept;
        for record in &tenant.queue {
            expected = self.open[&record.id()].remaining(|_| true).applied_to(expected);
            assert!(expected.is_some() || record.is_revocation(), "an operation that can't be applied stays queued");
            assert!(tenant.target(record.target_id).is_none_or(|target| Some(Shape::of(&target.spec)) == expected));
        }
        for record in tenant.awaiting.iter().filter(|record| record.target_id.is_some()) {
            let target = tenant.target(record.target_id).map(|target| Shape::of(&target.spec));
            assert_eq!(
                target,
                self.open[&record.id()].remaining(|_| true).applied_to(expected),
                "a stale target waits"
            );
        }
        let spec = Shape::of(&tenant.current().unwrap().spec);
        if let Some(expected) = expected {
            assert_eq!(spec, expected, "`spec` isn't what was delivered with the queue applied");
            assert_eq!(*self.revisions.entry(tenant.revision()).or_insert(spec), spec, "two specs have one revision");
        }
        for (user, name) in USERS.iter().enumerate() {
            assert_eq!(tenant.may_change(&caller(Some(user))), self.may_change(user), "the rights of {name}");
        }
        if tenant.phase() == Phase::Ready {
            let live = cluster.namespaces.map(|live| live.map(|live| (live.size, live.bound, live.is_terminating)));
            let wanted: [_; NAMESPACES.len()] =
                std::array::from_fn(|index| spec.namespaces[index].map(|it| (it.size, spec.bindings(index), false)));
            assert_eq!(live, wanted, "the tenant is ready, and the cluster doesn't hold its spec");
            assert_eq!(tenant.applied_revision, Some(tenant.revision()), "the tenant is ready at another revision");
        }
        self.reached.extend((tenant.awaiting.len() > 1).then_some("several await approval"));
    }
}
