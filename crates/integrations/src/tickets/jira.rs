//! Jira Cloud's REST API 3, Data Center's 2, and Service Management's on either.

use std::collections::BTreeMap;

use chrono::DateTime;

use domain::tickets::{Listed, Ticket, TicketId, Verdict};
use domain::{Timestamp, items};
use reqwest::Method;
use serde_json::{Value, json};

use super::error::{Error, Result, needed, within_limit};
use super::fields::{self, text};
use super::http::Http;
use super::markup::defuse;

#[derive(Clone, Copy)]
pub(super) enum Edition {
    Cloud,
    DataCenter,
}

pub(super) struct Jira<'a> {
    pub http: &'a Http,
    pub edition: Edition,
}

impl Jira<'_> {
    fn api(&self, path: &str) -> String {
        match self.edition {
            Edition::Cloud => format!("/rest/api/3/{path}"),
            Edition::DataCenter => format!("/rest/api/2/{path}"),
        }
    }

    fn issue(&self, id: &str, part: &str) -> String {
        self.api(&format!("issue/{id}{part}"))
    }

    /// Reads a whole list, whether it is paged by offset or by token.
    async fn all(&self, path: &str, query: &[(&str, &str)], list: &str) -> Result<Vec<Value>> {
        let (mut all, mut next) = (Vec::new(), None::<(&str, String)>);
        loop {
            let paging = next.iter().map(|(name, value)| (*name, value.as_str())).chain([("maxResults", "100")]);
            let page = self.http.get(path, &paging.chain(query.iter().copied()).collect::<Vec<_>>()).await?;
            let entries = needed(list, page[list].as_array())?;
            all.extend_from_slice(entries);
            within_limit(&all)?;
            next = match (text(&page["nextPageToken"]), page["total"].as_u64()) {
                _ if entries.is_empty() || page["isLast"] == true => return Ok(all),
                (Some(token), _) => Some(("nextPageToken", token)),
                (_, Some(total)) if total > all.len() as u64 => Some(("startAt", all.len().to_string())),
                _ => return Ok(all),
            };
        }
    }

    pub async fn read(&self, id: &TicketId) -> Result<Ticket> {
        let mapped = self.http.settings.fields();
        let roots = mapped.iter().filter_map(|field| field.split('.').next());
        let fields = roots.chain(["status", "reporter", "creator"]).collect::<Vec<_>>().join(",");
        let mut issue =
            self.http.get(&self.issue(id, ""), &[("fields", &fields), ("expand", "names,changelog")]).await?;
        let shown = needed("the issue's history", issue["changelog"]["histories"].as_array())?.len();
        // Cloud includes only the last hundred changes.
        if issue["changelog"]["total"].as_u64().is_some_and(|total| total > shown as u64) {
            issue["changelog"]["histories"] = self.all(&self.issue(id, "/changelog"), &[], "values").await?.into();
        }
        self.ticket(id, &issue)
    }

    pub fn carried_by(&self, id: &TicketId, event: &Value) -> Option<Result<Ticket>> {
        let issue = event.get("issue").unwrap_or(event);
        issue["fields"].is_object().then(|| self.ticket(id, issue))
    }

    fn ticket(&self, id: &TicketId, issue: &Value) -> Result<Ticket> {
        let (key, mut fields) = (needed("the issue's key", text(&issue["key"]))?, issue["fields"].clone());
        needed("the issue's fields", fields.as_object_mut())?.insert("key".into(), json!(key));
        let person = |user: &Value| fields::person(user).unwrap_or_default();
        let (mut editors, mut moves) = (BTreeMap::new(), Vec::new());
        let mut history: Vec<_> = items(&issue["changelog"]["histories"]).iter().collect();
        history.sort_by_key(|entry| time(&entry["created"]));
        for (entry, item) in
            history.iter().flat_map(|entry| items(&entry["items"]).iter().map(move |item| (entry, item)))
        {
            // Data Center's history has a custom field's name, and not its id.
            let names = issue["names"].as_object().into_iter().flatten();
            let named = names.filter(|(_, name)| item["fieldId"].is_null() && **name == item["field"]);
            for field in named.map(|(id, _)| id.clone()).chain(text(item.get("fieldId").unwrap_or(&item["field"]))) {
                editors.insert(field, person(&entry["author"]).account);
            }
            let approvals = &self.http.settings.approvals;
            let enters = |status: &Option<String>| {
                item["field"] == "status" && status.as_ref().is_some_and(|status| is_named(&item["toString"], status))
            };
            if enters(&approvals.approved_status) || enters(&approvals.rejected_status) {
                moves.push(Verdict {
                    id: format!("history {}", entry["id"]),
                    approves: enters(&approvals.approved_status),
                    by: person(&entry["author"]),
                    time: needed("a change's time", time(&entry["created"]))?,
                });
            }
        }
        Ok(Ticket {
            id: id.clone(),
            key,
            is_closed: fields["status"]["statusCategory"]["key"] == "done",
            reporter: person(&fields["reporter"]),
            creator: person(&fields["creator"]).account,
            fields: fields::read(&fields, self.http.settings.fields()),
            editors,
            moves,
        })
    }

    pub async fn list(&self, query: &str) -> Result<Vec<Listed>> {
        let path = match self.edition {
            Edition::Cloud => self.api("search/jql"),
            Edition::DataCenter => self.api("search"),
        };
        let jql = format!("({query}) AND statusCategory != Done ORDER BY created ASC");
        let listed = |issue: &Value| {
            let id = needed("an issue's id", ticket_id(&issue["id"]))?;
            Ok(Listed { id, version: needed("an issue's `updated`", text(&issue["fields"]["updated"]))? })
        };
        self.all(&path, &[("jql", &jql), ("fields", "updated")], "issues").await?.iter().map(listed).collect()
    }

    pub async fn groups(&self, ticket: &Ticket) -> Result<Vec<String>> {
        let parameter = match self.edition {
            Edition::Cloud => "accountId",
            Edition::DataCenter => "username",
        };
        let who = (parameter, ticket.reporter.account.as_str());
        let user = self.http.get(&self.api("user"), &[who, ("expand", "groups")]).await?;
        Ok(items(&user["groups"]["items"]).iter().filter_map(|group| text(&group["name"])).collect())
    }

    pub async fn verdicts(&self, ticket: &Ticket) -> Result<Vec<Verdict>> {
        let mut verdicts = ticket.moves.clone();
        if !self.http.settings.service_desk {
            return Ok(verdicts);
        }
        let path = format!("/rest/servicedeskapi/request/{}/approval", &*ticket.id);
        let approvals = self.http.get(&path, &[("limit", "100")]).await?;
        for approval in items(&approvals["values"]) {
            let Some(decision @ ("approved" | "declined")) = approval["finalDecision"].as_str() else { continue };
            let agreeing = |one: &&Value| one["approverDecision"] == decision;
            let deciders: Vec<_> = items(&approval["approvers"]).iter().filter(agreeing).collect();
            // Each approver's own time isn't given. Of several, any may have answered as soon as they were asked.
            let since = &approval[if deciders.len() == 1 { "completedDate" } else { "createdDate" }];
            let time = needed("an approval's time", time(since))?;
            for by in deciders.iter().filter_map(|one| fields::person(&one["approver"])) {
                let id = format!("approval {} {}", approval["id"], by.account);
                verdicts.push(Verdict { id, approves: decision == "approved", by, time });
            }
        }
        Ok(verdicts)
    }

    pub async fn comment(&self, id: &TicketId, text: &str, _mark: &str) -> Result<Timestamp> {
        let settings = &self.http.settings;
        let wiki = format!("{{noformat}}\n{}\n{{noformat}}", defuse(text, &["{noformat", "[~"]));
        let (path, body) = match self.edition {
            _ if settings.service_desk => {
                let path = format!("/rest/servicedeskapi/request/{}/comment", &**id);
                (path, json!({"body": wiki, "public": !settings.internal_comments}))
            }
            Edition::Cloud => {
                let block = json!({"type": "codeBlock", "content": [{"type": "text", "text": text}]});
                (self.issue(id, "/comment"), json!({"body": {"type": "doc", "version": 1, "content": [block]}}))
            }
            Edition::DataCenter => (self.issue(id, "/comment"), json!({"body": wiki})),
        };
        needed("the comment's time", time(&self.http.send(Method::POST, &path, &[], Some(body)).await?["created"]))
    }

    pub async fn find(&self, id: &TicketId, mark: &str) -> Result<Option<Timestamp>> {
        let comments = self.all(&self.issue(id, "/comment"), &[], "comments").await?;
        let found = comments.iter().find(|comment| comment["body"].to_string().contains(mark));
        found.map(|comment| needed("a comment's time", time(&comment["created"]))).transpose()
    }

    pub async fn move_to(&self, id: &TicketId, state: &str) -> Result<()> {
        let status =
            self.http.get(&self.issue(id, ""), &[("fields", "status")]).await?["fields"]["status"]["name"].clone();
        if is_named(&status, state) {
            return Ok(());
        }
        let path = self.issue(id, "/transitions");
        let listed = self.http.get(&path, &[]).await?;
        let offered = items(&listed["transitions"]);
        let by_name = offered.iter().find(|one| is_named(&one["name"], state));
        match by_name.or_else(|| offered.iter().find(|one| is_named(&one["to"]["name"], state))) {
            Some(found) if found["to"]["name"] == status => Ok(()),
            Some(found) => self
                .http
                .send(Method::POST, &path, &[], Some(json!({"transition": {"id": found["id"]}})))
                .await
                .map(drop),
            None => {
                let offered = offered.iter().filter_map(|one| text(&one["name"])).collect::<Vec<_>>().join(", ");
                Err(Error::Unmoved(state.into(), format!("its transitions are {offered}")))
            }
        }
    }
}

/// Reads an issue's number.
pub(super) fn ticket_id(id: &Value) -> Option<TicketId> {
    TicketId::new(text(id)?.parse::<u64>().ok()?.to_string())
}

fn is_named(name: &Value, wanted: &str) -> bool {
    text(name).is_some_and(|name| name.to_lowercase() == wanted.trim().to_lowercase())
}

/// Parses a time in the form of Jira's platform API, or in that of Service Management.
fn time(value: &Value) -> Option<Timestamp> {
    match value.as_str() {
        Some(text) => Some(DateTime::parse_from_str(text, "%FT%T%.f%z").ok()?.to_utc()),
        None => DateTime::from_timestamp_millis(value["epochMillis"].as_i64()?),
    }
}
