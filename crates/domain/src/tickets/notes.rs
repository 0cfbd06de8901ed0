//! The comments that Tenantry writes on a ticket, as plain text.

use serde::{Deserialize, Serialize};

use uuid::Uuid;

use super::Standing;
use crate::config::Integration;
use crate::{ApprovalCode, Fault, Handover, Operation, Problem, State, plan_text};

/// The longest comment in bytes. It fits the lowest limit among the ticket systems, which is 32,767 characters.
const LONGEST: usize = 28_000;

/// A comment, and then a move to the state for `standing`.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Note {
    pub text: Option<String>,
    pub standing: Option<Standing>,
    /// The digest of the plan that the comment puts up for approval.
    pub digest: Option<String>,
    /// A marker at the end of the comment, by which a retry finds it. It is saved just before the first attempt.
    pub mark: Option<Uuid>,
}

impl Note {
    /// Lines past the limit are left out.
    pub fn new(lines: impl IntoIterator<Item = String>, standing: Option<Standing>) -> Self {
        let mut text = lines.into_iter().map(|line| plan_text::plain(&line)).collect::<Vec<_>>().join("\n");
        if text.len() > LONGEST {
            text.truncate(text.floor_char_boundary(LONGEST));
            text.push_str("\n… The rest is too long for a comment.");
        }
        Self { text: Some(text), standing, ..Self::default() }
    }

    pub fn refusal(problem: &Problem) -> Self {
        let mut lines = vec![format!("Tenantry refused this request ({}). {}", problem.code, problem.detail)];
        let unsaid = problem.errors.iter().map(Fault::to_string).filter(|fault| !problem.detail.contains(fault));
        lines.extend(unsaid.map(|fault| format!("  {fault}")));
        let pools = problem.fits_in.iter().flatten();
        lines.extend(pools.map(|key| format!("It would fit in the pool {} of {}.", key.pool, key.cluster)));
        lines.push("Nothing was changed. To ask again, edit this ticket while it is open.".into());
        Self::new(lines, Some(Standing::Refused))
    }

    pub fn too_late(Operation { id, state, .. }: &Operation) -> Self {
        let text = format!(
            "This edit changes nothing: a ticket asks for one change, and its operation {id} no longer awaits an \
             approval ({state}). Open a new ticket for another change."
        );
        Self::new([text], None)
    }

    /// `operation` is as its requester may see it.
    pub fn about(operation: &Operation, handover: &[Handover], settings: &Integration) -> Self {
        let Operation { id, tenant, kind, plan, .. } = operation;
        let (standing, outcome) = match operation.state {
            State::Queued | State::Running => return Self { standing: Some(Standing::Running), ..Self::default() },
            State::Planned | State::AwaitingApproval => (Standing::AwaitingApproval, "needs an approval"),
            State::Succeeded => (Standing::Succeeded, "succeeded"),
            State::Failed => (Standing::Failed, "failed"),
            State::Rejected => (Standing::Rejected, "was rejected"),
            State::Cancelled => (Standing::Cancelled, "was cancelled"),
        };
        let mut lines = vec![format!("The request to {kind} the tenant {tenant} {outcome}. Operation {id}.")];
        lines.extend(operation.approved_by.iter().map(|approver| format!("Approved by {approver}.")));
        lines.extend(operation.comment.iter().chain(operation.error.as_ref().map(|error| &error.detail)).cloned());
        for cluster in handover {
            lines.extend(format!("\n{cluster}").lines().map(String::from));
        }
        let volumes = operation.retained_volumes.iter();
        lines.extend(volumes.map(|volume| format!("The volume {} of {} is kept.", volume.name, volume.claim)));
        let mut shown = operation.clone();
        match standing {
            Standing::AwaitingApproval => {}
            Standing::Succeeded => (shown.plan.approval_reasons, shown.plan.warnings) = Default::default(),
            _ => return Self::new(lines, Some(standing)),
        }
        let view: Vec<_> = [String::new()].into_iter().chain(plan_text::lines(&shown)).collect();
        let is_whole = view.iter().map(|line| line.len() + 1).sum::<usize>() < LONGEST - 2000
            && !plan.approval_codes.contains(&ApprovalCode::Adopts);
        let is_offered = standing == Standing::AwaitingApproval && is_whole && !settings.approvals.approvers.is_empty();
        if is_offered {
            lines.push(
                "An approver can decide on this ticket. An approval from before this comment doesn't count.".into(),
            );
        } else if standing == Standing::AwaitingApproval {
            lines.push(format!("An approver decides in Tenantry, and not on this ticket: tenantry approve {id}"));
        }
        Self { digest: is_offered.then(|| plan.digest.clone()), ..Self::new([lines, view].concat(), Some(standing)) }
    }
}
