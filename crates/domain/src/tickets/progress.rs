//! The progress of a ticket's sync, and the choice of its next action.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::{Note, Ticket, Verdict};
use crate::config::{Integration, Mapping};
use crate::{Operation, State, Timestamp};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct SyncProgress {
    /// The fingerprint of the request that was last handled.
    pub asked: Option<String>,
    /// The operation that was cancelled for an edit.
    pub replaced: Option<Uuid>,
    /// The state of the operation that was last reported on the ticket.
    pub told: Option<String>,
    /// The notes that are still to be written, in order.
    pub outbox: Vec<Note>,
    pub posted: Option<Posted>,
    /// The verdicts that are older than the posted plan, or were handled already.
    pub spent: BTreeSet<String>,
}

/// A plan that was posted on the ticket in full, and can be approved there.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Posted {
    pub digest: String,
    /// When it was posted, by the ticket system's clock.
    pub time: Timestamp,
}

#[derive(Debug)]
pub enum SyncAction<'a> {
    /// There is nothing to do, for this reason.
    Rest(&'static str),
    Submit(&'a Mapping),
    /// Cancel the operation, to submit what the ticket asks for now.
    Replace(&'a Operation),
    /// Say that the edit changes nothing.
    TooLate(&'a Mapping, &'a Operation),
    Decide(&'a Operation, &'a Verdict),
    /// Cancel the operation, because nobody asks for it any more.
    Withdraw(&'a Operation),
    /// Let a ticket that was refused and closed ask again when it is reopened.
    Forget,
}

impl SyncProgress {
    /// Returns the ticket's operation, unless it was cancelled because the ticket was edited.
    pub fn current(&self, operation: Option<Operation>) -> Option<Operation> {
        operation.filter(|operation| Some(operation.id) != self.replaced || operation.state != State::Cancelled)
    }

    pub fn next<'a>(
        &self,
        settings: &'a Integration,
        ticket: &Ticket,
        verdicts: &'a [Verdict],
        operation: Option<&'a Operation>,
    ) -> SyncAction<'a> {
        let mapping = settings.mapping(ticket, self.asked.is_some());
        let edited = mapping.filter(|mapping| Some(mapping.fingerprint(ticket)) != self.asked);
        let Some(operation) = operation else {
            return match edited {
                _ if ticket.is_closed && self.asked.is_some() => SyncAction::Forget,
                _ if ticket.is_closed => SyncAction::Rest("it is closed"),
                Some(mapping) => SyncAction::Submit(mapping),
                None if mapping.is_some() => SyncAction::Rest("it was refused, and hasn't been edited since"),
                None => SyncAction::Rest("it matches none of the integration's requests"),
            };
        };
        if operation.state != State::AwaitingApproval {
            return edited
                .map_or(SyncAction::Rest("it has had its change"), |mapping| SyncAction::TooLate(mapping, operation));
        }
        if edited.is_some() && !ticket.is_closed {
            return SyncAction::Replace(operation);
        }
        let posted = self.posted.as_ref().filter(|posted| posted.digest == operation.plan.digest);
        let counts = |verdict: &&Verdict| {
            !self.spent.contains(&verdict.id) && posted.is_some_and(|posted| verdict.time > posted.time)
        };
        match verdicts.iter().filter(counts).max_by_key(|verdict| verdict.time) {
            Some(verdict) if mapping.is_some() && edited.is_none() => SyncAction::Decide(operation, verdict),
            _ if ticket.is_closed || mapping.is_none() => SyncAction::Withdraw(operation),
            _ => SyncAction::Rest("its plan awaits an approval"),
        }
    }
}
