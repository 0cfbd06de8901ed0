//! How Jira answers. Its pages hold two entries, so that every list is paged.

use domain::Timestamp;
use serde_json::{Value, json};

use super::site::{Call, Edit, Record, State, System};
use crate::support::Json;

const PAGE: usize = 2;
/// Each transition's id, name and status.
const WORKFLOW: [(&str, &str, &str); 5] = [
    ("11", "Ask for approval", "Awaiting approval"),
    ("21", "Start", "In Progress"),
    ("31", "Resolve", "Done"),
    ("41", "Ask the requester", "Waiting for requester"),
    ("51", "Cancel", "Cancelled"),
];

pub fn user(system: System, name: &str) -> Value {
    let email = if name.contains('@') { name.into() } else { format!("{name}@example.com") };
    let id =
        if system == System::JiraCloud { json!({"accountId": format!("id:{name}")}) } else { json!({"name": name}) };
    id.with(json!({"displayName": name.to_uppercase(), "emailAddress": email}))
}

fn stamp(time: Timestamp) -> String {
    time.with_timezone(&chrono::FixedOffset::east_opt(7200).unwrap()).format("%FT%T%.3f%z").to_string()
}

fn is_done(record: &Record) -> bool {
    ["Done", "Cancelled", "Declined"].iter().any(|status| record.fields["status"] == *status)
}

fn error(status: u16, message: &str) -> (u16, Value) {
    (status, json!({"errorMessages": [message], "errors": {}}))
}

fn page(call: &Call, list: &str, all: Vec<Value>) -> (u16, Value) {
    let start = call.query.get("startAt").map_or(0, |start| start.parse().unwrap());
    let entries: Vec<_> = all.iter().skip(start).take(PAGE).collect();
    (200, json!({"startAt": start, "maxResults": PAGE, "total": all.len(), list: entries}))
}

pub fn answer(state: &mut State, call: &Call) -> (u16, Value) {
    let is_cloud = call.system == System::JiraCloud;
    let path: Vec<_> = call.path.split('/').skip(2).collect();
    let open = state.records.iter().filter(|(_, record)| !is_done(record));
    let found: Vec<_> =
        open.map(|(id, record)| json!({"id": id.to_string(), "fields": {"updated": stamp(record.updated)}})).collect();
    match path[..] {
        ["api", "3", ..] if !is_cloud => error(404, "No such resource"),
        ["api", _, "search"] if is_cloud => error(410, "The requested API has been removed"),
        ["api", _, "search"] => page(call, "issues", found),
        ["api", _, "search", "jql"] if is_cloud => {
            let start = call.query.get("nextPageToken").map_or(0, |token| token.len());
            let next = (start + PAGE < found.len()).then(|| "x".repeat(start + PAGE));
            let issues: Vec<_> = found.iter().skip(start).take(PAGE).collect();
            (200, json!({"issues": issues, "isLast": next.is_none(), "nextPageToken": next}))
        }
        ["api", _, "user"] => {
            let is_lead = call.query[if is_cloud { "accountId" } else { "username" }].ends_with("lead");
            let groups =
                if is_lead { json!([{"name": "payments-leads"}]) } else { json!([{"name": "payments-admins"}]) };
            (200, json!({"groups": {"size": 1, "items": groups}}))
        }
        ["api", _, "issue", id, ref rest @ ..] | ["servicedeskapi", "request", id, ref rest @ ..] => {
            match id.parse().ok().and_then(|id| state.records.get_mut(&id)) {
                Some(record) if path[0] == "api" => issue(record, call, id, path[1], rest),
                Some(record) => request(record, call, rest),
                None => error(404, "Issue does not exist or you do not have permission to see it."),
            }
        }
        _ => error(404, "No such resource"),
    }
}

