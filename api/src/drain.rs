//! How long a request may stay open, also while the server stops.

use std::time::Duration;

use actix_web::body::MessageBody;
use actix_web::dev::{ServiceRequest, ServiceResponse};
use actix_web::middleware::Next;
use domain::Code;
use tokio::sync::watch;

use crate::problem::refusal;

/// Past the longest `wait`.
const DEADLINE: Duration = Duration::from_secs(100);
/// How long requests that wait or stream go on once the server is told to stop.
const GRACE: Duration = Duration::from_secs(5);
/// When whatever is still open is cut off.
pub const LIMIT: Duration = Duration::from_secs(20);

/// Answers a request whose body never comes, or whose database has vanished without closing the connection.
pub async fn deadline<B: MessageBody>(request: ServiceRequest, next: Next<B>) -> actix_web::Result<ServiceResponse<B>> {
    let late =
        "The request took too long, and may or may not have taken effect. Try again, with the same Idempotency-Key.";
    tokio::time::timeout(DEADLINE, next.call(request)).await.map_err(|_| refusal(Code::Unavailable, late))?
}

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
