//! Sends a change, shows its plan, and follows it to its end.

use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use console::style;
use domain::{Operation, OperationKind, Page, State, TenantName};
use indicatif::ProgressBar;
use reqwest::{Method, RequestBuilder};

use super::client::send;
use super::context::Terminal;
use super::exit::ExitStatus;
use super::prompt::{confirm, is_interactive};
use super::{plan, views};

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
    #[arg(long, value_name = "SECONDS", default_value_t = DEFAULT_TIMEOUT_SECONDS, global = true)]
    pub timeout: u64,
}

pub const DEFAULT_TIMEOUT_SECONDS: u64 = 600;

impl SubmitOptions {
    const NON_INTERACTIVE: Self =
        Self { dry_run: false, yes: true, review: false, overbook: None, timeout: DEFAULT_TIMEOUT_SECONDS };

    pub fn add_to(&self, request: RequestBuilder, dry_run: bool) -> RequestBuilder {
        request.query(&[("dryRun", dry_run), ("review", self.review)]).query(&[("overbook", &self.overbook)])
    }
}

impl Terminal {
    /// Returns the operation's last known state. If `confirms` is set, the user must confirm a destructive plan first.
    pub async fn submit(&self, request: RequestBuilder, options: &SubmitOptions, confirms: bool) -> Result<Operation> {
        let mut shown = None;
        if options.dry_run || (confirms && !options.yes) {
            let dry_run_request = request.try_clone().context("the request can't be repeated")?;
            let planned: Operation = send(options.add_to(dry_run_request, true)).await?;
            let view = shown.insert(plan::view(&planned));
            self.print_message(view);
            if options.dry_run {
                return Ok(planned);
            }
            if plan::is_destructive(&planned) {
                confirm("Go ahead?")?;
            }
        }
        let operation: Operation = send(options.add_to(request, false)).await?;
        if let Some(view) = Some(plan::view(&operation)).filter(|view| Some(view) != shown.as_ref()) {
            self.print_message(view);
        }
        self.follow(operation, options.timeout).await
    }

    /// Submits, follows and prints a change, for a command that makes only one.
    pub async fn change(&self, request: RequestBuilder, options: &SubmitOptions) -> Result<ExitStatus> {
        self.emit_operations(vec![self.submit(request, options, true).await?], true)
    }

    /// Prints a command's operations if `-o` asks for it: as a list, unless the command was about a single one.
    pub fn emit_operations(&self, operations: Vec<Operation>, single: bool) -> Result<ExitStatus> {
        let worst = operations.iter().map(exit_status).max().unwrap_or_default();
        match operations.first().filter(|_| single) {
            Some(only) => self.emit(only)?,
            None => self.emit(&Page::from(operations))?,
        }
        Ok(worst)
    }

    /// Onboards one tenant, and prints the result.
    pub async fn onboard(&self, name: &str, document: &serde_json::Value) {
        let request = self.client.request(Method::PUT, &["tenants", name]).json(document);
        if let Err(error) = self.submit(request, &SubmitOptions::NON_INTERACTIVE, false).await {
            self.print_message(style(error).red());
        }
    }

    pub async fn follow(&self, mut operation: Operation, timeout: u64) -> Result<Operation> {
        let (shown, spinner) = (ShownPlan::of(&operation), ProgressBar::new_spinner());
        if is_interactive() {
            spinner.enable_steady_tick(Duration::from_millis(100));
        }
        let report = |operation: &Operation| {
            let progress = progress(operation);
            if spinner.is_hidden() && progress != spinner.message() {
                self.print_message(&progress);
            }
            spinner.set_message(progress);
        };
        self.await_end(&mut operation, timeout, report).await?;
        spinner.finish_and_clear();
        shown.update(&operation).inspect(|update| self.print_message(update));
        self.print_message([views::checks(&operation), conclusion(&operation)].join("\n").trim_start());
        if (operation.kind, operation.state) == (OperationKind::Create, State::Succeeded) {
            self.print_handover(&operation.tenant).await;
        }
        Ok(operation)
    }

    /// Polls the operation until it ends, needs an approval or times out, and calls `report` meanwhile.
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
    pub async fn print_handover(&self, name: &TenantName) {
        match self.client.get(&["tenants", name]).await {
            Ok(tenant) => self.print_message(
                views::section(&format!("Handover of {name}"), &views::handover(&tenant)).replacen('\n', "", 1),
            ),
            Err(_) => self.print_message(format_args!("For its handover, run: tenantry describe {name}")),
        }
    }
}

/// Identifies the plan that the user has been shown.
pub struct ShownPlan {
    digest: String,
    complete: bool,
}

impl ShownPlan {
    pub fn of(Operation { plan, .. }: &Operation) -> Self {
        Self { digest: plan.digest.clone(), complete: plan.complete }
    }

    /// Returns the operation's plan as text, if it has changed since it was shown.
    pub fn update(&self, operation: &Operation) -> Option<String> {
        let cause = match operation.plan.complete && !self.complete {
            true => "OpenTofu has planned the add-ons",
            false if operation.plan.digest != self.digest => "The cluster has changed, and so has the plan",
            false => return None,
        };
        Some(format!("{cause}:\n{}", plan::view(operation)))
    }
}

/// Returns a progress bar, which is drawn if standard error is a terminal and cleared when it is dropped.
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

pub fn exit_status(operation: &Operation) -> ExitStatus {
    let plan = &operation.plan;
    match operation.state {
        State::Planned
            if plan.changes.is_empty() && plan.approval_reasons.is_empty() && operation.revision.is_some() =>
        {
            ExitStatus::Done
        }
        State::Planned if plan.changes.is_empty() && operation.kind == OperationKind::Repair => ExitStatus::Done,
        State::Planned => ExitStatus::FoundChanges,
        State::Succeeded => ExitStatus::Done,
        State::AwaitingApproval => ExitStatus::AwaitsApproval,
        _ => ExitStatus::Failed,
    }
}
