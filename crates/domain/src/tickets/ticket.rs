//! A ticket and its people, in the same form for every ticket system.

use std::collections::BTreeMap;
use std::ops::Deref;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::config::{People, TicketSystem};
use crate::{Code, MemberName, Metadata, Problem, Timestamp, items, quoted};

/// A Jira issue's number or a ServiceNow `sys_id`, in its one spelling. It is safe in a path and in a query.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TicketId(String);

impl TicketId {
    pub fn read(system: TicketSystem, id: &Value) -> Option<Self> {
        let id = text(id)?;
        if system == TicketSystem::Servicenow {
            (id.len() == 32 && id.bytes().all(|byte| byte.is_ascii_hexdigit())).then(|| Self(id.to_lowercase()))
        } else {
            id.parse::<u64>().ok().map(|number| Self(number.to_string()))
        }
    }
}

impl Deref for TicketId {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

/// An open ticket, as a poll finds it.
#[derive(Debug, Serialize)]
pub struct Listed {
    pub id: TicketId,
    /// Differs after each change.
    pub version: String,
}

#[derive(Clone, Debug)]
pub struct Ticket {
    pub id: TicketId,
    /// What people call it, such as `PLAT-12`.
    pub key: String,
    pub is_closed: bool,
    pub reporter: Person,
    pub fields: Value,
    /// The account that made it, which wrote each field that `editors` lacks.
    pub creator: String,
    /// For each field, the account that last changed it.
    pub editors: BTreeMap<String, String>,
    /// The moves to a status that approves or rejects.
    pub moves: Vec<Verdict>,
}

impl Ticket {
    /// A field's values: none if it is empty, and several if it is a list. Dots lead into it.
    pub fn values(&self, field: &str) -> Vec<&Value> {
        let nested = || field.split('.').fold(&self.fields, |value, key| &value[key]);
        let value = self.fields.get(field).unwrap_or_else(nested);
        let all = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
        all.iter().filter(|value| text(value).is_some()).collect()
    }

    pub fn texts(&self, field: &str) -> Vec<String> {
        self.values(field).into_iter().filter_map(text).collect()
    }

    pub(super) fn author(&self, field: &str) -> &str {
        let editor = self.editors.get(field).or_else(|| self.editors.get(field.split('.').next()?));
        editor.unwrap_or(&self.creator)
    }
}

/// A form's value as its reader sees it, without the spaces around it: an option's label, a rich text's words.
pub fn text(value: &Value) -> Option<String> {
    let text = match value {
        Value::Null | Value::Array(_) => return None,
        Value::String(text) => text.clone(),
        Value::Object(_) if value["type"] == "doc" => words(value),
        Value::Object(_) => return ["accountId", "value", "name", "key"].iter().find_map(|key| text(&value[key])),
        other => other.to_string().trim_end_matches(".0").into(),
    };
    Some(text.trim().to_owned()).filter(|text| !text.is_empty())
}

/// The text of a node in the Atlassian Document Format.
fn words(node: &Value) -> String {
    let inner = items(&node["content"]).iter().map(words);
    node["text"].as_str().map_or_else(|| inner.chain(["\n".into()]).collect(), Into::into)
}

/// Someone, as a ticket system knows them.
#[derive(Clone, Debug, Default)]
pub struct Person {
    /// Jira Cloud's account id, or else the user name.
    pub account: String,
    pub email: Option<String>,
}

impl Person {
    /// From a user in Jira's form.
    pub fn read(user: &Value) -> Option<Self> {
        user.get("accountId").or(user.get("displayName"))?;
        Some(Self { account: text(user)?, email: text(&user["emailAddress"]) })
    }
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
    /// It wasn't made before this, by the ticket system's clock.
    pub time: Timestamp,
}
