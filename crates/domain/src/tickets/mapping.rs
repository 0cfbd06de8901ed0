//! Maps a ticket's fields to a request.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::{FieldValue, Ticket, template};
use crate::config::{Integration, Mapping, People, TicketChange};
use crate::{ClusterName, Code, MemberName, NamespaceName, Problem, TenantName, quoted};

/// The fields that hold a ticket's position in its workflow. They can delay a request, but aren't part of it.
const WORKFLOW: [&str; 4] = ["status", "state", "stage", "approval"];

fn is_workflow(field: &str) -> bool {
    field.split('.').next().is_some_and(|root| WORKFLOW.contains(&root))
}

/// What a ticket asks for. `values` aren't checked yet.
#[derive(Debug)]
pub struct Wanted {
    pub reporter: MemberName,
    pub tenant: TenantName,
    pub namespace: Option<(NamespaceName, Option<ClusterName>)>,
    pub values: Value,
}

impl Integration {
    /// Returns the first mapping that matches. Once Tenantry has handled a ticket (`is_taken`), its workflow fields are
    /// ignored, so that it still matches as it moves on.
    pub fn mapping(&self, ticket: &Ticket, is_taken: bool) -> Option<&Mapping> {
        let holds = |(field, wanted): (&String, &String)| {
            let is_wanted = |value: &String| value.to_lowercase() == wanted.trim().to_lowercase();
            (is_taken && is_workflow(field)) || ticket.texts(field).iter().any(is_wanted)
        };
        self.requests.iter().find(|mapping| mapping.when.iter().all(holds))
    }
}

impl Mapping {
    /// Returns a text that changes only when the ticket's request changes. It is stored, so its form must not change.
    pub fn fingerprint(&self, ticket: &Ticket) -> String {
        let template = self.template();
        let fields = template::fields(&template).filter(|field| !is_workflow(field) && field != "key");
        let values: BTreeMap<_, _> = fields.map(|field| (field.clone(), ticket.texts(&field))).collect();
        json!([ticket.reporter.account, self.when, values]).to_string()
    }

    pub fn read(&self, ticket: &Ticket, people: &People) -> Result<Wanted, Problem> {
        let reporter = people.identify(&ticket.reporter)?;
        self.check_authors(ticket, people)?;
        let mut values = BTreeMap::from([("reporter".to_owned(), vec![reporter.to_string()])]);
        for field in template::fields(&self.template()).filter(|field| field != "reporter") {
            let name = |value: &FieldValue| match value {
                FieldValue::Person(person) => people.identify(person).map(|name| name.to_string()),
                FieldValue::Text(text) => Ok(text.clone()),
            };
            let texts = ticket.values(&field).iter().map(name).collect::<Result<_, _>>()?;
            values.insert(field, texts);
        }
        let filled = template::fill(&self.template(), &|field| values.get(field).cloned().unwrap_or_default());
        let filled = filled.unwrap_or_default();
        if self.change != TicketChange::Delete && filled["values"].is_null() {
            return Err(Problem::new(Code::Invalid, "The ticket asks for no change: its fields are empty."));
        }
        let tenant = named(&filled, "tenant")?;
        let namespace = match self.namespace {
            Some(_) => Some((named(&filled, "namespace")?, named(&filled, "cluster")?)),
            None => None,
        };
        Ok(Wanted { reporter, tenant, namespace, values: filled["values"].clone() })
    }

    /// A request has its reporter's rights, so whoever else can edit the ticket mustn't be able to write it.
    fn check_authors(&self, ticket: &Ticket, people: &People) -> Result<(), Problem> {
        let is_trusted = |account: &str| {
            account == ticket.reporter.account || people.agents.iter().any(|agent| agent == account || agent == "*")
        };
        match self.fields().iter().find(|field| !is_workflow(field) && !is_trusted(ticket.author(field))) {
            Some(field) => {
                let detail = format!(
                    "The field {field} was written by {}, who isn't the reporter and may not ask in their name.",
                    quoted(ticket.author(field))
                );
                Err(Problem::new(Code::Forbidden, detail))
            }
            None => Ok(()),
        }
    }
}

fn named<T: DeserializeOwned>(filled: &Value, what: &str) -> Result<T, Problem> {
    Deserialize::deserialize(&filled[what]).map_err(|rule| {
        let detail = match filled[what] {
            Value::Null => format!("The ticket names no {what}."),
            _ => format!("The {what}'s name {rule}."),
        };
        Problem::new(Code::Invalid, detail)
    })
}
