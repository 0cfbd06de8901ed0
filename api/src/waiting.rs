//! `?wait=`: one connection listens for all who wait.

use std::time::Duration;

use domain::{Caller, Code, Operation};
use futures::TryStreamExt;
use intake::Intake;
use tokio::sync::broadcast::{self, Receiver, Sender};
use tokio::time::{Instant, sleep, timeout_at};
use uuid::Uuid;

use crate::drain::Drain;
use crate::problem::{Answer, refusal};

const LONGEST: u64 = 60;
/// An announcement can be lost, so the operation is read again this often anyway.
const RECHECK: Duration = Duration::from_secs(4);

pub struct Waiting {
    intake: Intake,
    announcements: Sender<Uuid>,
    drain: Drain,
}

impl Waiting {
    pub fn new(intake: Intake, drain: Drain) -> Self {
        let (announcements, store) = (broadcast::channel(1024).0, intake.store.clone());
        let relay = announcements.clone();
        tokio::spawn(async move {
            loop {
                let listening = async {
                    let mut ids = Box::pin(store.announcements().await?);
                    while let Some(id) = ids.try_next().await? {
                        // An error only says that nobody waits.
                        let _ = relay.send(id);
                    }
                    Ok::<_, store::Error>(())
                };
                if let Err(error) = listening.await {
                    tracing::warn!(%error, "listening for operations failed, and starts anew");
                }
                sleep(Duration::from_secs(1)).await;
            }
        });
        Self { intake, announcements, drain }
    }

    /// Begin before the operation is made or read, so that no announcement falls in between.
    pub fn begin(&self, seconds: Option<u64>) -> Answer<Wait<'_>> {
        let seconds = Some(seconds.unwrap_or(0)).filter(|seconds| *seconds <= LONGEST);
        let seconds =
            seconds.ok_or_else(|| refusal(Code::Malformed, format!("`wait` is in seconds, and at most {LONGEST}.")))?;
        let deadline = Instant::now() + Duration::from_secs(seconds);
        Ok(Wait { intake: &self.intake, drain: &self.drain, announcements: self.announcements.subscribe(), deadline })
    }
}

pub struct Wait<'a> {
    intake: &'a Intake,
    drain: &'a Drain,
    announcements: Receiver<Uuid>,
    deadline: Instant,
}

impl Wait<'_> {
    /// The operation as the caller may see it, once it has ended or needs an approval, the time is up, or the server stops.
    pub async fn on(&mut self, caller: &Caller, mut operation: Operation) -> Operation {
        while operation.is_with_workers() && Instant::now() < self.deadline && !self.drain.is_due() {
            let announced = async { while self.announcements.recv().await.is_ok_and(|id| id != operation.id) {} };
            tokio::select! {
                _ = timeout_at(self.deadline.min(Instant::now() + RECHECK), announced) => {}
                () = self.drain.clone().due() => {}
            }
            // The request has been accepted, so a failure to look again mustn't turn the answer into an error.
            operation = self.intake.visible(caller, operation.id).await.unwrap_or(operation);
        }
        operation.shown_to(caller)
    }
}
