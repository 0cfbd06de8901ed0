//! What a ticket asks, and who decides on it, in the terms of any other caller.

use domain::config::{Integration, Mapping, TicketChange};
use domain::schema::Reader;
use domain::tickets::{Ticket, Verdict, Wanted};
use domain::*;
use serde_json::json;

use super::{Result, answer, caller};
use crate::submit::Origin;
use crate::{ChangeRequest, Intake, NamespaceRef, SubmitOptions};

/// A ticket's request, with the groups of its reporter.
pub(super) struct Request<'a> {
    pub via: &'a IntegrationName,
    pub settings: &'a Integration,
    pub mapping: &'a Mapping,
    pub ticket: &'a Ticket,
    pub groups: Vec<String>,
}

impl Request<'_> {
    /// Without an origin it is a dry run.
    pub async fn submit(
        self,
        intake: &Intake,
        origin: Option<Origin<'_>>,
    ) -> Result<std::result::Result<Operation, Problem>> {
        let submission = async {
            let wanted = self.mapping.read(self.ticket, &self.settings.people)?;
            let reporter = Caller { groups: self.groups, ..caller(&wanted.reporter, Role::Requester, self.via) };
            let terms =
                SubmitOptions { dry_run: origin.is_none(), review: self.mapping.review, ..SubmitOptions::default() };
            let (tenant, ask) = (wanted.tenant.clone(), ask(self.mapping.change, wanted)?);
            Ok(intake.submit_from(origin, &reporter, Some(tenant), ask, &terms).await?.shown_to(&reporter))
        };
        answer(submission.await)
    }
}

fn ask(change: TicketChange, Wanted { tenant, namespace, mut values, .. }: Wanted) -> crate::Result<ChangeRequest> {
    let member = |values| Reader::<Member>::default().read(values)?.into_result();
    Ok(match (change, namespace) {
        (TicketChange::Onboard, _) => {
            values["name"] = json!(tenant);
            ChangeRequest::Create(values)
        }
        (TicketChange::Quota, Some((name, cluster))) => {
            ChangeRequest::PatchNamespace(NamespaceRef { name, cluster }, values)
        }
        (TicketChange::Update | TicketChange::Quota, _) => ChangeRequest::Patch(values),
        (TicketChange::Member, _) if values["role"] == "none" => {
            values["role"] = json!(MemberRole::Viewer);
            ChangeRequest::RemoveMember(member(values)?.identity())
        }
        (TicketChange::Member, _) => ChangeRequest::SetMember(member(values)?),
        (TicketChange::Delete, _) => ChangeRequest::Delete,
    })
}

/// The approver whose word a verdict is, if it counts.
pub(super) fn approver(
    via: &IntegrationName,
    settings: &Integration,
    verdict: &Verdict,
) -> std::result::Result<Caller, Problem> {
    let name = settings.people.identify(&verdict.by)?;
    if settings.approvals.approvers.contains(&name) {
        Ok(caller(&name, Role::Approver, via))
    } else {
        Err(Problem::new(Code::Forbidden, format!("{name} isn't one of the approvers that Tenantry knows here.")))
    }
}
