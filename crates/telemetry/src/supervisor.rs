//! Keeps a process's loops running, and says which have died lately.

use std::collections::BTreeMap;
use std::panic::AssertUnwindSafe;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use futures::FutureExt;

const RESTART_AFTER: Duration = Duration::from_secs(1);
/// A loop that keeps dying stays in the health check, and one that died once soon leaves it.
const REPORTED_FOR: Duration = Duration::from_secs(10);

static DEATHS: Mutex<BTreeMap<&str, Instant>> = Mutex::new(BTreeMap::new());

/// Runs a loop until it returns, and starts it again whenever it panics.
pub async fn supervise<Loop: Future<Output = ()>>(name: &'static str, start: impl Fn() -> Loop) {
    while AssertUnwindSafe(start()).catch_unwind().await.is_err() {
        report_death(name);
        tokio::time::sleep(RESTART_AFTER).await;
    }
}

/// For a loop that has ended, and that its caller starts again.
pub fn report_death(name: &'static str) {
    tracing::error!(name, "a loop died, and is being restarted");
    DEATHS.lock().unwrap_or_else(PoisonError::into_inner).insert(name, Instant::now());
}

/// The loops that have died in the last ten seconds.
pub fn dead_loops() -> Vec<&'static str> {
    let deaths = DEATHS.lock().unwrap_or_else(PoisonError::into_inner);
    deaths.iter().filter(|(_, time)| time.elapsed() < REPORTED_FOR).map(|(name, _)| *name).collect()
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicU32, Ordering};

    use super::{dead_loops, supervise};

    #[tokio::test]
    async fn a_loop_that_panics_is_restarted_and_reported() {
        let starts = AtomicU32::new(0);
        supervise("steady", async || {}).await;
        supervise("fragile", async || assert!(starts.fetch_add(1, Ordering::Relaxed) > 0, "the first start dies"))
            .await;
        assert_eq!((starts.into_inner(), dead_loops()), (2, vec!["fragile"]));
    }
}
