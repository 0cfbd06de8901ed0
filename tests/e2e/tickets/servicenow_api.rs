//! How ServiceNow's Table API answers: every value is text, and a field that it doesn't know is passed over.

use domain::Timestamp;
use serde_json::{Value, json};

use super::site::{Call, Edit, Record, State};
use crate::support::Json;

pub fn sys_id(number: u32) -> String {
    format!("{number:a>32}")
}

fn user_id(name: &str) -> String {
    format!("{:b>32}", hex::encode(name))
}

fn stamp(time: Timestamp) -> String {
    time.format("%F %T").to_string()
}

fn item(number: u32, Record { reporter, fields, updated, edits, .. }: &Record) -> Value {
    let is_active = !["3", "4", "7"].iter().any(|closed| fields["status"] == *closed);
    json!({
        "sys_id": sys_id(number), "number": format!("RITM{number:07}"), "state": fields["status"],
        "active": is_active.to_string(), "cat_item.name": fields["item"], "sys_created_by": reporter,
        "sys_updated_on": stamp(*updated), "sys_mod_count": edits.len().to_string(), "comments": "", "work_notes": "",
        "opened_by": user_id(reporter), "opened_by.user_name": reporter, "opened_by.email": format!("{reporter}@example.com"),
    })
}

fn rows(table: &str, number: u32, record: &Record) -> Vec<Value> {
    let variable = |(name, value): (&String, &Value)| {
        let editor = record.edits.iter().rfind(|edit| edit.field == *name).map_or(&record.reporter, |edit| &edit.by);
        json!({
            "request_item": sys_id(number), "sc_item_option.item_option_new.name": name, "sc_item_option.value": value,
            "sc_item_option.sys_updated_by": editor,
        })
    };
    let approval = |(index, Edit { by, field: asked, value, time }): (usize, &Edit)| {
        json!({
            "sys_id": format!("{index:c>32}"), "sysapproval": sys_id(number), "sys_updated_on": stamp(*time),
            "state": if *value == true { "approved" } else { "rejected" }, "sys_updated_by": by,
            "approver.user_name": asked, "approver.email": format!("{asked}@example.com"),
        })
    };
    match table {
        "sc_req_item" => vec![item(number, record)],
        "sc_item_option_mtom" => record.fields.as_object().unwrap().iter().map(variable).collect(),
        "sysapproval_approver" => record.approvals.iter().enumerate().map(approval).collect(),
        _ => vec![json!({"user": user_id("lead"), "group.name": "Payments Leads"})],
    }
}

pub fn answer(state: &mut State, call: &Call) -> (u16, Value) {
    let shown = |row: Value| -> Value {
        call.query["sysparm_fields"].split(',').filter_map(|field| Some((field, row.get(field)?.clone()))).collect()
    };
    let path = call.path.strip_prefix("/api/now/table/").unwrap();
    let Some(id) = path.strip_prefix("sc_req_item/") else {
        let conditions = call.query["sysparm_query"].split('^').filter_map(|part| part.split_once('='));
        let conditions: Vec<_> = conditions.filter(|(field, _)| *field != state.unknown_field).collect();
        let matches =
            |row: &Value| conditions.iter().all(|(field, value)| row.get(field).is_none_or(|own| own == value));
        let all = state.records.iter().flat_map(|(number, record)| rows(path, *number, record)).filter(matches);
        let [offset, limit] = ["sysparm_offset", "sysparm_limit"].map(|name| call.query[name].parse().unwrap());
        return (200, json!({"result": all.skip(offset).take(limit).map(shown).collect::<Value>()}));
    };
    let Some((number, record)) = state.records.iter_mut().find(|(number, _)| sys_id(**number) == id) else {
        return (404, json!({"error": {"message": "No Record found"}, "status": "failure"}));
    };
    for (field, value) in call.body.as_object().into_iter().flatten().filter(|_| call.method == "PATCH") {
        match field.as_str() {
            "state" => record.edit("tenantry", "status", value.clone(), call.time),
            journal => record.comments.push(json!({"body": value, "journal": journal})),
        }
        record.updated = call.time;
    }
    let mut row = shown(item(*number, record));
    if call.query.get("sysparm_display_value").is_some_and(|which| which == "all") {
        for (field, value) in row.as_object_mut().unwrap() {
            let entries: Value = record.comments.iter().filter(|entry| entry["journal"] == **field).cloned().collect();
            *value = json!({"value": value, "display_value": entries.each("/body").to_string()});
        }
    }
    (200, json!({"result": row}))
}
