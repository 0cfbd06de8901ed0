use std::ops::Deref;
use std::time::Duration;

use store::tasks::Lease;
use store::{Store, in_time};
use tokio::sync::Mutex;
use tokio::time::{Instant, sleep};
use tokio_util::sync::CancellationToken;

/// A lease that this worker holds, and keeps renewing.
pub struct HeldLease {
    store: Store,
    lease: Lease,
    /// A time at or before its last renewal.
    renewed: Mutex<Instant>,
    /// It is cancelled when the lease is lost, and interrupts the task's runs of `tofu`.
    pub interrupt: CancellationToken,
}

impl HeldLease {
    /// A lease is renewed once it is this old.
    pub const FRESH: Duration = Duration::from_secs(2);

    pub fn new(store: Store, lease: Lease, asked_at: Instant, interrupt: CancellationToken) -> Self {
        Self { store, lease, renewed: Mutex::new(asked_at), interrupt }
    }

    /// When this succeeds, the lease lasts for at least its duration less [`Self::FRESH`].
    pub async fn ensure_fresh(&self) -> store::Result<()> {
        let mut renewed = self.renewed.lock().await;
        while renewed.elapsed() > Self::FRESH {
            let asked_at = Instant::now();
            in_time(self.store.renew(&self.lease)).await?;
            *renewed = asked_at;
        }
        Ok(())
    }

    /// Renews the lease until it is lost.
    pub async fn keep_alive(&self) {
        loop {
            sleep(Self::FRESH / 2).await;
            match self.ensure_fresh().await {
                Ok(()) => {}
                Err(store::Error::LeaseLost) => return self.interrupt.cancel(),
                Err(error) => tracing::warn!(%error, "a lease can't be renewed"),
            }
        }
    }
}

impl Deref for HeldLease {
    type Target = Lease;

    fn deref(&self) -> &Lease {
        &self.lease
    }
}
