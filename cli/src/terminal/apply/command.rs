//! Runs `apply`: reads and validates all the files, shows one plan, sends the requests and prints a summary.

use anyhow::{Result, bail};
use console::style;

use super::batch::{Batch, DryRun};
use super::faults::FileFault;
use super::outcome::{self, Outcome, Report};
use super::source::Source;
use crate::terminal::context::Terminal;
use crate::terminal::exit::ExitStatus;
use crate::terminal::follow::{SubmitOptions, exit_status};
use crate::terminal::prompt::{confirm, is_interactive};
use crate::terminal::views;

#[derive(clap::Args)]
pub struct Apply {
    #[command(flatten)]
    source: Source,
    #[command(flatten)]
    options: SubmitOptions,
}

impl Apply {
    pub async fn run(&self, terminal: &Terminal) -> Result<ExitStatus> {
        let (entries, mut faults) = self.source.read()?;
        let batch = Batch::new(terminal, &self.options, entries, &mut faults).await?;
        let mut planned = batch.dry_run_all(&mut faults).await?;
        if !faults.is_empty() {
            return stop(terminal, faults);
        }
        let totals = batch.add_up(&mut planned).await?;
        show(&batch, &planned, totals.view());
        // A destructive plan needs an approval anyway, so a pipeline isn't asked to confirm it.
        let is_destructive = |one: &DryRun| one.is_destructive && one.outcome.operation().is_some();
        if !self.options.dry_run && !self.options.yes && is_interactive() && planned.iter().any(is_destructive) {
            confirm("Go ahead?")?;
        }

        let mut worst = planned.iter().map(|one| one.exit_status).max();
        let (mut outcomes, mut stopped) = (planned.into_iter().map(|one| one.outcome).collect::<Vec<_>>(), None);
        if !self.options.dry_run {
            (outcomes, stopped) = batch.deliver(outcomes).await;
            worst = outcomes.iter().map(|outcome| outcome.operation().map_or(ExitStatus::Failed, exit_status)).max();
            if outcomes.len() > 1 {
                terminal.print_message(outcome::summary(&batch.entries, &outcomes));
            }
        }
        match &outcomes[..] {
            [Outcome::Operation(only)] => terminal.emit(only)?,
            all => terminal.emit(&Report { pools: totals.all(), ..Report::of(&batch.entries, all) })?,
        }
        stopped.map_or(Ok(worst.unwrap_or_default()), |error| Err(error.context("stopped; apply again to continue")))
    }
}

fn stop(terminal: &Terminal, mut faults: Vec<FileFault>) -> Result<ExitStatus> {
    // When a cell couldn't be parsed, the API's error for the same cell adds nothing.
    faults.sort_by(|one, other| (&one.file, one.position).cmp(&(&other.file, other.position)));
    faults.dedup_by(|later, first| {
        (&later.file, later.position) == (&first.file, first.position)
            && first.pointer.is_empty()
            && !later.pointer.is_empty()
    });
    faults.iter().for_each(|fault| eprintln!("{}", style(fault).red().for_stderr()));
    terminal.emit(&Report { faults: &faults, ..Report::default() })?;
    bail!(
        "there {} {}, so nothing was applied",
        if faults.len() == 1 { "is" } else { "are" },
        views::count(faults.len(), "fault")
    )
}

fn show(Batch { terminal, entries, .. }: &Batch, planned: &[DryRun], totals: Option<String>) {
    let is_worth_showing = |one: &&DryRun| {
        let has_changes_or_warnings =
            |operation: &domain::Operation| one.exit_status != ExitStatus::Done || !operation.plan.warnings.is_empty();
        one.outcome.operation().is_some_and(|operation| planned.len() == 1 || has_changes_or_warnings(operation))
    };
    planned.iter().filter(is_worth_showing).for_each(|one| terminal.print_message(format_args!("{}\n", one.view)));
    for (entry, one) in entries.iter().zip(planned).filter(|(_, one)| one.outcome.operation().is_none()) {
        one.outcome.line(entry).inspect(|line| eprintln!("{line}\n"));
    }
    totals.inspect(|totals| terminal.print_message(format_args!("{totals}\n")));
    if planned.len() > 1 {
        terminal.print_message(outcome::plan_summary(planned.iter().map(|one| (&one.outcome, one.exit_status))));
    }
}
