//! ServiceNow's Table API, for requested items.

use chrono::NaiveDateTime;
use domain::Timestamp;

use domain::config::Integration;
use domain::tickets::{Listed, Person, Ticket, TicketId, Verdict};
use reqwest::Method;
use serde_json::{Value, json};

use super::error::{Error, Result, needed, within_limit};
use super::fields::{self, text};
use super::http::Http;
use super::markup::defuse;

const ITEMS: &str = "/api/now/table/sc_req_item";
/// The field with the reporter's `sys_id`. Every ticket keeps it, because the reporter's groups are looked up by it.
const OPENED_BY: &str = "opened_by";
const PAGE: usize = 500;
const VARIABLE: [&str; 3] =
    ["sc_item_option.item_option_new.name", "sc_item_option.value", "sc_item_option.sys_updated_by"];

pub(super) struct ServiceNow<'a>(pub &'a Http);

impl ServiceNow<'_> {
    async fn item(&self, id: &str, fields: &str, display: &str) -> Result<Value> {
        let query = [
            ("sysparm_fields", fields),
            ("sysparm_display_value", display),
            ("sysparm_exclude_reference_link", "true"),
        ];
        Ok(self.0.get(&format!("{ITEMS}/{id}"), &query).await?["result"].clone())
    }

    async fn patch(&self, id: &str, change: Value) -> Result<Value> {
        let (path, query) = (format!("{ITEMS}/{id}"), [("sysparm_fields", "state,sys_updated_on")]);
        Ok(self.0.send(Method::PATCH, &path, &query, Some(change)).await?["result"].clone())
    }

    /// A page can be short before the last, because rows that may not be read are dropped after it is cut.
    async fn page(&self, table: &str, query: &str, fields: &str, offset: usize) -> Result<Vec<Value>> {
        let query = [
            ("sysparm_query", &*format!("{query}^ORDERBYsys_id")),
            ("sysparm_fields", fields),
            ("sysparm_exclude_reference_link", "true"),
            ("sysparm_limit", &PAGE.to_string()),
            ("sysparm_offset", &offset.to_string()),
        ];
        needed("a list", self.0.get(&format!("/api/now/table/{table}"), &query).await?["result"].as_array().cloned())
    }

    /// The rows that refer to a record. A condition that ServiceNow can't follow matches every row, so each is checked.
    async fn related(&self, table: &str, reference: &str, id: &TicketId, fields: &[&str]) -> Result<Vec<Value>> {
        let (query, fields) = (format!("{reference}={}", &**id), [fields, &[reference]].concat().join(","));
        let rows = self.page(table, &query, &fields, 0).await?;
        if rows.iter().any(|row| row[reference] != **id) {
            return Err(Error::Unreadable(format!("it has rows of {table} whose `{reference}` is another or hidden")));
        }
        Ok(rows)
    }

    pub async fn read(&self, id: &TicketId) -> Result<Ticket> {
        let mapped = self.0.settings.fields();
        let own =
            mapped.iter().map(String::as_str).filter(|field| !field.starts_with("variables.") && *field != "reporter");
        let always = "number,active,sys_created_by,opened_by,opened_by.user_name,opened_by.email";
        let record = self.item(id, &own.chain([always]).collect::<Vec<_>>().join(","), "false").await?;
        let mut ticket = ticket(id, &record, &self.0.settings)?;
        if mapped.iter().any(|field| field.starts_with("variables.")) {
            for row in self.related("sc_item_option_mtom", "request_item", id, &VARIABLE).await? {
                let [name, value, editor] = VARIABLE.map(|field| needed(field, row.get(field)));
                let field = format!("variables.{}", text(name?).unwrap_or_default());
                ticket.fields.insert(field.clone(), fields::values(value?));
                ticket.editors.insert(field, text(editor?).unwrap_or_default());
            }
        }
        Ok(ticket)
    }

    pub fn carried_by(&self, id: &TicketId, event: &Value) -> Option<Result<Ticket>> {
        event.get("record").map(|record| ticket(id, record, &self.0.settings))
    }

    pub async fn list(&self, query: &str) -> Result<Vec<Listed>> {
        let (query, mut all) = (format!("active=true^{query}"), Vec::new());
        for offset in (0..).step_by(PAGE) {
            let rows = self.page("sc_req_item", &query, "sys_id,sys_updated_on,sys_mod_count", offset).await?;
            if rows.is_empty() {
                break;
            }
            for row in rows {
                let version = format!("{} {}", row["sys_updated_on"], row["sys_mod_count"]);
                all.push(Listed { id: sys_id(&row, "sys_id")?, version });
            }
            within_limit(&all)?;
        }
        Ok(all)
    }

    pub async fn groups(&self, ticket: &Ticket) -> Result<Vec<String>> {
        let user = needed(OPENED_BY, ticket.values(OPENED_BY).first().and_then(|id| ticket_id(&id.text().into())))?;
        let rows = self.related("sys_user_grmember", "user", &user, &["group.name"]).await?;
        Ok(rows.iter().filter_map(|row| text(&row["group.name"])).collect())
    }

    pub async fn verdicts(&self, ticket: &Ticket) -> Result<Vec<Verdict>> {
        let fields = ["sys_id", "state", "sys_updated_on", "sys_updated_by", "approver.user_name", "approver.email"];
        let rows = self.related("sysapproval_approver", "sysapproval", &ticket.id, &fields).await?;
        let verdict = |row: &Value| {
            // A delegate or an administrator can decide in the approver's place. The decision is then theirs.
            let account = needed("sys_updated_by", text(&row["sys_updated_by"]))?;
            let email = text(&row["approver.email"]).filter(|_| row["approver.user_name"] == account);
            let (id, approves) = (format!("{} {}", row["sys_id"], row["state"]), row["state"] == "approved");
            Ok(Verdict { id, approves, by: Person { account, email }, time: time(&row["sys_updated_on"])? })
        };
        rows.iter().filter(|row| row["state"] == "approved" || row["state"] == "rejected").map(verdict).collect()
    }

    fn journal(&self) -> &'static str {
        if self.0.settings.internal_comments { "work_notes" } else { "comments" }
    }

    /// A field that may not be written is skipped without an error, so the entry is looked for.
    pub async fn comment(&self, id: &TicketId, text: &str, mark: &str) -> Result<Timestamp> {
        let entry = json!({self.journal(): defuse(text, &["[code", "[/code", "@[", "${"])});
        let time = time(&self.patch(id, entry).await?["sys_updated_on"])?;
        let unwritten = || Error::Unreadable(format!("it kept no entry; check that {} may be written", self.journal()));
        self.find(id, mark).await?.and(Some(time)).ok_or_else(unwritten)
    }

    /// A journal's entries are its display value. Their times are in the reader's zone and format, so the record's is used.
    pub async fn find(&self, id: &TicketId, mark: &str) -> Result<Option<Timestamp>> {
        let record = self.item(id, &format!("{},sys_updated_on", self.journal()), "all").await?;
        let journal = needed(self.journal(), record[self.journal()]["display_value"].as_str())?;
        journal.contains(mark).then(|| time(&record["sys_updated_on"]["value"])).transpose()
    }

    pub async fn move_to(&self, id: &TicketId, state: &str) -> Result<()> {
        match text(&self.patch(id, json!({"state": state})).await?["state"]) {
            Some(now) if now == state => Ok(()),
            _ => Err(Error::Unmoved(state.into(), "an access rule or a business rule kept its state".into())),
        }
    }
}

