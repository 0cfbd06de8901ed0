//! The result for each tenant, as text and as data.

use std::sync::Arc;

use anyhow::Result;
use console::style;
use domain::{Code, Operation, OperationKind, Problem, State, TenantName};
use serde::Serialize;

use super::entry::Entry;
use super::faults::FileFault;
use super::totals::Total;
use crate::terminal::client::Refused;
use crate::terminal::exit::ExitStatus;
use crate::terminal::follow::conclusion;
use crate::terminal::views;

pub enum Outcome {
    Operation(Box<Operation>),
    Refused(Box<Problem>),
    Unsent,
}

impl Outcome {
    /// A refusal of one tenant leaves the others to go on. Any other error stops them.
    pub fn of(answer: Result<Operation>) -> Result<Self> {
        match answer.map_err(anyhow::Error::downcast) {
            Ok(operation) => Ok(Self::Operation(operation.into())),
            Err(Ok(Refused(problem))) if ![401, 429].contains(&problem.status) => Ok(Self::Refused(problem.into())),
            Err(Ok(refused)) => Err(refused.into()),
            Err(Err(error)) => Err(error),
        }
    }

    pub fn operation(&self) -> Option<&Operation> {
        if let Self::Operation(operation) = self { Some(operation) } else { None }
    }

    /// Returns the errors that only an edit of the file can fix.
    pub fn faults(&self, entry: &Entry) -> Vec<FileFault> {
        match self {
            Self::Refused(problem) if problem.code == Code::Invalid && !problem.errors.is_empty() => {
                problem.errors.iter().map(|fault| FileFault::of(entry, &fault.pointer, &fault.detail)).collect()
            }
            Self::Refused(problem) if matches!(problem.code, Code::Invalid | Code::TooLarge) => {
                vec![FileFault::of(entry, "", &problem.detail)]
            }
            _ => Vec::new(),
        }
    }

    pub fn line(&self, entry: &Entry) -> Option<String> {
        match self {
            Self::Operation(operation) => Some(conclusion(operation)),
            Self::Refused(problem) => {
                let name = views::or_dash(entry.name());
                Some(style(format!("{name} ({}): {}", entry.location(), views::problem(problem))).red().to_string())
            }
            Self::Unsent => None,
        }
    }

    fn word(&self) -> &'static str {
        match self.operation().map(|operation| operation.state) {
            Some(State::Succeeded) => "succeeded",
            Some(State::AwaitingApproval) => "awaiting approval",
            Some(State::Queued | State::Running) => "still under way",
            Some(_) => "failed",
            None if matches!(self, Self::Unsent) => "not sent",
            None => "refused",
        }
    }
}

/// Counts the words, as in `3 tenants: 2 succeeded, 1 refused.`
fn tally(words: &[&str]) -> String {
    let mut counts = Vec::<(&str, usize)>::new();
    for word in words {
        match counts.iter_mut().find(|(other, _)| other == word) {
            Some((_, count)) => *count += 1,
            None => counts.push((word, 1)),
        }
    }
    let counts: Vec<_> = counts.iter().map(|(word, count)| format!("{count} {word}")).collect();
    format!("{}: {}.", views::count(words.len(), "tenant"), counts.join(", "))
}

pub fn plan_summary<'a>(planned: impl Iterator<Item = (&'a Outcome, ExitStatus)>) -> String {
    let word = |(outcome, exit_status): (&Outcome, _)| match outcome.operation() {
        None => "refused",
        Some(_) if exit_status == ExitStatus::Done => "unchanged",
        Some(operation) if operation.kind == OperationKind::Create => "to create",
        Some(_) => "to update",
    };
    format!("Plan for {}", tally(&planned.map(word).collect::<Vec<_>>()))
}

/// Lists the tenants that still need attention, followed by the counts.
pub fn summary(entries: &[Entry], outcomes: &[Outcome]) -> String {
    let words: Vec<_> = outcomes.iter().map(Outcome::word).collect();
    let open = entries.iter().zip(&words).filter(|(_, word)| !["succeeded", "not sent"].contains(word));
    let line =
        |(entry, word): (&Entry, _)| format!("{} ({}): {word}\n", views::or_dash(entry.name()), entry.location());
    format!("\n{}Summary of {}", open.map(line).collect::<String>(), tally(&words))
}

/// What `-o` prints: an ordinary list of operations, plus the tenants that got no operation.
#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Report<'a> {
    pub items: Vec<&'a Operation>,
    pub next_cursor: Option<String>,
    pub refused: Vec<Refusal<'a>>,
    pub unsent: Vec<TenantName>,
    pub faults: &'a [FileFault],
    pub pools: Vec<&'a Total>,
}

#[derive(Serialize)]
pub struct Refusal<'a> {
    tenant: Option<TenantName>,
    file: &'a Arc<str>,
    line: usize,
    problem: &'a Problem,
}

impl<'a> Report<'a> {
    pub fn of(entries: &'a [Entry], outcomes: &'a [Outcome]) -> Self {
        let mut report = Self::default();
        for (entry, outcome) in entries.iter().zip(outcomes) {
            let (tenant, file, line) = (entry.name(), &entry.file, entry.positions.own.line);
            match outcome {
                Outcome::Operation(operation) => report.items.push(operation),
                Outcome::Refused(problem) => report.refused.push(Refusal { tenant, file, line, problem }),
                Outcome::Unsent => report.unsent.extend(tenant),
            }
        }
        report
    }
}
