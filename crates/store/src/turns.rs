//! Callers take turns at the pool of connections.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError, Weak};

use crate::{Result, Store, Tx, in_time};

type Line = tokio::sync::Mutex<()>;

/// A line for each caller who is waiting.
#[derive(Default)]
pub(crate) struct Lines(Mutex<HashMap<String, Weak<Line>>>);

impl Lines {
    fn of(&self, caller: &str) -> Arc<Line> {
        let mut lines = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        lines.retain(|_, line| line.strong_count() > 0);
        let line = lines.get(caller).and_then(Weak::upgrade).unwrap_or_default();
        lines.insert(caller.into(), Arc::downgrade(&line));
        line
    }
}

impl Store {
    /// The pool serves in order of arrival, and only the head of each caller's line waits there.
    pub async fn begin_for(&self, caller: &str) -> Result<Tx> {
        let line = self.lines.of(caller);
        in_time(async {
            let _head = line.lock().await;
            self.begin().await
        })
        .await
    }
}
