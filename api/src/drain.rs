//! Stopping without cutting an answer off.

use std::time::Duration;

use tokio::sync::watch;

/// How long requests that wait or stream go on once the server is told to stop.
const GRACE: Duration = Duration::from_secs(5);
/// When whatever is still open is cut off.
pub const LIMIT: Duration = Duration::from_secs(20);

/// Tells requests that wait or stream to answer with what they have.
#[derive(Clone, Default)]
pub struct Drain(watch::Sender<bool>);

impl Drain {
    /// Resolves with `stop`, and starts the grace period.
    pub async fn after(self, stop: impl Future<Output = ()>) {
        stop.await;
        tracing::info!("draining");
        tokio::spawn(async move {
            tokio::time::sleep(GRACE).await;
            self.0.send_replace(true);
        });
    }

    pub fn is_due(&self) -> bool {
        *self.0.borrow()
    }

    pub async fn due(self) {
        // It can't fail while `self` is a sender.
        let _ = self.0.subscribe().wait_for(|is_due| *is_due).await;
    }
}
