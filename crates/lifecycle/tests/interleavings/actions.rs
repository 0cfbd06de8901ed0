//! The steps that an interleaving is made of.

use std::time::Duration;

use domain::{Approval, Code, Failure, FailureCode, MemberRole, State};
use rand::Rng;
use rand::seq::{IndexedRandom, IteratorRandom};
use tenantry_lifecycle::Command;
use uuid::Uuid;

use crate::oracle::{Wish, caller};
use crate::requests::Request;
use crate::shape::{Atom, NAMESPACES, Namespace, SIZES, USERS};
use crate::worker::Fate;
use crate::world::{APPROVAL_LIFETIME, Policy, World};

/// Users are given by their index. Without one, it is a `platform-admin` who acts.
#[derive(Clone, Debug)]
pub enum Action {
    Submit { user: Option<usize>, request: Request, review: bool },
    Approve(Uuid),
    Reject(Uuid),
    Cancel(Uuid, Option<usize>),
    CompletePlan { operation: Uuid, fails: bool },
    Expire,
    Start,
    Work(Fate),
    RunThrough,
    KillWorker,
    RecoverWrites,
    HotFix { namespace: usize, size: u8 },
    FinishTerminating,
    ToggleCluster,
    SetPolicy(Policy),
}

fn some_atom(random: &mut impl Rng) -> Atom {
    let (namespace, size) = (random.random_range(0..NAMESPACES.len()), random.random_range(0..SIZES));
    let user = random.random_range(0..USERS.len());
    let role = *[Some(MemberRole::Admin), Some(MemberRole::Viewer), None].choose(random).unwrap();
    match random.random_range(0..12) {
        0 => Atom::Protection(random.random()),
        1..4 => Atom::Member { list: None, user, role },
        4 => Atom::Member { list: Some(namespace), user, role },
        5..9 => Atom::Size { namespace, size },
        9 => Atom::Namespace { namespace, content: None },
        _ => {
            let members = std::array::from_fn(|index| role.filter(|_| index == user));
            Atom::Namespace { namespace: NAMESPACES.len() - 1, content: Some(Namespace { size, members }) }
        }
    }
}

fn some_request(random: &mut impl Rng) -> Request {
    match random.random_range(0..32) {
        0..13 => Request::Edit(some_atom(random)),
        13..16 => Request::Replace(vec![some_atom(random), some_atom(random)]),
        16..21 => Request::Revoke(random.random_range(0..USERS.len())),
        21..25 => Request::Retry,
        25 => Request::RollBack(random.random_range(0..100)),
        26 => Request::RollOut,
        27 => Request::Accept,
        28 | 29 => Request::Repair { is_automatic: random.random() },
        30 => Request::Delete,
        _ => Request::Release,
    }
}

impl World {
    pub fn with_a_delivered_tenant() -> Self {
        let mut world = Self::default();
        world.submit(Some(0), &Request::Replace(Vec::new()), false);
        world.run_through();
        world
    }

    pub fn random_action(&self, random: &mut impl Rng) -> Action {
        std::iter::repeat_with(|| self.some_action(random)).flatten().next().unwrap()
    }

