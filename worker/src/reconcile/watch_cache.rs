//! Passes what the observer's watches show to the runs that have just written it, which then needn't ask for it.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::{Mutex, MutexGuard, PoisonError};

use cluster::Seen;
use domain::{ClusterName, Kind, ObjectKey};
use serde_json::Value;
use tokio::sync::watch::{Receiver, Sender};

/// For each object, the newest that its watch has shown. That is null once it is deleted.
pub type Awaited = BTreeMap<ObjectKey, Receiver<Value>>;

#[derive(Default)]
pub struct WatchCache(Mutex<State>);

#[derive(Default)]
struct State {
    /// The watches that this worker has, and that are keeping up.
    working: HashSet<(ClusterName, Kind)>,
    awaited: HashMap<ObjectKey, Sender<Value>>,
}

impl WatchCache {
    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn record(&self, cluster: &ClusterName, kind: Kind, seen: &Seen) {
        let (object, exists) = match seen {
            Seen::Item(_) => return,
            Seen::Listing => return self.distrust(cluster, kind),
            Seen::Listed { .. } | Seen::Alive { .. } => (None, false),
            Seen::Changed(object) => (Some(object), true),
            Seen::Deleted(object) => (Some(object), false),
        };
        let mut state = self.state();
        state.working.insert((cluster.clone(), kind));
        if let Some(run) = object.and_then(|object| state.awaited.get(&ObjectKey::of(cluster, kind, object))) {
            run.send_replace(object.filter(|_| exists).cloned().unwrap_or_default());
        }
    }

    /// Call it before writing these. It leaves out those that no working watch will show.
    pub fn expect(&self, keys: impl Iterator<Item = ObjectKey>) -> Awaited {
        let State { working, awaited } = &mut *self.state();
        awaited.retain(|_, run| !run.is_closed());
        let watched = keys.filter(|key| working.contains(&(key.cluster.clone(), key.kind)));
        watched.map(|key| (key.clone(), awaited.entry(key).insert_entry(Sender::default()).get().subscribe())).collect()
    }

    /// No run waits for this watch until it shows life again.
    pub fn distrust(&self, cluster: &ClusterName, kind: Kind) {
        self.state().working.remove(&(cluster.clone(), kind));
    }
}
