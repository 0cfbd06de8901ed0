//! One client for every ticket system.

use domain::Timestamp;
use domain::config::{Integration, TicketSystem};
use domain::tickets::{Listed, Ticket, TicketId, Verdict};
use serde_json::Value;
use uuid::Uuid;

use super::error::Result;
use super::http::Http;
use super::jira::{Edition, Jira};
use super::servicenow::ServiceNow;

/// One integration's ticket system.
pub struct TicketClient {
    http: Http,
}

macro_rules! dispatch {
    ($client:ident.$($call:tt)*) => {
        match $client.settings().system {
            TicketSystem::Servicenow => ServiceNow(&$client.http).$($call)*,
            TicketSystem::JiraCloud => Jira { http: &$client.http, edition: Edition::Cloud }.$($call)*,
            TicketSystem::JiraDataCenter => Jira { http: &$client.http, edition: Edition::DataCenter }.$($call)*,
        }
    };
}

impl TicketClient {
    pub fn new(settings: &Integration) -> Result<Self> {
        Ok(Self { http: Http::new(settings)? })
    }

    pub fn settings(&self) -> &Integration {
        &self.http.settings
    }

    pub async fn read(&self, id: &TicketId) -> Result<Ticket> {
        dispatch!(self.read(id).await)
    }

    /// Returns the ticket that an event carries, if any. It may be out of date or forged, so use it only for a dry run.
    pub fn carried_by(&self, id: &TicketId, event: &Value) -> Option<Result<Ticket>> {
        dispatch!(self.carried_by(id, event))
    }

    /// The open tickets that match a query.
    pub async fn list(&self, query: &str) -> Result<Vec<Listed>> {
        dispatch!(self.list(query).await)
    }

    /// The reporter's groups that the configuration lists, by the names that tokens carry.
    pub async fn groups(&self, ticket: &Ticket) -> Result<Vec<String>> {
        let listed = &self.settings().people.groups;
        let theirs = if listed.is_empty() { Vec::new() } else { dispatch!(self.groups(ticket).await)? };
        Ok(theirs.iter().filter_map(|group| listed.get(group).cloned()).collect())
    }

    pub async fn verdicts(&self, ticket: &Ticket) -> Result<Vec<Verdict>> {
        if self.settings().approvals.approvers.is_empty() {
            return Ok(Vec::new());
        }
        dispatch!(self.verdicts(ticket).await)
    }

    /// Adds a plain-text comment that ends in the mark. Returns its time by the ticket system's clock.
    pub async fn comment(&self, id: &TicketId, text: &str, mark: Uuid) -> Result<Timestamp> {
        let mark = mark.simple().to_string();
        dispatch!(self.comment(id, &format!("{text}\n\nTenantry note {mark}"), &mark).await)
    }

    /// Returns a time no earlier than that of the comment with this mark, if there is such a comment.
    pub async fn find(&self, id: &TicketId, mark: Uuid) -> Result<Option<Timestamp>> {
        dispatch!(self.find(id, &mark.simple().to_string()).await)
    }

    /// Moves the ticket to a state. This is idempotent.
    pub async fn move_to(&self, id: &TicketId, state: &str) -> Result<()> {
        dispatch!(self.move_to(id, state).await)
    }
}
