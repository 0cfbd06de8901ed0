//! What a sync would do next, without doing it.

use domain::tickets::{Note, Standing, SyncAction, Ticket, Wanted};
use domain::{Caller, IntegrationName, plan_text};
use integrations::tickets::TicketClient;

use super::error::Result;
use super::request::{Request, approver, operation_of};
use crate::app::App;

pub struct TicketDryRun {
    pub lines: Vec<String>,
    pub is_refused: bool,
}

impl App {
    /// Unless `is_live`, the ticket system isn't called, so the reporter has no groups and the ticket no approvals.
    pub async fn dry_run_ticket(
        &self,
        via: &IntegrationName,
        client: &TicketClient,
        ticket: &Ticket,
        is_live: bool,
    ) -> Result<TicketDryRun> {
        let (settings, state) = (client.settings(), self.store.sync_state(via, &ticket.id).await?);
        let operation = state.progress.current(operation_of(self, via, state.operation_id).await?);
        let verdicts = if is_live && operation.is_some() { client.verdicts(ticket).await? } else { Vec::new() };
        let only = |line: String| Ok(TicketDryRun { lines: vec![line], is_refused: false });
        let mapping = match state.progress.next(settings, ticket, &verdicts, operation.as_ref()) {
            SyncAction::Submit(mapping) => mapping,
            SyncAction::Rest(why) => return only(format!("Nothing would be done: {why}.")),
            SyncAction::Forget => return only("Nothing would be done: it is closed.".into()),
            SyncAction::Replace(old) => {
                return only(format!("The operation {} would be replaced by the edit's.", old.id));
            }
            SyncAction::Withdraw(old) => return only(format!("The operation {} would be cancelled.", old.id)),
            SyncAction::TooLate(..) => return only("The ticket would be told that this edit comes too late.".into()),
            SyncAction::Decide(operation, verdict) => {
                let verb = if verdict.approves { "approve" } else { "reject" };
                return only(match approver(via, settings, verdict) {
                    Ok(Caller { subject, .. }) => {
                        format!("{subject} would ask to {verb} the operation {}.", operation.id)
                    }
                    Err(problem) => format!("The decision on the ticket wouldn't count. {problem}"),
                });
            }
        };
        let (mut lines, mut groups) = (Vec::new(), Vec::new());
        if let Ok(Wanted { reporter, tenant, values, .. }) = mapping.read(ticket, &settings.people) {
            if is_live {
                groups = client.groups(ticket).await?;
            }
            lines.push(format!(
                "{reporter}, in the groups [{}], asks for `{}` of {tenant}.",
                groups.join(", "),
                mapping.change
            ));
            lines.extend((!values.is_null()).then(|| format!("Values: {values}")));
        }
        let outcome = Request { via, settings, mapping, ticket, groups }.submit(self, None).await?;
        let standing = match &outcome {
            Ok(operation) => {
                lines.extend(plan_text::lines(operation));
                if operation.plan.approval_reasons.is_empty() {
                    Standing::Succeeded
                } else {
                    Standing::AwaitingApproval
                }
            }
            Err(problem) => {
                lines.extend(Note::refusal(problem).text.unwrap_or_default().lines().map(String::from));
                Standing::Refused
            }
        };
        let state = settings.states.get(&standing).map(|state| format!(", and move to `{state}`"));
        lines.push(format!("The ticket would get a comment ({standing}){}.", state.unwrap_or_default()));
        Ok(TicketDryRun { lines, is_refused: outcome.is_err() })
    }
}
