//! The settings of a ticket system: its address, its users' names, and the requests that its tickets carry.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use strum::Display;
use utoipa::ToSchema;

use super::{Period, is_safe_url};
use crate::tickets::{Standing, template};
use crate::{Faults, MemberName};

#[derive(Clone, Debug, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Integration {
    pub system: TicketSystem,
    pub url: String,
    /// If this is set, the token is this user's password. Otherwise it is a bearer token.
    pub user: Option<String>,
    #[schema(value_type = String)]
    pub token_file: PathBuf,
    /// Each of its lines is a secret that a delivery may use.
    #[schema(value_type = Option<String>)]
    pub webhook_secret_file: Option<PathBuf>,
    pub poll: Option<Poll>,
    /// The issues are Jira Service Management's requests.
    #[serde(default)]
    pub service_desk: bool,
    /// Comments are for agents only.
    #[serde(default)]
    pub internal_comments: bool,
    pub people: People,
    #[serde(default)]
    pub approvals: TicketApprovals,
    /// The name of a Jira transition or status, or the number of a ServiceNow state.
    #[serde(default)]
    pub states: BTreeMap<Standing, String>,
    /// A ticket is read with the first mapping that it matches.
    pub requests: Vec<Mapping>,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, ToSchema)]
#[serde(rename_all = "kebab-case")]
pub enum TicketSystem {
    JiraCloud,
    JiraDataCenter,
    Servicenow,
}

/// What a ticket system supports, as far as it decides which settings are valid.
struct Features {
    has_service_desk: bool,
    /// Whether it has internal comments even without a service desk.
    has_internal_comments: bool,
    approves_by_status: bool,
    has_numbered_states: bool,
}

impl TicketSystem {
    fn features(self) -> Features {
        match self {
            Self::JiraCloud | Self::JiraDataCenter => Features {
                has_service_desk: true,
                has_internal_comments: false,
                approves_by_status: true,
                has_numbered_states: false,
            },
            Self::Servicenow => Features {
                has_service_desk: false,
                has_internal_comments: true,
                approves_by_status: false,
                has_numbered_states: true,
            },
        }
    }
}

#[derive(Clone, Debug, Deserialize, ToSchema)]
pub struct Poll {
    /// JQL, or an encoded query.
    pub query: String,
    #[serde(default = "default_interval")]
    pub every: Period,
}

fn default_interval() -> Period {
    Period(Duration::from_mins(1))
}

/// Maps a ticket system's accounts to the names that tokens carry.
#[derive(Clone, Debug, Default, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct People {
    pub accounts: BTreeMap<String, MemberName>,
    /// Someone with an address in one of these domains goes by that address, in lower case.
    pub email_domains: Vec<String>,
    /// Whether anyone else is identified by their account's name.
    pub same_names: bool,
    /// The ticket system's groups that count, and their names in tokens.
    pub groups: BTreeMap<String, String>,
    /// The accounts that may write a request in its reporter's name. `*` is anyone.
    pub agents: Vec<String>,
}

#[derive(Clone, Debug, Default, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct TicketApprovals {
    /// Who may approve or reject on a ticket, by the names that tokens carry.
    pub approvers: Vec<MemberName>,
    /// Moving a Jira issue to this status approves.
    pub approved_status: Option<String>,
    pub rejected_status: Option<String>,
}

/// What one sort of ticket asks for. `{{field}}` in a text stands for that field's value.
#[derive(Clone, Debug, Deserialize, ToSchema)]
pub struct Mapping {
    /// Fields, and the value that each must have.
    pub when: BTreeMap<String, String>,
    pub change: TicketChange,
    pub tenant: String,
    pub namespace: Option<String>,
    pub cluster: Option<String>,
    #[serde(default)]
    #[schema(value_type = Object)]
    pub values: Value,
    /// Whether the request needs an approval even if no rule requires one.
    #[serde(default)]
    pub review: bool,
}

#[derive(Clone, Copy, Debug, Display, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum TicketChange {
    Onboard,
    Update,
    Quota,
    Member,
    Delete,
}