fn issue(record: &mut Record, call: &Call, id: &str, version: &str, rest: &[&str]) -> (u16, Value) {
    let is_cloud = call.system == System::JiraCloud;
    let label = |field: &str| field.replace("customfield_", "Question ");
    let entry = |(id, Edit { by, field, value, time }): (usize, &Edit)| {
        let item =
            json!({"field": label(field), "toString": value}).with(json!({"fieldId": is_cloud.then_some(field)}));
        json!({"id": id.to_string(), "author": user(call.system, by), "created": stamp(*time), "items": [item]})
    };
    let history: Vec<_> = record.edits.iter().enumerate().map(entry).collect();
    let offered = WORKFLOW.iter().filter(|(.., status)| !is_done(record) && record.fields["status"] != *status);
    let offered: Vec<_> = offered.collect();
    match (call.method.as_str(), rest) {
        ("GET", []) => {
            let (reporter, category) =
                (user(call.system, &record.reporter), if is_done(record) { "done" } else { "new" });
            let status = json!({"name": record.fields["status"], "statusCategory": {"key": category}});
            let all = record.fields.clone().with(json!({"reporter": reporter, "creator": reporter, "status": status}));
            let asked = call.query["fields"].split(',');
            let fields: Value = asked.clone().map(|field| (field, all[field].clone())).collect();
            let names: Value = asked.map(|field| (field, label(field))).collect();
            let shown: Vec<_> = history.iter().rev().take(if is_cloud { PAGE } else { usize::MAX }).collect();
            let changelog = json!({"total": history.len(), "histories": shown});
            (
                200,
                json!({"id": id, "key": format!("PLAT-{id}"), "fields": fields, "names": names, "changelog": changelog}),
            )
        }
        ("GET", ["changelog"]) if is_cloud => page(call, "values", history),
        ("GET", ["comment"]) => page(call, "comments", record.comments.clone()),
        ("POST", ["comment"]) => {
            let body = &call.body["body"];
            if !if version == "3" { body["type"] == "doc" && body["version"] == 1 } else { body.is_string() } {
                return error(400, "Comment body is not valid!");
            }
            (201, comment(record, call))
        }
        ("GET", ["transitions"]) => {
            let transition = |(id, name, status): &&(_, _, _)| json!({"id": id, "name": name, "to": {"name": status}});
            (200, json!({"transitions": offered.iter().map(transition).collect::<Value>()}))
        }
        ("POST", ["transitions"]) => match offered.iter().find(|(id, ..)| call.body["transition"]["id"] == *id) {
            Some((.., status)) => {
                record.edit("tenantry", "status", json!(status), call.time);
                (204, Value::Null)
            }
            None => error(400, "This transition isn't valid for the issue's status."),
        },
        _ => error(404, "No such resource"),
    }
}

fn comment(record: &mut Record, call: &Call) -> Value {
    let comment = call.body.clone().with(json!({"created": stamp(call.time)}));
    record.comments.push(comment.clone());
    record.updated = call.time;
    comment
}

/// Service Management's own API.
fn request(record: &mut Record, call: &Call, rest: &[&str]) -> (u16, Value) {
    let date = |time: Timestamp| json!({"epochMillis": time.timestamp_millis(), "jira": stamp(time)});
    match (call.method.as_str(), rest) {
        ("POST", ["comment"]) if call.body["body"].is_string() && call.body["public"].is_boolean() => {
            (201, comment(record, call).with(json!({"created": date(call.time)})))
        }
        ("GET", ["approval"]) => {
            let approval = |(id, Edit { by, value, time, .. }): (usize, &Edit)| {
                let decision = if *value == true { "approved" } else { "declined" };
                let approvers = json!([
                    {"approver": user(call.system, "absent"), "approverDecision": "pending"},
                    {"approver": user(call.system, by), "approverDecision": decision},
                ]);
                json!({
                    "id": id.to_string(), "finalDecision": decision, "approvers": approvers,
                    "createdDate": date(Timestamp::UNIX_EPOCH), "completedDate": date(*time),
                })
            };
            (
                200,
                json!({"isLastPage": true, "values": record.approvals.iter().enumerate().map(approval).collect::<Value>()}),
            )
        }
        _ => (400, json!({"errorMessage": "The request isn't valid."})),
    }
}
