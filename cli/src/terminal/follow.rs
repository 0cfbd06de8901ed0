//! Sends a change, shows its plan, and follows it to its end.

use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use console::style;
use domain::*;
use indicatif::ProgressBar;
use reqwest::{Method, RequestBuilder};

use super::client::send;
use super::{Ending, Terminal, confirm, is_attended, plan, views};

#[derive(Clone, clap::Args)]
pub struct SubmitOptions {
    /// Show the plan and change nothing; exits with 2 if there are changes
    #[arg(long, global = true)]
    pub dry_run: bool,
    /// Don't ask before something destructive
    #[arg(short, long, global = true)]
    pub yes: bool,
    /// Await an approval even though no rule asks for one
    #[arg(long, global = true)]
    pub review: bool,
    /// Grant it although it doesn't fit (platform-admin only)
    #[arg(long, value_name = "REASON", global = true)]
    pub overbook: Option<String>,
    /// Stop following an operation after this many seconds; it goes on by itself
    #[arg(long, value_name = "SECONDS", default_value_t = PATIENCE, global = true)]
    pub timeout: u64,
}

pub const PATIENCE: u64 = 600;

impl SubmitOptions {
    const PLAIN: Self = Self { dry_run: false, yes: true, review: false, overbook: None, timeout: PATIENCE };

    pub fn on(&self, request: RequestBuilder, dry_run: bool) -> RequestBuilder {
        request.query(&[("dryRun", dry_run), ("review", self.review)]).query(&[("overbook", &self.overbook)])
    }
}

impl Terminal {
    /// Answers with the operation as it was last seen. If `asks`, a destructive plan is confirmed before it is sent.
    pub async fn submit(&self, request: RequestBuilder, terms: &SubmitOptions, asks: bool) -> Result<Operation> {
        let mut shown = None;
        if terms.dry_run || (asks && !terms.yes) {
            let rehearsal = request.try_clone().context("the request can't be repeated")?;
            let planned: Operation = send(terms.on(rehearsal, true)).await?;
            let view = shown.insert(plan::view(&planned));
            self.tell(view);
            if terms.dry_run {
                return Ok(planned);
            }
            if plan::is_destructive(&planned) {
                confirm("Go ahead?")?;
            }
        }
        let operation: Operation = send(terms.on(request, false)).await?;
        if let Some(view) = Some(plan::view(&operation)).filter(|view| Some(view) != shown.as_ref()) {
            self.tell(view);
        }
        self.follow(operation, terms.timeout).await
    }

    /// One change from end to end, for a command that makes no other.
    pub async fn change(&self, request: RequestBuilder, terms: &SubmitOptions) -> Result<Ending> {
        self.emit_operations(vec![self.submit(request, terms, true).await?], true)
    }

    /// Prints a command's operations if `-o` asks for it: as a list, unless the command was about a single one.
    pub fn emit_operations(&self, operations: Vec<Operation>, single: bool) -> Result<Ending> {
        let worst = operations.iter().map(ending).max().unwrap_or_default();
        match operations.first().filter(|_| single) {
            Some(only) => self.emit(only)?,
            None => self.emit(&Page::from(operations))?,
        }
        Ok(worst)
    }

    /// Onboards one tenant, and tells how that went.
    pub async fn onboard(&self, name: &str, document: &serde_json::Value) {
        let request = self.client.request(Method::PUT, &["tenants", name]).json(document);
        if let Err(error) = self.submit(request, &SubmitOptions::PLAIN, false).await {
            self.tell(style(error).red());
        }
    }

    pub async fn follow(&self, mut operation: Operation, timeout: u64) -> Result<Operation> {
        let (shown, spinner) = (Shown::of(&operation), ProgressBar::new_spinner());
        if is_attended() {
            spinner.enable_steady_tick(Duration::from_millis(100));
        }
        let report = |operation: &Operation| {
            let progress = progress(operation);
            if spinner.is_hidden() && progress != spinner.message() {
                self.tell(&progress);
            }
            spinner.set_message(progress);
        };
        self.await_end(&mut operation, timeout, report).await?;
        spinner.finish_and_clear();
        shown.news(&operation).inspect(|news| self.tell(news));
        self.tell([views::checks(&operation), conclusion(&operation)].join("\n").trim_start());
        if (operation.kind, operation.state) == (OperationKind::Create, State::Succeeded) {
            self.hand_over(&operation.tenant).await;
        }
        Ok(operation)
    }

