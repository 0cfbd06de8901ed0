//! From a ticket to an operation, and back.

mod rehearsal;
mod request;
mod visit;

use domain::*;
use uuid::Uuid;

pub use self::rehearsal::Rehearsal;
pub use self::visit::Visit;
use crate::Intake;

/// Why a visit ended early. It is to be made again.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    TicketClient(#[from] integrations::tickets::Error),
    #[error(transparent)]
    Store(#[from] store::Error),
    #[error(transparent)]
    Intake(#[from] crate::Error),
    #[error("the visit took too long")]
    TooSlow,
}

pub type Result<T> = std::result::Result<T, Error>;

/// Tells a refusal, which is an answer for the ticket, from what may go away by itself.
fn answer<T>(result: crate::Result<T>) -> Result<std::result::Result<T, Problem>> {
    match result {
        Err(crate::Error::Refused(problem)) if problem.code != Code::Unavailable => Ok(Err(*problem)),
        other => Ok(Ok(other?)),
    }
}

fn caller(subject: &str, role: Role, via: &IntegrationName) -> Caller {
    Caller { subject: subject.into(), groups: Vec::new(), roles: [role].into(), via: Some(via.to_string()) }
}

impl Intake {
    /// As its requester may see it.
    async fn operation_of_ticket(&self, via: &IntegrationName, id: Option<Uuid>) -> Result<Option<Operation>> {
        let Some(id) = id else { return Ok(None) };
        let operation = self.visible(&Caller::tenantry(), id).await?;
        let requester = caller(&operation.requested_by, Role::Requester, via);
        Ok(Some(operation.shown_to(&requester)))
    }
}
