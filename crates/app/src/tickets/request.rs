//! What a ticket asks, and who decides on it, in the terms of any other caller.

use domain::config::{Integration, Mapping, TicketChange};
use domain::schema::Reader;
use domain::tickets::{Ticket, Verdict, Wanted};
use domain::{Caller, Code, IntegrationName, Member, MemberRole, Operation, Problem, Role};
use serde_json::json;

use uuid::Uuid;

use super::error::{Result, answer};
use crate::app::App;
use crate::submit::{ChangeRequest, NamespaceRef, Origin, SubmitOptions};

pub(super) fn caller(subject: &str, role: Role, via: &IntegrationName) -> Caller {
    Caller { subject: subject.into(), groups: Vec::new(), roles: [role].into(), via: Some(via.to_string()) }
}

/// A ticket's operation, as its requester may see it.
pub(super) async fn operation_of(app: &App, via: &IntegrationName, id: Option<Uuid>) -> Result<Option<Operation>> {
    let Some(id) = id else { return Ok(None) };
    let operation = app.find_operation(&Caller::tenantry(), id).await?;
    let requester = caller(&operation.requested_by, Role::Requester, via);
    Ok(Some(operation.shown_to(&requester)))
}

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
        app: &App,
        origin: Option<Origin<'_>>,
    ) -> Result<std::result::Result<Operation, Problem>> {
        let submission = async {
            let wanted = self.mapping.read(self.ticket, &self.settings.people)?;
            let reporter = Caller { groups: self.groups, ..caller(&wanted.reporter, Role::Requester, self.via) };
            let options =
                SubmitOptions { dry_run: origin.is_none(), review: self.mapping.review, ..SubmitOptions::default() };
            let (tenant, change_request) = (wanted.tenant.clone(), change_request(self.mapping.change, wanted)?);
            Ok(app.submit_from(origin, &reporter, Some(tenant), change_request, &options).await?.shown_to(&reporter))
        };
        answer(submission.await)
    }
}

fn change_request(
    change: TicketChange,
    Wanted { tenant, namespace, mut values, .. }: Wanted,
) -> crate::error::Result<ChangeRequest> {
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