    /// Reads the operation again until it ends, needs an approval or the time is up, and reports on it meanwhile.
    pub async fn await_end(
        &self,
        operation: &mut Operation,
        timeout: u64,
        mut report: impl FnMut(&Operation),
    ) -> Result<()> {
        let (started, id) = (Instant::now(), operation.id.to_string());
        while operation.is_with_workers() && started.elapsed().as_secs() < timeout {
            *operation = send(self.client.request(Method::GET, &["operations", &id]).query(&[("wait", 1)])).await?;
            if operation.is_with_workers() {
                report(operation);
            }
        }
        Ok(())
    }

    /// Tells a new tenant's team how to start. The onboarding has succeeded even if the tenant can't be read.
    pub async fn hand_over(&self, name: &TenantName) {
        match self.client.get(&["tenants", name]).await {
            Ok(tenant) => self
                .tell(views::section(&format!("Handover of {name}"), &views::handover(&tenant)).replacen('\n', "", 1)),
            Err(_) => self.tell(format_args!("For its handover, run: tenantry describe {name}")),
        }
    }
}

/// Which plan the reader has seen.
pub struct Shown {
    digest: String,
    complete: bool,
}

impl Shown {
    pub fn of(Operation { plan, .. }: &Operation) -> Self {
        Self { digest: plan.digest.clone(), complete: plan.complete }
    }

    /// The operation's plan, if that is another by now.
    pub fn news(&self, operation: &Operation) -> Option<String> {
        let cause = match operation.plan.complete && !self.complete {
            true => "OpenTofu has planned the add-ons",
            false if operation.plan.digest != self.digest => "The cluster has changed, and so has the plan",
            false => return None,
        };
        Some(format!("{cause}:\n{}", plan::view(operation)))
    }
}

/// A bar on standard error, if that is a terminal. It goes when it is dropped.
pub fn bar(length: usize) -> ProgressBar {
    ProgressBar::new(length as u64).with_finish(indicatif::ProgressFinish::AndClear)
}

pub fn progress(Operation { tenant, state, stage, waiting_for, .. }: &Operation) -> String {
    match (waiting_for, stage) {
        (None, _) if *state == State::AwaitingApproval => format!("{tenant}: OpenTofu is planning the add-ons"),
        (Some(what), _) => format!("{tenant}: waiting for {}", views::plain(what)),
        (None, Some(stage)) => format!("{tenant}: {state}, at the stage {stage}"),
        (None, None) => format!("{tenant}: {state}"),
    }
}

pub fn conclusion(operation: &Operation) -> String {
    let Operation { id, tenant, kind, state, .. } = operation;
    match (state, &operation.error) {
        (State::Succeeded, _) => style(match (kind, operation.revision) {
            (OperationKind::Delete, _) => format!("{tenant} is deleted."),
            (OperationKind::Release, _) => format!("{tenant} is released."),
            (_, Some(revision)) => format!("{tenant}: {kind} succeeded, at revision {revision}."),
            (_, None) => format!("{tenant}: {kind} succeeded."),
        })
        .green()
        .to_string(),
        (State::AwaitingApproval, _) => {
            format!("{tenant} awaits an approval. An approver can run: tenantry approve {id}")
        }
        (State::Queued | State::Running, _) => {
            format!("{}. It goes on; see: tenantry describe {id}", progress(operation))
        }
        (_, Some(error)) => {
            style(format!("{tenant}: {kind} {state}: {} (operation {id})", views::plain(&error.detail)))
                .red()
                .to_string()
        }
        (_, None) => format!("{tenant}: {kind} {state}."),
    }
}

pub fn ending(operation: &Operation) -> Ending {
    let plan = &operation.plan;
    match operation.state {
        State::Planned
            if plan.changes.is_empty() && plan.approval_reasons.is_empty() && operation.revision.is_some() =>
        {
            Ending::Done
        }
        State::Planned if plan.changes.is_empty() && operation.kind == OperationKind::Repair => Ending::Done,
        State::Planned => Ending::FoundChanges,
        State::Succeeded => Ending::Done,
        State::AwaitingApproval => Ending::AwaitsApproval,
        _ => Ending::Failed,
    }
}
