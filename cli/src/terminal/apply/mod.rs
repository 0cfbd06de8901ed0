//! `apply`: read all, check all, show one plan, deliver, sum up.

mod batch;
mod columns;
mod delivery;
mod faults;
mod order;
mod outcome;
mod overlay;
mod sheet;
mod source;
mod spots;
mod totals;

use anyhow::{Result, bail};
use console::style;

use self::batch::{Batch, Rehearsal};
use self::faults::FileFault;
use self::outcome::{Outcome, Report};
use self::source::Source;
use super::follow::{SubmitOptions, ending};
use super::{Ending, Terminal, confirm, is_attended, views};

#[derive(clap::Args)]
pub struct Apply {
    #[command(flatten)]
    source: Source,
    #[command(flatten)]
    terms: SubmitOptions,
}

impl Apply {
    pub async fn run(&self, terminal: &Terminal) -> Result<Ending> {
        let (entries, mut faults) = self.source.read()?;
        let batch = Batch::new(terminal, &self.terms, entries, &mut faults).await?;
        let mut planned = batch.rehearse(&mut faults).await?;
        if !faults.is_empty() {
            return stop(terminal, faults);
        }
        let totals = batch.add_up(&mut planned).await?;
        show(&batch, &planned, totals.view());
        // What is destructive needs an approval anyway, so a pipeline isn't asked.
        let is_destructive = |one: &Rehearsal| one.is_destructive && one.outcome.operation().is_some();
        if !self.terms.dry_run && !self.terms.yes && is_attended() && planned.iter().any(is_destructive) {
            confirm("Go ahead?")?;
        }

        let mut worst = planned.iter().map(|one| one.ending).max();
        let (mut outcomes, mut stopped) = (planned.into_iter().map(|one| one.outcome).collect::<Vec<_>>(), None);
        if !self.terms.dry_run {
            (outcomes, stopped) = batch.deliver(outcomes).await;
            worst = outcomes.iter().map(|outcome| outcome.operation().map_or(Ending::Failed, ending)).max();
            if outcomes.len() > 1 {
                terminal.tell(outcome::summary(&batch.entries, &outcomes));
            }
        }
        match &outcomes[..] {
            [Outcome::Operation(only)] => terminal.emit(only)?,
            all => terminal.emit(&Report { pools: totals.all(), ..Report::of(&batch.entries, all) })?,
        }
        stopped.map_or(Ok(worst.unwrap_or_default()), |error| Err(error.context("stopped; apply again to continue")))
    }
}

fn stop(terminal: &Terminal, mut faults: Vec<FileFault>) -> Result<Ending> {
    // Of a cell that couldn't be read, what the API says besides adds nothing.
    faults.sort_by(|one, other| (&one.file, one.spot).cmp(&(&other.file, other.spot)));
    faults.dedup_by(|later, first| {
        (&later.file, later.spot) == (&first.file, first.spot) && first.pointer.is_empty() && !later.pointer.is_empty()
    });
    faults.iter().for_each(|fault| eprintln!("{}", style(fault).red().for_stderr()));
    terminal.emit(&Report { faults: &faults, ..Report::default() })?;
    bail!(
        "there {} {}, so nothing was applied",
        if faults.len() == 1 { "is" } else { "are" },
        views::count(faults.len(), "fault")
    )
}

fn show(Batch { terminal, entries, .. }: &Batch, planned: &[Rehearsal], totals: Option<String>) {
    let is_telling = |one: &&Rehearsal| {
        let has_news =
            |operation: &domain::Operation| one.ending != Ending::Done || !operation.plan.warnings.is_empty();
        one.outcome.operation().is_some_and(|operation| planned.len() == 1 || has_news(operation))
    };
    planned.iter().filter(is_telling).for_each(|one| terminal.tell(format_args!("{}\n", one.view)));
    for (entry, one) in entries.iter().zip(planned).filter(|(_, one)| one.outcome.operation().is_none()) {
        one.outcome.line(entry).inspect(|line| eprintln!("{line}\n"));
    }
    totals.inspect(|totals| terminal.tell(format_args!("{totals}\n")));
    if planned.len() > 1 {
        terminal.tell(outcome::intentions(planned.iter().map(|one| (&one.outcome, one.ending))));
    }
}
