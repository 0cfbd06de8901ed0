//! Reads a ticket, does what it asks, and tells it how that stands.
//!
//! It can be cut off anywhere and made again: each step is saved with what it leaves to be said.

use domain::config::Mapping;
use domain::tickets::{Note, Posted, Standing, SyncAction, SyncProgress, Ticket, TicketId, Verdict};
use domain::{Approval, Code, IntegrationName, Operation, OperationKind, Role, State, quoted};
use integrations::tickets::TicketClient;
use store::tasks::Lease;
use store::tickets::SyncState;
use uuid::Uuid;

use super::error::{Result, answer};
use super::request::{Request, approver, caller, operation_of};
use crate::app::App;
use crate::submit::Origin;

pub struct TicketSync<'a> {
    app: &'a App,
    client: &'a TicketClient,
    integration: &'a IntegrationName,
    lease: &'a Lease,
    ticket: Ticket,
    operation: Option<Uuid>,
    progress: SyncProgress,
}

impl<'a> TicketSync<'a> {
    pub async fn run(
        app: &'a App,
        client: &'a TicketClient,
        integration: &'a IntegrationName,
        id: &TicketId,
        lease: &'a Lease,
        SyncState { operation_id: operation, progress, .. }: SyncState,
    ) -> Result<()> {
        let mut sync = Self { app, client, integration, lease, ticket: client.read(id).await?, operation, progress };
        while sync.step().await? {}
        Ok(())
    }

    /// Returns whether there may be more to do.
    async fn step(&mut self) -> Result<bool> {
        let found = operation_of(self.app, self.integration, self.operation).await?;
        let operation = self.progress.current(found);
        let mut verdicts = Vec::new();
        if operation.as_ref().is_some_and(|operation| operation.state == State::AwaitingApproval) {
            verdicts = self.client.verdicts(&self.ticket).await?;
            // One that was taken back counts again if it is given again.
            self.progress.spent.retain(|id| verdicts.iter().any(|verdict| verdict.id == *id));
        }
        if let Some(operation) = &operation {
            self.report(operation, &verdicts).await?;
        }
        self.write_back().await?;
        match self.progress.next(self.client.settings(), &self.ticket, &verdicts, operation.as_ref()) {
            SyncAction::Rest(_) => return Ok(false),
            SyncAction::Submit(mapping) => self.submit(mapping).await?,
            SyncAction::Replace(operation) => {
                (self.progress.replaced, self.progress.asked) = (Some(operation.id), Some(String::new()));
                self.save().await?;
                self.cancel(operation, "The ticket was edited.").await?;
            }
            SyncAction::TooLate(mapping, operation) => {
                self.progress.asked = Some(mapping.fingerprint(&self.ticket));
                self.progress.outbox.push(Note::too_late(operation));
            }
            SyncAction::Decide(operation, verdict) => self.decide(operation, verdict).await?,
            SyncAction::Withdraw(operation) => self.cancel(operation, "The ticket no longer asks for it.").await?,
            SyncAction::Forget => self.progress.asked = None,
        }
        Ok(true)
    }

    /// Fails if another worker has taken over. Otherwise the lease outlasts the next call.
    async fn save(&self) -> Result<()> {
        let mut tx = self.app.store.begin().await?;
        tx.save_ticket(self.integration, &self.ticket.id, &self.progress, None).await?;
        tx.renew(self.lease).await?;
        Ok(tx.commit().await?)
    }

    async fn submit(&mut self, mapping: &Mapping) -> Result<()> {
        let Self { app, client, integration, lease, ticket, progress, .. } = self;
        let groups = match client.settings().people.identify(&ticket.reporter) {
            Ok(_) => client.groups(ticket).await?,
            Err(_) => Vec::new(),
        };
        progress.asked = Some(mapping.fingerprint(ticket));
        let request = Request { via: integration, settings: client.settings(), mapping, ticket, groups };
        match request
            .submit(app, Some(Origin { integration, id: &ticket.id, key: &ticket.key, lease, progress }))
            .await?
        {
            Ok(operation) => self.operation = Some(operation.id),
            Err(problem) => {
                tracing::info!(ticket = ticket.key, code = %problem.code, "refused");
                progress.outbox.push(Note::refusal(&problem));
                // To see whether the move that follows has closed it, which no poll would tell.
                app.store.schedule_sync(integration, &ticket.id, telemetry::traceparent()).await?;
            }
        }
        Ok(())
    }

