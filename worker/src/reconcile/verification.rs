//! Gets back what a run has written, and judges it.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use domain::{Check, Kind, Metadata, ObjectKey};
use planner::ObservedState;
use planner::verify::{self, Verdict};
use serde_json::Value;
use tokio::sync::watch::Receiver;
use tokio::time::{Instant, sleep, timeout_at};

use super::calls::Calls;
use super::error::ReconcileError;
use super::watch_cache::Awaited;

/// How long a run waits in place for a controller, before it gives its worker back.
pub const PATIENCE: Duration = Duration::from_secs(3);
/// How long it waits for the watches, before it asks.
const WATCHING: Duration = Duration::from_secs(1);

/// How long to wait before looking again. A busy cluster has taken long already, and gets asked less often.
pub fn pause(started: Instant) -> Duration {
    started.elapsed().clamp(Duration::from_millis(2), Duration::from_millis(250))
}

/// Of these kinds, the API server's answer to the run's own write or read will do.
pub fn is_judged_by_answer(key: &ObjectKey) -> bool {
    matches!(key.kind, Kind::Namespace | Kind::StorageClass)
}

/// Ends when the watch has shown the run's write or a later one, and the cluster has done its part.
async fn sight(observed: &mut ObservedState, key: &ObjectKey, mut watch: Receiver<Value>) -> Option<()> {
    let version = |object: &Value| object.version()?.parse::<u128>().ok();
    let written = observed.live.get(key).map_or(Some(0), version)?;
    loop {
        watch.changed().await.ok()?;
        let shown = watch.borrow_and_update().clone();
        if version(&shown) >= Some(written) {
            observed.live.insert(key.clone(), shown);
            if !matches!(verify::verdict(observed, key), Verdict::Pending(_)) {
                return Some(());
            }
        }
    }
}

impl Calls<'_> {
    /// What the watches don't show in time is read, and read again while the cluster has yet to do its part.
    pub async fn verify(
        &self,
        observed: &mut ObservedState,
        keys: &BTreeSet<ObjectKey>,
        awaited: &mut Awaited,
    ) -> Result<Vec<Check>, ReconcileError> {
        let (started, mut open) = (Instant::now(), BTreeSet::new());
        for key in keys {
            let is_known = match awaited.remove(key) {
                Some(watch) => timeout_at(started + WATCHING, sight(observed, key, watch))
                    .await
                    .inspect_err(|_| self.worker.watch_cache.distrust(&key.cluster, key.kind))
                    .is_ok_and(|sighted| sighted.is_some()),
                None => is_judged_by_answer(key) && observed.live.contains_key(key),
            };
            open.extend((!is_known).then(|| key.clone()));
        }
        loop {
            self.read(&mut observed.live, &open).await?;
            let mut pending = BTreeMap::new();
            for key in keys {
                match verify::verdict(observed, key) {
                    Verdict::Passed => {}
                    Verdict::Pending(what) => drop(pending.insert(key.clone(), what)),
                    Verdict::Failed(_) => return Ok(verify::checks(observed, keys)),
                }
            }
            match pending.values().next() {
                None => return Ok(verify::checks(observed, keys)),
                Some(what) if started.elapsed() > PATIENCE => return Err(ReconcileError::Waiting(what.clone())),
                Some(_) => sleep(pause(started)).await,
            }
            open = pending.into_keys().collect();
        }
    }
}