    /// There is none where the choice has nothing to act on.
    fn some_action(&self, random: &mut impl Rng) -> Option<Action> {
        let user = random.random_ratio(1, 2).then(|| random.random_range(0..USERS.len()));
        let choice = random.random_range(0..100);
        if choice < 34 {
            return Some(Action::Submit { user, request: some_request(random), review: random.random_ratio(1, 6) });
        }
        let tenant = self.tenant.as_ref()?;
        let waiting = tenant.awaiting.choose(random).map(|record| record.id());
        let is_idle = self.run.is_none() && !tenant.queue.is_empty();
        Some(match choice {
            34..52 => Action::Approve(waiting?),
            52..55 => Action::Reject(waiting?),
            55..64 => Action::Cancel(tenant.open_operations().choose(random)?.id(), user),
            64 => Action::CompletePlan { operation: waiting?, fails: random.random() },
            65 => waiting.map(|_| Action::Expire)?,
            66..86 if is_idle => {
                if choice < 78 {
                    Action::Start
                } else {
                    Action::RunThrough
                }
            }
            66..88 => self.run.as_ref().map(|_| match choice {
                66..76 => Action::Work(Fate::Lands),
                76..80 => Action::Work(Fate::IsRefused),
                80..84 => Action::Work(Fate::IsInDoubt { lands: random.random() }),
                84..86 => Action::RunThrough,
                _ => Action::KillWorker,
            })?,
            88..91 => self.recovery_is_due.then_some(Action::RecoverWrites)?,
            91..95 => Action::HotFix { namespace: random.random_range(0..2), size: random.random_range(0..SIZES) },
            95..97 => tenant.has_interrupted_writes().then_some(Action::FinishTerminating)?,
            97 => Action::ToggleCluster,
            _ => Action::SetPolicy(*[Policy::Allow, Policy::Hold, Policy::Deny].choose(random)?),
        })
    }

    pub fn take(&mut self, action: Action) {
        match action {
            Action::Submit { user, request, review } => self.submit(user, &request, review),
            Action::Approve(operation) => self.approve(operation),
            Action::Reject(operation) => {
                self.transact(Command::Reject { operation, approver: String::new(), comment: None }, None).unwrap();
            }
            Action::Cancel(operation, user) => {
                let is_named = user.is_some_and(|user| self.oracle.open[&operation].wish == Wish::Revoke(user));
                let result = self.transact(Command::Cancel { operation, caller: caller(user), comment: None }, None);
                assert!(!is_named || result.is_err(), "someone cancels their own revocation");
            }
            Action::CompletePlan { operation, fails } => {
                let plan = Box::new(self.tenant.as_ref().unwrap().operation(operation).unwrap().operation.plan.clone());
                let digest = plan.digest.clone();
                let result = if fails { Err(Failure::new(FailureCode::OpentofuFailed, "")) } else { Ok(plan) };
                self.transact(Command::CompletePlan { operation, digest, result }, None).unwrap();
            }
            Action::Expire => {
                self.now += APPROVAL_LIFETIME;
                self.transact(Command::Expire, None).unwrap();
            }
            Action::Start => {
                self.now += Duration::from_secs(1);
                self.start();
            }
            Action::Work(fate) => self.work(fate),
            Action::RunThrough => self.run_through(),
            Action::KillWorker => self.kill_worker(),
            Action::RecoverWrites => self.recover_writes(),
            Action::HotFix { namespace, size } => {
                if let Some(live) = &mut self.cluster.namespaces[namespace] {
                    live.hot_fix = Some(size).filter(|size| *size != live.size);
                }
            }
            Action::FinishTerminating => self.finish_terminating(),
            Action::ToggleCluster => self.cluster.is_gone = !self.cluster.is_gone,
            Action::SetPolicy(policy) => self.policy = policy,
        }
    }

    fn approve(&mut self, operation: Uuid) {
        let plan = self.tenant.as_ref().unwrap().operation(operation).unwrap().operation.plan.clone();
        let approval = Approval { digest: plan.digest.clone(), comment: None };
        let result = self.transact(Command::Approve { operation, approver: "approver".into(), approval }, None);
        let is_queued = |record: &tenantry_lifecycle::OperationRecord| record.operation.state == State::Queued;
        if result.is_ok() && self.tenant.as_ref().and_then(|tenant| tenant.operation(operation)).is_some_and(is_queued)
        {
            self.oracle.open.get_mut(&operation).unwrap().approved = Some(plan);
            self.oracle.reached.insert("approved");
        }
        assert!(
            result
                .err()
                .is_none_or(|refusal| matches!(refusal.code, Code::Conflict | Code::PolicyDenied | Code::Invalid))
        );
    }
}
