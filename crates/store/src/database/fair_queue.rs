use std::collections::HashMap;
use std::hash::Hash;
use std::sync::{Arc, Mutex, PoisonError, Weak};

type Line = tokio::sync::Mutex<()>;

/// Makes owners take turns at something that serves in order of arrival, such as a pool of connections. Each owner has a
/// line, and only its head waits for the thing itself. So one request waits behind one of each other owner's, however
/// many those have.
pub struct FairQueue<Owner>(Mutex<HashMap<Owner, Weak<Line>>>);

impl<Owner> Default for FairQueue<Owner> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<Owner: Eq + Hash> FairQueue<Owner> {
    pub async fn take_turn<T>(&self, owner: Owner, acquire: impl Future<Output = T>) -> T {
        let line = self.line_of(owner);
        let _head = line.lock().await;
        acquire.await
    }

    fn line_of(&self, owner: Owner) -> Arc<Line> {
        let mut lines = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        lines.retain(|_, line| line.strong_count() > 0);
        let line = lines.get(&owner).and_then(Weak::upgrade).unwrap_or_default();
        lines.insert(owner, Arc::downgrade(&line));
        line
    }
}