impl Integration {
    /// Every field that a mapping reads.
    pub fn fields(&self) -> BTreeSet<String> {
        self.requests.iter().flat_map(Mapping::fields).collect()
    }

    pub(super) fn paths(&mut self) -> impl Iterator<Item = &mut PathBuf> {
        std::iter::once(&mut self.token_file).chain(&mut self.webhook_secret_file)
    }

    pub(super) fn check(&self, at: &str, faults: &mut Faults) {
        let mut rule = |is_broken: bool, field: &str, detail: &str| {
            if is_broken {
                faults.add(format!("{at}{field}"), detail);
            }
        };
        let (people, approvals) = (&self.people, &self.approvals);
        let Features { has_service_desk, has_internal_comments, approves_by_status, has_numbered_states } =
            self.system.features();
        let is_address = is_safe_url(&self.url) && !self.url.contains(['@', '?', '#']);
        rule(!is_address, "/url", "must be an https URL, with no user, password or query");
        let has_no_source = self.webhook_secret_file.is_none() && self.poll.is_none();
        rule(has_no_source, "/webhookSecretFile", "is required, unless there is `poll`");
        if let Some(Poll { query, every }) = &self.poll {
            let is_sorted = query.to_lowercase().replace(' ', "").contains("orderby");
            rule(query.trim().is_empty() || is_sorted, "/poll/query", "must be a condition, with no order");
            rule(every.0 < Duration::from_secs(1), "/poll/every", "must be at least 1s");
        }
        rule(self.service_desk && !has_service_desk, "/serviceDesk", "is for Jira only");
        rule(
            self.internal_comments && !has_internal_comments && !self.service_desk,
            "/internalComments",
            "needs `serviceDesk`",
        );
        let knows_nobody = people.accounts.is_empty() && people.email_domains.is_empty() && !people.same_names;
        rule(knows_nobody, "/people", "needs `accounts`, `emailDomains` or `sameNames`");
        let has_status = approvals.approved_status.is_some() || approvals.rejected_status.is_some();
        rule(has_status && !approves_by_status, "/approvals", "can name statuses for Jira only");
        let cannot_approve = approves_by_status && !self.service_desk && approvals.approved_status.is_none();
        rule(cannot_approve && !approvals.approvers.is_empty(), "/approvals/approvedStatus", "is required");
        for (standing, state) in &self.states {
            let detail = "must be the state's number, such as \"3\"";
            rule(has_numbered_states && state.parse::<i32>().is_err(), &format!("/states/{standing}"), detail);
        }
        rule(self.requests.is_empty(), "/requests", "needs at least one request");
        for (index, mapping) in self.requests.iter().enumerate() {
            mapping.check(&format!("{at}/requests/{index}"), faults);
        }
    }
}

impl Mapping {
    pub(crate) fn template(&self) -> Value {
        let values =
            if self.change == TicketChange::Quota { json!({"quota": self.values}) } else { json!(self.values) };
        json!({"tenant": self.tenant, "namespace": self.namespace, "cluster": self.cluster, "values": values})
    }

    pub fn fields(&self) -> BTreeSet<String> {
        template::fields(&self.template()).chain(self.when.keys().cloned()).collect()
    }

    fn check(&self, at: &str, faults: &mut Faults) {
        if self.when.is_empty() || !self.when.keys().all(|field| template::is_field(field)) {
            faults.add(format!("{at}/when"), "must name at least one field, by its id, and its value");
        }
        let is_quota = self.change == TicketChange::Quota;
        for (field, is_given, is_taken) in [
            ("values", !self.values.is_null(), self.change != TicketChange::Delete),
            ("namespace", self.namespace.is_some(), is_quota),
            ("cluster", self.cluster.is_some(), is_quota && self.cluster.is_some()),
        ] {
            if is_given != is_taken {
                let rule = if is_given { "has no meaning" } else { "is required" };
                faults.add(format!("{at}/{field}"), format!("{rule} with `change: {}`", self.change));
            }
        }
        template::check(&self.template(), at, faults);
    }
}