/// The reporter is whoever opened it. Anyone can put any name in `requested_for`.
fn ticket(id: &TicketId, record: &Value, settings: &Integration) -> Result<Ticket> {
    let field = |name| needed(name, record.get(name)).map(|value| text(value).unwrap_or_default());
    Ok(Ticket {
        id: id.clone(),
        key: field("number")?,
        is_closed: field("active")? == "false",
        reporter: Person { account: field("opened_by.user_name")?, email: text(&record["opened_by.email"]) },
        creator: field("sys_created_by")?,
        fields: fields::read(record, settings.fields().into_iter().chain([OPENED_BY.into()])),
        editors: Default::default(),
        moves: Vec::new(),
    })
}

/// Reads a `sys_id`.
pub(super) fn ticket_id(id: &Value) -> Option<TicketId> {
    let id = text(id).filter(|id| id.len() == 32 && id.bytes().all(|byte| byte.is_ascii_hexdigit()))?;
    TicketId::new(id.to_lowercase())
}

fn sys_id(row: &Value, field: &str) -> Result<TicketId> {
    needed(field, ticket_id(&row[field]))
}

fn time(value: &Value) -> Result<Timestamp> {
    let time = value.as_str().and_then(|text| NaiveDateTime::parse_from_str(text, "%F %T").ok());
    Ok(needed("sys_updated_on", time)?.and_utc())
}
