//! All the tenants of one `apply`: checked together, then planned together.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use domain::*;
use futures::{StreamExt, TryStreamExt, stream};
use reqwest::{Method, RequestBuilder};
use serde_json::Value;

use super::faults::FileFault;
use super::order::{self, Link, Step};
use super::outcome::Outcome;
use super::overlay;
use super::source::Entry;
use super::totals::Totals;
use crate::terminal::client::{AT_ONCE, Client, Refused, send};
use crate::terminal::follow::{SubmitOptions, bar, ending};
use crate::terminal::{Ending, Terminal, plan};

/// Up to this many tenants are read one by one. For more, listing all takes fewer calls.
const FEW: usize = 20;

pub struct Batch<'a> {
    pub terminal: &'a Terminal,
    pub terms: &'a SubmitOptions,
    pub entries: Vec<Entry>,
    /// The operations that the file's tenants have pending.
    pending: BTreeMap<TenantName, uuid::Uuid>,
    pub links: Vec<Vec<Link>>,
    pub steps: Vec<Step>,
}

/// One entry's dry run.
pub struct Rehearsal {
    pub outcome: Outcome,
    /// Its plan, as it is shown.
    pub view: String,
    pub ending: Ending,
    pub is_destructive: bool,
    /// The namespaces and classes that it makes.
    makes: Vec<ObjectKey>,
}

impl<'a> Batch<'a> {
    pub async fn new(
        terminal: &'a Terminal,
        terms: &'a SubmitOptions,
        mut entries: Vec<Entry>,
        faults: &mut Vec<FileFault>,
    ) -> Result<Self> {
        let live = existing(&terminal.client, entries.iter().filter_map(Entry::name).collect()).await?;
        for entry in &mut entries {
            overlay::lay(entry, entry.name().and_then(|name| live.get(&name)), faults);
        }
        let links = order::links(&entries, &live);
        let pending = live.into_iter().filter_map(|(name, tenant)| Some((name, tenant.pending_operation?))).collect();
        Ok(Self { terminal, terms, entries, pending, steps: order::steps(&links), links })
    }

    pub fn request(&self, entry: &Entry, document: &Value, dry_run: bool) -> RequestBuilder {
        let client = &self.terminal.client;
        let request = match entry.name() {
            Some(name) => client.request(Method::PUT, &["tenants", &name]),
            None => client.request(Method::POST, &["tenants"]),
        };
        let request = entry.condition.iter().fold(request, |request, (name, value)| request.header(*name, value));
        self.terms.on(request.json(document), dry_run)
    }

    /// Plans each entry. What the API finds wrong in one is added to `faults`.
    pub async fn rehearse(&self, faults: &mut Vec<FileFault>) -> Result<Vec<Rehearsal>> {
        let bar = bar(self.entries.len());
        let each = stream::iter(0..self.entries.len()).map(|index| self.rehearse_one(index)).buffered(AT_ONCE);
        let all: Vec<_> = each.inspect(|_| bar.inc(1)).try_collect().await?;
        let mut makers = BTreeMap::new();
        for (entry, rehearsal) in self.entries.iter().zip(&all) {
            faults.extend(rehearsal.outcome.faults(entry));
            for key in &rehearsal.makes {
                let first: &Entry = makers.entry(key).or_insert(entry);
                if first.name() != entry.name() {
                    let index = items(&entry.document["namespaces"]).iter().position(|one| one["name"] == *key.name);
                    let pointer = index.map_or("/storage".into(), |index| format!("/namespaces/{index}/name"));
                    faults.push(FileFault::of(
                        entry,
                        &pointer,
                        format!("{key} is also asked for in {}", first.place()),
                    ));
                }
            }
        }
        Ok(all)
    }

    async fn rehearse_one(&self, index: usize) -> Result<Rehearsal> {
        let (entry, links) = (&self.entries[index], &self.links[index]);
        let outcome = Outcome::of(send(self.request(entry, &order::with_stand_ins(entry, links), true)).await)?;
        let Outcome::Operation(mut operation) = outcome else {
            let (view, makes) = Default::default();
            return Ok(Rehearsal { outcome, view, ending: Ending::Failed, is_destructive: false, makes });
        };
        if let Some(Operation { id, plan, .. }) = self.awaiting_already(&operation).await? {
            operation.plan.warnings = plan.warnings;
            operation.plan.warnings.push(format!("This awaits approval already, as the operation {id}."));
        }
        operation.plan.warnings.extend(entry.remarks.iter().cloned());
        let peers: BTreeSet<_> = links.iter().filter_map(|link| self.entries[link.peer].name()).collect();
        let waits = |peer| format!("Its network rules wait for {peer}, whose id isn't in this plan yet.");
        operation.plan.warnings.extend(peers.iter().map(waits));
        let is_made =
            |change: &&Change| change.key.namespace.is_none() && (change.action == Action::Create || change.adopts);
        let makes = operation.plan.changes.iter().filter(is_made).map(|change| change.key.clone()).collect();
        let (view, ending, is_destructive) =
            (plan::view(&operation), ending(&operation), plan::is_destructive(&operation));
        // A plan is far larger than its request, so only what will be printed is kept.
        if self.terminal.output.is_none() || !self.terms.dry_run {
            operation.plan.changes = Vec::new();
        }
        Ok(Rehearsal { outcome: Outcome::Operation(operation), view, ending, is_destructive, makes })
    }

    /// The operation that has this very plan. Asking again would cancel it while an approver may be reading it.
    pub async fn awaiting_already(&self, Operation { tenant, plan, .. }: &Operation) -> Result<Option<Operation>> {
        let Some(id) = self.pending.get(tenant).filter(|_| !plan.approval_reasons.is_empty()) else { return Ok(None) };
        let pending: Operation = self.terminal.client.get(&["operations", &id.to_string()]).await?;
        Ok((pending.state == State::AwaitingApproval && pending.plan.digest == plan.digest).then_some(pending))
    }

    /// Adds up the growth, and refuses those for which the ones that are sent before them leave no room.
    pub async fn add_up(&self, all: &mut [Rehearsal]) -> Result<Totals> {
        let growth = all.iter().filter_map(|one| one.outcome.operation()).flat_map(|operation| &operation.plan.growth);
        let mut totals = Totals::of(&self.terminal.client, growth).await?;
        // The first steps are one for each entry. A tenant that is alone has been judged by the API.
        for step in self.steps[..all.len()].iter().filter(|_| self.terms.overbook.is_none() && self.entries.len() > 1) {
            let one = &mut all[step.entry];
            if let Some(Err(problem)) = one.outcome.operation().map(|operation| totals.take(&operation.plan.growth)) {
                (one.outcome, one.ending) = (Outcome::Refused(problem.into()), Ending::Failed);
            }
        }
        Ok(totals)
    }
}

/// Those of these tenants that the caller can see.
async fn existing(client: &Client, mut names: Vec<TenantName>) -> Result<BTreeMap<TenantName, Tenant>> {
    let mut found = Vec::new();
    if names.len() > FEW {
        names.sort();
        found = client.list::<Tenant>(&["tenants"], &()).await?.items;
        found.retain(|tenant| names.binary_search(&tenant.name).is_ok());
    } else {
        for answer in
            futures::future::join_all(names.iter().map(async |name| client.get(&["tenants", name]).await)).await
        {
            match answer {
                Err(error) if error.downcast_ref().is_some_and(|Refused(problem)| problem.code == Code::NotFound) => {}
                answer => found.push(answer?),
            }
        }
    }
    Ok(found.into_iter().map(|tenant| (tenant.name.clone(), tenant)).collect())
}
