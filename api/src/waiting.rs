//! `?wait=`: one connection listens for all who wait.

use std::collections::BTreeSet;
use std::time::Duration;

use app::App;
use domain::{Caller, Code, Operation};
use futures::TryStreamExt;
use tokio::sync::broadcast::{self, Receiver, Sender};
use tokio::time::{Instant, sleep, timeout_at};
use uuid::Uuid;

use crate::drain::Drain;
use crate::problem::{Answer, refusal};

const LONGEST: u64 = 60;
/// An announcement can be lost, so the operations are read again this often anyway.
const RECHECK: Duration = Duration::from_secs(4);

pub struct Waiting {
    app: App,
    announcements: Sender<Uuid>,
    drain: Drain,
}

impl Waiting {
    pub fn new(app: App, drain: Drain) -> Self {
        let announcements = broadcast::channel(1024).0;
        let (source, waiters) = (app.clone(), announcements.clone());
        tokio::spawn(async move { telemetry::supervise("announcements", || relay(&source, &waiters)).await });
        Self { app, announcements, drain }
    }

    /// Begin before the operation is made or read, so that no announcement falls in between.
    pub fn begin(&self, seconds: Option<u64>) -> Answer<Wait<'_>> {
        let seconds = Some(seconds.unwrap_or(0)).filter(|seconds| *seconds <= LONGEST);
        let seconds =
            seconds.ok_or_else(|| refusal(Code::Malformed, format!("`wait` is in seconds, and at most {LONGEST}.")))?;
        let deadline = Instant::now() + Duration::from_secs(seconds);
        Ok(Wait { waiting: self, announcements: self.announcements.subscribe(), deadline })
    }
}

async fn relay(app: &App, waiters: &Sender<Uuid>) {
    loop {
        let listening = async {
            let mut ids = Box::pin(app.announcements().await?);
            while let Some(id) = ids.try_next().await? {
                // An error only says that nobody waits.
                waiters.send(id).unwrap_or_default();
            }
            Ok::<_, app::Error>(())
        };
        if let Err(error) = listening.await {
            tracing::warn!(%error, "listening for operations failed, and starts anew");
        }
        sleep(Duration::from_secs(1)).await;
    }
}

pub struct Wait<'a> {
    waiting: &'a Waiting,
    announcements: Receiver<Uuid>,
    deadline: Instant,
}

impl Wait<'_> {
    /// The operation as the caller may see it, once it has ended or needs an approval, the time is up, or the server stops.
    pub async fn on(self, caller: &Caller, operation: Operation) -> Operation {
        let mut operations = [operation.shown_to(caller)];
        self.on_all(caller, &mut operations).await;
        let [operation] = operations;
        operation
    }

    /// Brings each of these up to date until none is left with the workers.
    pub async fn on_all(mut self, caller: &Caller, operations: &mut [Operation]) {
        let Waiting { app, drain, .. } = self.waiting;
        while Instant::now() < self.deadline && !drain.is_due() {
            let open: BTreeSet<_> = operations.iter().filter(|it| it.is_with_workers()).map(|it| it.id).collect();
            if open.is_empty() {
                return;
            }
            let announced = async { while self.announcements.recv().await.is_ok_and(|id| !open.contains(&id)) {} };
            tokio::select! {
                _ = timeout_at(self.deadline.min(Instant::now() + RECHECK), announced) => {}
                () = drain.clone().due() => {}
            }
            // The read that follows covers all that has been announced so far.
            self.announcements = self.announcements.resubscribe();
            // The request has been accepted, so a failure to read again mustn't turn the answer into an error.
            let found = app.operations_by_id(caller, &Vec::from_iter(open)).await.unwrap_or_else(|error| {
                tracing::warn!(%error, "an operation that is waited for can't be read");
                Vec::new()
            });
            for newer in found {
                if let Some(operation) = operations.iter_mut().find(|operation| operation.id == newer.id) {
                    *operation = newer;
                }
            }
        }
    }
}
