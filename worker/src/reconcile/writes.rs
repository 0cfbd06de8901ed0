//! A run's writes to the cluster. None is made before its intent is recorded.

use cluster::Error::Refused;
use domain::{Action, Kind, Metadata, ObjectKey, Stage, WriteIntent};
use futures::future::join_all;
use planner::{Planned, Step, Wave, Write, verify};
use serde_json::Value;
use store::in_time;

use super::error::ReconcileError;
use super::execution::Execution;
use super::verification::is_judged_by_answer;

/// A larger plan takes long enough for people to follow its stages.
const MOST_RECORDED_AHEAD: usize = 50;

/// The object that a watch will show after this write, if that is to be verified.
fn watched_key(Step { key, write, .. }: &Step) -> Option<ObjectKey> {
    match write {
        Write::Create(_) if key.kind == Kind::Namespace => verify::default_account(key),
        Write::Delete(_) | Write::Nothing => None,
        _ => (!is_judged_by_answer(key)).then(|| key.clone()),
    }
}

impl Execution<'_> {
    /// A new namespace takes three waves, and one record of their creations serves them all. The next record drops
    /// those that weren't tried.
    pub async fn record_intents(&mut self, planned: &Planned<'_>) -> Result<(), store::Error> {
        let created = planned.changes.iter().filter(|change| change.action == Action::Create).map(|change| &change.key);
        let created: Vec<_> = created.filter(|key| !key.kind.is_addon()).collect();
        if created.len() > MOST_RECORDED_AHEAD || created.iter().all(|key| key.kind != Kind::Namespace) {
            return Ok(());
        }
        let mut inventory = self.observed.inventory.clone();
        for key in created {
            inventory.entry(key.clone()).or_default().intent =
                planned.wanted.get(key).cloned().map(WriteIntent::Create);
        }
        self.stage = Some(Stage::Place);
        self.store(inventory).await
    }

    /// Records the wave's intents, then makes its writes in parallel. Their results are recorded with what comes next.
    pub async fn apply(&mut self, steps: Vec<Step>, wave: Wave) -> Result<(), ReconcileError> {
        for step in &steps {
            self.observed.record_intent(step);
        }
        let calls: Vec<_> = steps.iter().filter(|step| self.needs_call(step)).collect();
        if !calls.is_empty() {
            let is_first = self.stage.replace(wave.stage()).is_none();
            if is_first || !calls.iter().all(|step| self.is_recorded(&step.key)) {
                self.record(None).await?;
            }
        }
        self.awaited.extend(self.calls.worker.watch_cache.expect(calls.into_iter().filter_map(watched_key)));
        let results = join_all(steps.iter().map(|step| self.write(step))).await;
        let (mut error, mut deleted) = (None, Vec::new());
        for (step, result) in steps.into_iter().zip(results) {
            match result {
                Ok(stored) => {
                    self.has_written |= self.needs_call(&step);
                    if let (Write::Delete(uid), false) = (&step.write, step.key.kind == Kind::Namespace) {
                        deleted.push((step.key.clone(), uid.clone()));
                    }
                    self.observed.record_write(step, stored);
                }
                Err(refusal @ ReconcileError::Cluster(_, Refused(_))) => {
                    self.observed.clear_intent(&step.key);
                    error = error.or(Some(refusal));
                }
                // A write whose fate is unknown must be looked at again before the operation may fail.
                Err(other) => error = Some(other),
            }
        }
        self.unmirror(&deleted).await?;
        error.map_or(Ok(()), Err)
    }

    fn is_recorded(&self, key: &ObjectKey) -> bool {
        let [stored, now] = [&self.stored, &self.observed.inventory].map(|all| all.get(key)?.intent.as_ref());
        stored == now
    }

    fn needs_call(&self, Step { key, write, .. }: &Step) -> bool {
        match write {
            Write::Nothing => false,
            Write::Delete(_) => !self.observed.live.get(key).is_some_and(Metadata::is_terminating),
            _ => true,
        }
    }

    async fn write(&self, step: &Step) -> Result<Option<Value>, ReconcileError> {
        let Step { key, write, .. } = step;
        if let (Write::Delete(uid) | Write::Replace(uid, _), true) = (write, self.needs_call(step)) {
            self.calls.call(&key.cluster, |cluster| cluster.delete(key, uid)).await?;
        }
        match write {
            Write::Create(body) | Write::Replace(_, body) => {
                self.calls.call(&key.cluster, |cluster| cluster.create(key, body)).await.map(Some)
            }
            Write::Update(body) => self.calls.call(&key.cluster, |cluster| cluster.update(key, body)).await.map(Some),
            Write::Delete(_) | Write::Nothing => Ok(None),
        }
    }

    pub async fn unmirror(&self, deleted: &[(ObjectKey, String)]) -> Result<(), store::Error> {
        if deleted.is_empty() { Ok(()) } else { in_time(self.calls.worker.store.unmirror(deleted)).await }
    }
}
