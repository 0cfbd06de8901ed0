//! A ticket and its people, in the same form for every ticket system.

use std::collections::BTreeMap;
use std::ops::Deref;

use serde::{Deserialize, Serialize};

use crate::config::People;
use crate::{Code, MemberName, Problem, Timestamp, quoted};

/// A ticket's id in its ticket system, in its canonical spelling. It is safe in a URL's path and in a query.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TicketId(String);

impl TicketId {
    /// Returns `None` unless the id is made of ASCII letters and digits.
    pub fn new(id: String) -> Option<Self> {
        (!id.is_empty() && id.bytes().all(|byte| byte.is_ascii_alphanumeric())).then_some(Self(id))
    }
}

impl Deref for TicketId {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

/// An open ticket that a poll has found.
#[derive(Debug, Serialize)]
pub struct Listed {
    pub id: TicketId,
    /// This changes whenever the ticket does.
    pub version: String,
}

#[derive(Clone, Debug)]
pub struct Ticket {
    pub id: TicketId,
    /// What people call it, such as `PLAT-12`.
    pub key: String,
    pub is_closed: bool,
    pub reporter: Person,
    /// The values of the fields that [`crate::config::Integration::fields`] names. An empty field has no values, and a
    /// list has several.
    pub fields: BTreeMap<String, Vec<FieldValue>>,
    /// The account that made it, which wrote each field that `editors` lacks.
    pub creator: String,
    /// For each field, the account that last changed it.
    pub editors: BTreeMap<String, String>,
    /// The transitions to a status that approves or rejects.
    pub moves: Vec<Verdict>,
}

/// One value of a ticket's field, as a person reading the ticket sees it.
#[derive(Clone, Debug, PartialEq)]
pub enum FieldValue {
    /// The text is trimmed, and is never empty.
    Text(String),
    Person(Person),
}

impl FieldValue {
    /// A person's text is their account.
    pub fn text(&self) -> &str {
        match self {
            Self::Text(text) => text,
            Self::Person(person) => &person.account,
        }
    }
}

impl Ticket {
    pub fn values(&self, field: &str) -> &[FieldValue] {
        self.fields.get(field).map_or(&[], Vec::as_slice)
    }

    pub fn texts(&self, field: &str) -> Vec<String> {
        self.values(field).iter().map(|value| value.text().into()).collect()
    }

    pub(super) fn author(&self, field: &str) -> &str {
        let editor = self.editors.get(field).or_else(|| self.editors.get(field.split('.').next()?));
        editor.unwrap_or(&self.creator)
    }
}

/// Someone, as a ticket system knows them.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Person {
    /// The id or the user name by which the ticket system identifies the account.
    pub account: String,
    pub email: Option<String>,
}

impl People {
    /// The name that this person's tokens carry.
    pub fn identify(&self, Person { account, email }: &Person) -> Result<MemberName, Problem> {
        let is_ours = |email: &&String| {
            let domain = email.split_once('@').map(|(_, domain)| domain).unwrap_or_default();
            self.email_domains.iter().any(|ours| ours.eq_ignore_ascii_case(domain))
        };
        let by_email = || email.as_ref().filter(is_ours)?.to_ascii_lowercase().parse().ok();
        let by_name = || account.parse().ok().filter(|_| self.same_names);
        self.accounts.get(account).cloned().or_else(by_email).or_else(by_name).ok_or_else(|| {
            let detail = format!(
                "Tenantry can't tell who the account {} is. The platform team can add it under `people`.",
                quoted(account)
            );
            Problem::new(Code::Forbidden, detail)
        })
    }
}

/// An approval or a rejection on a ticket.
#[derive(Clone, Debug)]
pub struct Verdict {
    pub id: String,
    pub approves: bool,
    pub by: Person,
    /// The earliest time at which the decision can have been made, by the ticket system's clock.
    pub time: Timestamp,
}
