//! A model of a worker, whose run can be stopped, failed or killed at any write.

use std::time::Duration;

use domain::{Failure, FailureCode, Stage, WriteIntent, written};
use tenantry_lifecycle::{Command, Intent, Outcome, RunReport};

use crate::cluster::{self, Cluster, KEYS, Write};
use crate::shape::Shape;
use crate::world::World;

/// What becomes of a write.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fate {
    Lands,
    IsRefused,
    /// No answer comes, and the operation has to wait.
    IsInDoubt {
        lands: bool,
    },
}

impl World {
    /// Takes the tenant's task, if it is due and no run holds it.
    pub fn start(&mut self) {
        if self.run.is_some() || self.tenant.is_none() || self.run_at.take_if(|time| *time <= self.now).is_none() {
            return;
        }
        self.transact(Command::Start, None).unwrap();
        let Some(tenant) = &self.tenant else { return };
        let record = tenant.active.and_then(|id| tenant.operation(id));
        self.run = record.map(|record| (record.clone(), tenant.version_to_run(record).cloned()));
    }

    /// Its lease runs out, which makes the task due again.
    pub fn kill_worker(&mut self) {
        if let Some(tenant) = self.tenant.as_mut().filter(|_| self.run.take().is_some()) {
            (tenant.active, self.run_at) = (None, Some(self.now));
        }
    }

    /// Plans against the cluster, and makes the next write or ends the run.
    pub fn work(&mut self, fate: Fate) {
        let Some((record, version)) = self.run.take() else { return };
        let (id, tenant) = (record.id(), self.tenant.as_mut().unwrap());
        if record.intent == Intent::Release {
            self.cluster = Cluster::default();
            return self.finish(version, Outcome::Succeeded);
        }
        if self.cluster.is_gone {
            return self.park();
        }
        let before = tenant.inventory.clone();
        self.cluster.recover(&mut tenant.inventory);
        if record.operation.stage.is_some() && written(&before).ne(written(&tenant.inventory)) {
            self.note_landed(id);
        }
        let shape = version.as_ref().map(|version| Shape::of(&version.target.spec));
        let Some(writes) = Self::writes(&self.cluster, &record, shape) else { return self.park() };
        // As in the real worker, who is bound follows from the target.
        let is_new = |write: &&Write| !matches!(write, Write::Bind(..)) && !write.is_shown_in(&record.operation.plan);
        if writes.iter().filter(is_new).any(|write| record.operation.approved_by.is_some() || write.reason().is_some())
        {
            let mut plan = cluster::plan(shape, &writes);
            plan.add_reasons(record.operation.plan.reasons());
            return self.finish(version, Outcome::NeedsApproval(Box::new(plan)));
        }
        let is_under_way = |write: &&Write| matches!(write, Write::Delete(index) if self.cluster.namespaces[*index].is_some_and(|it| it.is_terminating));
        match writes.iter().find(|write| !is_under_way(write)).copied() {
            _ if fate == Fate::IsRefused => {
                self.finish(version, Outcome::Failed(Failure::new(FailureCode::RefusedByCluster, "")));
            }
            Some(write) => {
                self.run = Some((record, version));
                self.write(write, fate);
            }
            None if writes.is_empty() => self.finish(version, Outcome::Succeeded),
            None => self.park(),
        }
    }

    fn write(&mut self, write: Write, fate: Fate) {
        let (id, tenant) = (self.run.as_ref().unwrap().0.id(), self.tenant.as_mut().unwrap());
        self.oracle.check_write(id, write);
        let operation = &mut tenant.operation_mut(id).unwrap().operation;
        (operation.stage, operation.waiting_for) = (Some(Stage::Place), None);
        match (write, fate) {
            (Write::Create(index, size) | Write::Resize { namespace: index, to: size, .. }, _) => {
                let entry = tenant.inventory.entry(KEYS[index].clone()).or_default();
                if let Fate::IsInDoubt { lands } = fate {
                    entry.intent = Some(WriteIntent::Update(size.into()));
                    if lands {
                        self.cluster.apply(write);
                    }
                    self.run = None;
                    return self.park();
                }
                entry.body = Some(size.into());
            }
            (Write::Delete(index), _) => {
                tenant.inventory.get_mut(&KEYS[index]).unwrap().intent = Some(WriteIntent::Delete)
            }
            (Write::Bind(..) | Write::Unbind(..), _) => {}
        }
        self.cluster.apply(write);
        self.note_landed(id);
        if fate != Fate::Lands {
            self.run = None;
            self.park();
        }
    }

    fn note_landed(&mut self, id: uuid::Uuid) {
        self.tenant.as_mut().unwrap().operation_mut(id).unwrap().has_written = true;
        self.oracle.open.get_mut(&id).unwrap().has_written = true;
    }

    fn park(&mut self) {
        self.transact(Command::Park { waiting_for: String::new(), pause: Duration::from_secs(1) }, None).unwrap();
    }

    fn finish(&mut self, ran: Option<tenantry_lifecycle::Version>, outcome: Outcome) {
        self.transact(Command::Finish { ran, outcome, report: RunReport::default() }, None).unwrap();
    }

    pub fn recover_writes(&mut self) {
        let Some(tenant) = self.tenant.as_ref().filter(|_| self.recovery_is_due && !self.cluster.is_gone) else {
            return;
        };
        if tenant.queue.iter().any(|record| record.operation.state == domain::State::Running) {
            return self.recovery_is_due = false;
        }
        let mut inventory = tenant.inventory.clone();
        self.cluster.recover(&mut inventory);
        if inventory != tenant.inventory {
            self.recovery_is_due = false;
            self.oracle.reached.insert("writes recovered");
            self.transact(Command::RecoverWrites { inventory }, None).unwrap();
        }
    }

    /// Runs the operation whose turn it is as far as it goes.
    pub fn run_through(&mut self) {
        self.now += Duration::from_secs(1);
        self.start();
        while self.run.is_some() {
            self.work(Fate::Lands);
        }
    }

    pub fn finish_terminating(&mut self) {
        self.cluster.namespaces = self.cluster.namespaces.map(|live| live.filter(|live| !live.is_terminating));
    }

    /// Everything that was queued must end, and what went must be recorded. Where the cluster is gone, a release must.
    pub fn drain(&mut self) {
        let is_released = self.tenant.iter().flat_map(|tenant| &tenant.queue).any(|it| it.intent == Intent::Release);
        self.cluster.is_gone &= is_released;
        for _ in 0..30 {
            self.finish_terminating();
            self.recover_writes();
            if self.tenant.as_ref().is_none_or(|tenant| tenant.queue.is_empty() && !tenant.has_interrupted_writes()) {
                return;
            }
            self.run_through();
            self.cluster.is_gone &= self.tenant.iter().flat_map(|it| &it.queue).any(|it| it.intent == Intent::Release);
        }
        panic!("the queue stands still, or a write stays in doubt");
    }
}
