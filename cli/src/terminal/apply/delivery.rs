//! Sends a batch. The API hands out capacity in the order of asking, so one request is accepted before the next is
//! sent; it is the operations, which take far longer, that run side by side.

use std::cell::OnceCell;

use anyhow::Result;
use domain::{Operation, OperationKind, State};
use futures::{StreamExt, stream};
use tokio::sync::watch;

use super::batch::Batch;
use super::order::Step;
use super::outcome::Outcome;
use crate::terminal::client::send;
use crate::terminal::follow::{self, ShownPlan};
use crate::terminal::{plan, views};

const CONCURRENT_OPERATIONS: usize = 16;
/// Handovers aren't printed when there are more new tenants than this.
const MAX_HANDOVERS: usize = 10;

impl Batch<'_> {
    /// Takes each entry's dry run, sends the entry, and returns its outcome. An error that isn't about one tenant, such
    /// as an expired token, leaves the rest unsent.
    pub async fn deliver(&self, planned: Vec<Outcome>) -> (Vec<Outcome>, Option<anyhow::Error>) {
        let stopped = OnceCell::new();
        let due: Vec<_> = self.steps.iter().filter_map(|step| Some((step, planned[step.entry].operation()?))).collect();
        let total = due.iter().filter(|(step, _)| step.without.is_empty()).count();
        // A rule finds a namespace's tenant only once that has been delivered.
        let finished = watch::Sender::new(Vec::from_iter(planned.iter().map(|one| one.operation().is_none())));
        let accepted = stream::iter(due).then(async |(step, planned)| {
            let peers = || self.links[step.entry].iter().filter(|link| !step.without.contains(&link.peer));
            let _ = finished.subscribe().wait_for(|finished| peers().all(|link| finished[link.peer])).await;
            let outcome = match stopped.get() {
                None => Outcome::of(self.send_step(step, planned).await).map_err(|error| stopped.set(error)).ok(),
                Some(_) => None,
            };
            (step, planned, outcome.unwrap_or(Outcome::Unsent))
        });
        let ended = accepted.map(async |(step, planned, mut outcome)| {
            if let Outcome::Operation(operation) = &mut outcome
                && let Err(error) = self.follow_to_end(operation, planned, step).await
            {
                let _ = stopped.set(error);
            }
            finished.send_modify(|finished| finished[step.entry] = true);
            (step, outcome)
        });
        let (mut ended, mut outcomes, mut count) =
            (Box::pin(ended.buffer_unordered(CONCURRENT_OPERATIONS)), Vec::new(), 0);
        while let Some((step, mut outcome)) = ended.next().await {
            let is_last = step.without.is_empty();
            count += usize::from(is_last);
            if self.entries.len() > 1 || outcome.operation().is_none() {
                let line = outcome.line(&self.entries[step.entry]);
                let lead =
                    if is_last { format!("[{count}/{total}]") } else { "Without its rules for later tenants,".into() };
                line.inspect(|line| self.terminal.print_message(format_args!("{lead} {line}")));
            }
            if let (Outcome::Operation(operation), None) = (&mut outcome, self.terminal.output) {
                operation.plan.changes = Vec::new();
            }
            outcomes.extend(is_last.then_some((step.entry, outcome)));
        }
        drop(ended);
        let is_new = |index: usize| planned[index].operation().is_some_and(|one| one.kind == OperationKind::Create);
        outcomes.sort_by_key(|(index, _)| *index);
        let onboarded =
            outcomes.iter().filter(|(index, _)| is_new(*index)).filter_map(|(_, outcome)| outcome.operation());
        self.print_handover(onboarded.filter(|operation| operation.state == State::Succeeded).collect()).await;
        let mut all = planned;
        outcomes.into_iter().for_each(|(index, outcome)| all[index] = outcome);
        (all, stopped.into_inner())
    }

    async fn send_step(&self, step: &Step, planned: &Operation) -> Result<Operation> {
        if let Some(pending) = self.awaiting_already(planned).await? {
            return Ok(pending);
        }
        let entry = &self.entries[step.entry];
        send(self.request(entry, &step.document(entry, &self.links[step.entry]), false)).await
    }

    /// Follows the operation, and leaves its last known state in `operation`.
    async fn follow_to_end(&self, operation: &mut Operation, planned: &Operation, step: &Step) -> Result<()> {
        // The digest of a new tenant's plan covers an id that each dry run makes up.
        let is_comparable = planned.kind != OperationKind::Create && self.links[step.entry].is_empty();
        if is_comparable && operation.plan.digest != planned.plan.digest {
            self.terminal
                .print_message(format_args!("The plan has changed since it was shown:\n{}", plan::view(operation)));
        }
        if self.entries.len() == 1 {
            *operation = self.terminal.follow(operation.clone(), self.options.timeout).await?;
            return Ok(());
        }
        let mut told = None;
        let report = |operation: &Operation| {
            if operation.waiting_for.is_some() && operation.waiting_for != told {
                told.clone_from(&operation.waiting_for);
                self.terminal.print_message(follow::progress(operation));
            }
        };
        let shown = ShownPlan::of(operation);
        self.terminal.await_end(operation, self.options.timeout, report).await?;
        shown.update(operation).inspect(|update| self.terminal.print_message(update));
        Ok(())
    }

    async fn print_handover(&self, onboarded: Vec<&Operation>) {
        if onboarded.len() > MAX_HANDOVERS {
            let count = views::count(onboarded.len(), "new tenant");
            return self
                .terminal
                .print_message(format_args!("\nFor the handover of each of the {count}: tenantry describe TENANT"));
        }
        for operation in onboarded.into_iter().filter(|_| self.entries.len() > 1) {
            self.terminal.print_handover(&operation.tenant).await;
        }
    }
}
