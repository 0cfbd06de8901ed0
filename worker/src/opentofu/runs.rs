//! An operation's runs of `tofu`: their turn, their record, their events, and how often one is tried.

use app::Run;
use domain::{Failure, FailureCode, RunEnding};
use opentofu::{OpenTofu, Proposal, Root, StateName, Workspace};
use serde_json::json;
use store::in_time;
use tokio::sync::{OnceCell, SemaphorePermit, mpsc};

use super::program::Tofu;
use crate::reconcile::PATIENCE;
use crate::reconcile::{Calls, ReconcileError};

/// `tofu` doesn't say whether an error will pass, so each gets this many tries.
const TRIES: i64 = 3;

pub fn failed(detail: impl Into<String>) -> ReconcileError {
    ReconcileError::Failed(Failure::new(FailureCode::OpentofuFailed, detail))
}

pub struct TofuRuns<'a> {
    pub calls: &'a Calls<'a>,
    /// A scheduled check has none, and leaves no record.
    run: Option<&'a Run>,
    turn: OnceCell<Option<SemaphorePermit<'a>>>,
}

impl<'a> TofuRuns<'a> {
    pub fn new(calls: &'a Calls<'a>, run: Option<&'a Run>) -> Self {
        Self { calls, run, turn: OnceCell::new() }
    }

    /// Whether it may change anything.
    pub fn may_apply(&self) -> bool {
        self.run.is_some_and(|run| run.record.operation.state.is_under_way())
    }

    pub fn tofu(&self) -> Result<&'a Tofu, ReconcileError> {
        self.calls.worker.tofu.as_ref().ok_or_else(|| failed("This worker's configuration has no `opentofu`."))
    }

    /// An operation that finds no turn soon gives up its lease, so that it holds up no removal of a member.
    pub async fn open(&self, root: impl FnOnce(&OpenTofu) -> Root) -> Result<Workspace<'a>, ReconcileError> {
        let program = &self.tofu()?.program;
        let turn = self.turn.get_or_init(|| program.turn());
        if self.may_apply() {
            let waiting = |_| ReconcileError::Waiting("a turn among the runs of OpenTofu".into());
            tokio::time::timeout(PATIENCE, turn).await.map_err(waiting)?;
        } else {
            turn.await;
        }
        let opened = program.open(root, self.calls.lease.interrupt.clone());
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

    /// Applies the workspace's saved plan. With `outputs`, returns those.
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
            while let Some(run) = self.run
                && progress.recv_many(&mut news, 100).await > 0
            {
                let data: Vec<_> =
                    news.drain(..).map(|resource| json!({"subject": subject, "resource": resource})).collect();
                if let Err(error) = in_time(self.calls.worker.app.report_progress(run, data)).await {
                    tracing::warn!(%error, "some of a run's events are lost");
                }
            }
        };
        let (result, ()) = tokio::join!(applying, reporting);
        self.end(run, subject, workspace, result).await
    }

    async fn begin(&self, subject: &str, applies: bool) -> Result<Option<i64>, ReconcileError> {
        let Some(Run { record, tenant }) = self.run else { return Ok(None) };
        Ok(Some(in_time(self.calls.worker.store.begin_tofu_run(tenant.id(), record.id(), subject, applies)).await?))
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
            Some(id) => in_time(self.calls.worker.store.end_tofu_run(id, ending, &workspace.take_log())).await?,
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
