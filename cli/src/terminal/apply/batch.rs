//! Validates and plans all the tenants of one `apply` together.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use domain::{Action, Change, Code, ObjectKey, Operation, State, Tenant, TenantName, items};
use futures::{StreamExt, TryStreamExt, stream};
use reqwest::{Method, RequestBuilder};
use serde_json::Value;

use super::entry::Entry;
use super::faults::FileFault;
use super::order::{self, Link, Step};
use super::outcome::Outcome;
use super::overlay;
use super::totals::Totals;
use crate::terminal::client::{CONCURRENT_REQUESTS, Client, Refused, send};
use crate::terminal::context::Terminal;
use crate::terminal::exit::ExitStatus;
use crate::terminal::follow::{SubmitOptions, bar, exit_status};
use crate::terminal::plan;

/// Up to this many tenants are read one by one. For more, listing all takes fewer calls.
const MAX_SINGLE_READS: usize = 20;

pub struct Batch<'a> {
    pub terminal: &'a Terminal,
    pub options: &'a SubmitOptions,
    pub entries: Vec<Entry>,
    /// The operations that the file's tenants have pending.
    pending: BTreeMap<TenantName, uuid::Uuid>,
    pub links: Vec<Vec<Link>>,
    pub steps: Vec<Step>,
}

/// One entry's dry run.
pub struct DryRun {
    pub outcome: Outcome,
    /// The plan, rendered as text.
    pub view: String,
    pub exit_status: ExitStatus,
    pub is_destructive: bool,
    /// The namespaces and classes that the plan creates or adopts.
    creates: Vec<ObjectKey>,
}

impl<'a> Batch<'a> {
    pub async fn new(
        terminal: &'a Terminal,
        options: &'a SubmitOptions,
        mut entries: Vec<Entry>,
        faults: &mut Vec<FileFault>,
    ) -> Result<Self> {
        let live = existing(&terminal.client, entries.iter().filter_map(Entry::name).collect()).await?;
        for entry in &mut entries {
            overlay::merge_rows(entry, entry.name().and_then(|name| live.get(&name)), faults);
        }
        let links = order::links(&entries, &live);
        let pending = live.into_iter().filter_map(|(name, tenant)| Some((name, tenant.pending_operation?))).collect();
        Ok(Self { terminal, options, entries, pending, steps: order::steps(&links), links })
    }

    pub fn request(&self, entry: &Entry, document: &Value, dry_run: bool) -> RequestBuilder {
        let client = &self.terminal.client;
        let request = match entry.name() {
            Some(name) => client.request(Method::PUT, &["tenants", &name]),
            None => client.request(Method::POST, &["tenants"]),
        };
        let request = entry.condition.iter().fold(request, |request, (name, value)| request.header(*name, value));
        self.options.add_to(request.json(document), dry_run)
    }

    /// Plans each entry, and adds the API's validation errors to `faults`.
    pub async fn dry_run_all(&self, faults: &mut Vec<FileFault>) -> Result<Vec<DryRun>> {
        let bar = bar(self.entries.len());
        let each =
            stream::iter(0..self.entries.len()).map(|index| self.dry_run_one(index)).buffered(CONCURRENT_REQUESTS);
        let all: Vec<_> = each.inspect(|_| bar.inc(1)).try_collect().await?;
        let mut creators = BTreeMap::new();
        for (entry, dry_run) in self.entries.iter().zip(&all) {
            faults.extend(dry_run.outcome.faults(entry));
            for key in &dry_run.creates {
                let first: &Entry = creators.entry(key).or_insert(entry);
                if first.name() != entry.name() {
                    let index = items(&entry.document["namespaces"]).iter().position(|one| one["name"] == *key.name);
                    let pointer = index.map_or("/storage".into(), |index| format!("/namespaces/{index}/name"));
                    faults.push(FileFault::of(
                        entry,
                        &pointer,
                        format!("{key} is also asked for in {}", first.location()),
                    ));
                }
            }
        }
        Ok(all)
    }

    async fn dry_run_one(&self, index: usize) -> Result<DryRun> {
        let (entry, links) = (&self.entries[index], &self.links[index]);
        let outcome = Outcome::of(send(self.request(entry, &order::with_placeholders(entry, links), true)).await)?;
        let Outcome::Operation(mut operation) = outcome else {
            let (view, creates) = Default::default();
            return Ok(DryRun { outcome, view, exit_status: ExitStatus::Failed, is_destructive: false, creates });
        };
        if let Some(Operation { id, plan, .. }) = self.awaiting_already(&operation).await? {
            operation.plan.warnings = plan.warnings;
            operation.plan.warnings.push(format!("This awaits approval already, as the operation {id}."));
        }
        operation.plan.warnings.extend(entry.warnings.iter().cloned());
        let peers: BTreeSet<_> = links.iter().filter_map(|link| self.entries[link.peer].name()).collect();
        let waits = |peer| format!("Its network rules wait for {peer}, whose id isn't in this plan yet.");
        operation.plan.warnings.extend(peers.iter().map(waits));
        let is_created =
            |change: &&Change| change.key.namespace.is_none() && (change.action == Action::Create || change.adopts);
        let creates = operation.plan.changes.iter().filter(is_created).map(|change| change.key.clone()).collect();
        let (view, exit_status, is_destructive) =
            (plan::view(&operation), exit_status(&operation), plan::is_destructive(&operation));
        // A plan is far larger than its request, so only what will be printed is kept.
        if self.terminal.output.is_none() || !self.options.dry_run {
            operation.plan.changes = Vec::new();
        }
        Ok(DryRun { outcome: Outcome::Operation(operation), view, exit_status, is_destructive, creates })
    }

    /// Returns the pending operation that has the same plan, if there is one. Asking again would cancel it while an
    /// approver may be reading it.
    pub async fn awaiting_already(&self, Operation { tenant, plan, .. }: &Operation) -> Result<Option<Operation>> {
        let Some(id) = self.pending.get(tenant).filter(|_| !plan.approval_reasons.is_empty()) else { return Ok(None) };
        let pending: Operation = self.terminal.client.get(&["operations", &id.to_string()]).await?;
        Ok((pending.state == State::AwaitingApproval && pending.plan.digest == plan.digest).then_some(pending))
    }

    /// Adds up the growth in each pool, and refuses each tenant that doesn't fit after those sent before it.
    pub async fn add_up(&self, all: &mut [DryRun]) -> Result<Totals> {
        let growth = all.iter().filter_map(|one| one.outcome.operation()).flat_map(|operation| &operation.plan.growth);
        let mut totals = Totals::of(&self.terminal.client, growth).await?;
        // There is one initial step for each entry. The API has already checked that a single tenant fits.
        for step in self.steps[..all.len()].iter().filter(|_| self.options.overbook.is_none() && self.entries.len() > 1)
        {
            let one = &mut all[step.entry];
            if let Some(Err(problem)) = one.outcome.operation().map(|operation| totals.take(&operation.plan.growth)) {
                (one.outcome, one.exit_status) = (Outcome::Refused(problem.into()), ExitStatus::Failed);
            }
        }
        Ok(totals)
    }
}

/// Returns the named tenants that exist and that the caller can see.
async fn existing(client: &Client, mut names: Vec<TenantName>) -> Result<BTreeMap<TenantName, Tenant>> {
    let mut found = Vec::new();
    if names.len() > MAX_SINGLE_READS {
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
