//! An operation's runs of `tofu`: their turn, their record, their events, and how often one is tried.

use domain::*;
use intake::Intake;
use opentofu::{OpenTofu, Proposal, Root, StateName, Workspace};
use serde_json::json;
use store::OperationRecord;
use store::addons::States;
use tokio::sync::{OnceCell, SemaphorePermit, mpsc};

use crate::calls::{Calls, ReconcileError};
use crate::verification::PATIENCE;

/// `tofu` doesn't say whether an error will pass, so each gets this many tries.
const TRIES: i64 = 3;

pub struct Tofu {
    pub program: OpenTofu,
    pub states: States,
}

impl Tofu {
    pub fn new(Intake { config, store, .. }: &Intake) -> Result<Option<Self>, store::Error> {
        let Some(settings) = &config.opentofu else { return Ok(None) };
        let states = States::new(store, settings.database.as_ref())?;
        Ok(Some(Self { program: OpenTofu::new(settings, &config.database), states }))
    }
}

pub fn failed(detail: impl Into<String>) -> ReconcileError {
    ReconcileError::Failed(Failure::new("opentofu-failed", detail))
}

pub struct Runs<'a> {
    pub calls: &'a Calls<'a>,
    /// A scheduled look has none, and leaves no record.
    record: Option<&'a OperationRecord>,
    turn: OnceCell<Option<SemaphorePermit<'a>>>,
}

impl<'a> Runs<'a> {
    pub fn new(calls: &'a Calls<'a>, record: Option<&'a OperationRecord>) -> Self {
        Self { calls, record, turn: OnceCell::new() }
    }

    /// Whether it may change anything.
    pub fn is_cleared(&self) -> bool {
        self.record.is_some_and(|record| record.operation.state.is_under_way())
    }

    pub fn tofu(&self) -> Result<&'a Tofu, ReconcileError> {
        self.calls.worker.tofu.as_ref().ok_or_else(|| failed("This worker's configuration has no `opentofu`."))
    }

    /// An operation that finds no turn soon gives up its lease, so that it holds up no removal of a member.
    pub async fn open(&self, root: impl FnOnce(&OpenTofu) -> Root) -> Result<Workspace<'a>, ReconcileError> {
        let program = &self.tofu()?.program;
        let turn = self.turn.get_or_init(|| program.turn());
        if self.is_cleared() {
            let waiting = |_| ReconcileError::Waiting("a turn among the runs of OpenTofu".into());
            tokio::time::timeout(PATIENCE, turn).await.map_err(waiting)?;
        } else {
            turn.await;
        }
        let opened = program.open(root, self.calls.interrupt.clone());
        opened.await.map_err(|error| failed(format!("OpenTofu can't start: {error}")))
    }

    pub async fn create_state(&self, state: &StateName) -> Result<(), ReconcileError> {
        Ok(self.tofu()?.states.create(&state.0).await?)
    }

    pub async fn plan(
        &self,
        subject: &str,
        workspace: &mut Workspace<'_>,
        options: &[String],
    ) -> Result<Proposal, ReconcileError> {
        let run = self.begin(subject, false).await?;
        let result = workspace.plan(options).await;
        self.end(run, subject, workspace, result).await
    }

    /// Applies the workspace's saved plan. With `outputs`, answers with those.
    pub async fn apply(
        &self,
        subject: &str,
        workspace: &mut Workspace<'_>,
        outputs: bool,
    ) -> Result<serde_json::Map<String, serde_json::Value>, ReconcileError> {
        let (run, (sender, mut progress)) = (self.begin(subject, true).await?, mpsc::unbounded_channel());
        let applying = async {
            workspace.apply(sender).await?;
            if outputs { workspace.outputs().await } else { Ok(Default::default()) }
        };
        let reporting = async {
            let mut news = Vec::new();
            while let Some(record) = self.record
                && progress.recv_many(&mut news, 100).await > 0
            {
                let data: Vec<_> =
                    news.drain(..).map(|resource| json!({"subject": subject, "resource": resource})).collect();
                if let Err(error) = self.calls.worker.intake.report_progress(record, &data).await {
                    tracing::warn!(%error, "some of a run's events are lost");
                }
            }
        };
        let (result, ()) = tokio::join!(applying, reporting);
        self.end(run, subject, workspace, result).await
    }

    async fn begin(&self, subject: &str, applies: bool) -> Result<Option<i64>, ReconcileError> {
        let Some(record) = self.record else { return Ok(None) };
        Ok(Some(self.calls.worker.intake.store.begin_tofu_run(record, subject, applies).await?))
    }

    async fn end<T>(
        &self,
        run: Option<i64>,
        subject: &str,
        workspace: &mut Workspace<'_>,
        result: opentofu::Result<T>,
    ) -> Result<T, ReconcileError> {
        let ending = result.as_ref().map_or_else(opentofu::Error::ending, |_| RunEnding::Succeeded);
        let earlier = match run {
            Some(id) => self.calls.worker.intake.store.end_tofu_run(id, ending, &workspace.take_log()).await?,
            None => 0,
        };
        result.map_err(|error| match ending {
            RunEnding::Locked | RunEnding::Interrupted => {
                ReconcileError::Waiting(format!("OpenTofu for {subject}, since {error}"))
            }
            _ if earlier + 1 < TRIES => {
                ReconcileError::Retrying(format!("another try of OpenTofu for {subject}: {error}"))
            }
            _ => failed(format!("OpenTofu failed {TRIES} times for {subject}: {error}")),
        })
    }
}