    async fn cancel(&self, operation: &Operation, why: &str) -> Result<()> {
        let requester = caller(&operation.requested_by, Role::Requester, self.integration);
        self.app.cancel(&requester, operation.id, Some(why.into())).await?;
        Ok(())
    }

    async fn decide(&mut self, operation: &Operation, verdict: &Verdict) -> Result<()> {
        let (via, comment) = (self.integration, Some(format!("Decided on the ticket {}.", self.ticket.key)));
        let decision = async {
            let approver = approver(via, self.client.settings(), verdict)?;
            if verdict.approves {
                let approval = Approval { digest: operation.plan.digest.clone(), comment };
                self.app.approve(&approver, operation.id, approval).await
            } else {
                self.app.reject(&approver, operation.id, comment).await
            }
        };
        if let Err(problem) = answer(decision.await)? {
            let what = if verdict.approves { "approval" } else { "rejection" };
            let text = format!("The {what} by {} doesn't count. {problem}", quoted(&verdict.by.account));
            let still_waits = problem.code != Code::StalePlan && !self.ticket.is_closed;
            self.progress.outbox.push(Note::new([text], still_waits.then_some(Standing::AwaitingApproval)));
        }
        self.progress.spent.insert(verdict.id.clone());
        Ok(())
    }

    /// Notes what is new about the operation.
    async fn report(&mut self, operation: &Operation, verdicts: &[Verdict]) -> Result<()> {
        let Operation { id, state, expires_at, plan, .. } = operation;
        let news = match state {
            State::AwaitingApproval if !plan.complete => return Ok(()),
            State::AwaitingApproval => format!("{id} {} {expires_at:?}", plan.digest),
            State::Queued | State::Running => format!("{id} under way"),
            ended => format!("{id} {ended}"),
        };
        if self.progress.told.as_ref() == Some(&news) {
            return Ok(());
        }
        let mut handover = Vec::new();
        if (operation.kind, *state) == (OperationKind::Create, State::Succeeded) {
            let requester = caller(&operation.requested_by, Role::Requester, self.integration);
            let status = answer(self.app.tenant(&requester, &operation.tenant).await)?;
            handover = status.map(|tenant| tenant.handover).unwrap_or_default();
        }
        let progress = &mut self.progress;
        progress.outbox.push(Note::about(operation, &handover, self.client.settings()));
        progress.spent.extend(verdicts.iter().map(|verdict| verdict.id.clone()));
        (progress.told, progress.posted) = (Some(news), None);
        Ok(())
    }

    /// Empties the outbox. A comment that was tried before is looked for first, because it may have landed.
    async fn write_back(&mut self) -> Result<()> {
        let (client, id) = (self.client, &self.ticket.id.clone());
        while let Some(note) = self.progress.outbox.first().cloned() {
            if let Some(text) = &note.text {
                let found = if let Some(mark) = note.mark { client.find(id, mark).await? } else { None };
                let mark = *self.progress.outbox[0].mark.get_or_insert_with(Uuid::new_v4);
                self.save().await?;
                let time = if let Some(time) = found { time } else { client.comment(id, text, mark).await? };
                self.progress.posted =
                    note.digest.map(|digest| Posted { digest, time }).or(self.progress.posted.take());
                self.progress.outbox[0].text = None;
            }
            if let Some(state) = note.standing.and_then(|standing| client.settings().states.get(&standing)) {
                self.save().await?;
                match client.move_to(id, state).await {
                    Err(error) if error.forbids_move() => tracing::warn!(ticket = self.ticket.key, %error, "not moved"),
                    moved => moved?,
                }
            }
            self.progress.outbox.remove(0);
        }
        self.save().await
    }
}
