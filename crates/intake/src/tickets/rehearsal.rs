//! What a visit would do next, without doing it.

use domain::tickets::*;
use domain::*;
use integrations::tickets::TicketClient;

use super::Result;
use super::request::{Request, approver};
use crate::Intake;

pub struct Rehearsal {
    pub lines: Vec<String>,
    pub is_refused: bool,
}

impl Intake {
    /// Unless `is_live`, the ticket system isn't called, so the reporter has no groups and the ticket no approvals.
    pub async fn rehearse_ticket(
        &self,
        via: &IntegrationName,
        client: &TicketClient,
        ticket: &Ticket,
        is_live: bool,
    ) -> Result<Rehearsal> {
        let (settings, case) = (client.settings(), self.store.case(via, &ticket.id).await?);
        let operation = case.progress.current(self.operation_of_ticket(via, case.operation_id).await?);
        let verdicts = if is_live && operation.is_some() { client.verdicts(ticket).await? } else { Vec::new() };
        let only = |line: String| Ok(Rehearsal { lines: vec![line], is_refused: false });
        let mapping = match case.progress.next(settings, ticket, &verdicts, operation.as_ref()) {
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
        Ok(Rehearsal { lines, is_refused: outcome.is_err() })
    }
}
