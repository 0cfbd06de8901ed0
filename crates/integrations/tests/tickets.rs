//! Tickets are read from the vendors' formats into neutral fields. No call is made.
#![allow(clippy::unwrap_used)]

use domain::config::{Integration, TicketSystem};
use domain::tickets::Ticket;
use serde_json::{Value, json};
use tenantry_integrations::tickets::{TicketClient, named_ticket};

fn settings(system: &str, when: Value, values: Value) -> Integration {
    let request = json!({"when": when, "change": "update", "tenant": "shop", "values": values});
    let people = json!({"emailDomains": ["example.com"]});
    let settings = json!({"system": system, "url": "", "tokenFile": "", "people": people, "requests": [request]});
    serde_json::from_value(settings).unwrap()
}

fn ticket(settings: &Integration, event: &Value) -> Ticket {
    let id = named_ticket(settings.system, event).unwrap().unwrap();
    TicketClient::new(settings).unwrap().carried_by(&id, event).unwrap().unwrap()
}

/// Fingerprints are stored, so a different text would make every open ticket look edited.
#[test]
fn jiras_options_users_and_rich_text_give_the_stored_fingerprint() {
    let values = json!({"a": "{{rich}}", "b": "{{option}}", "c": "{{users}}", "d": "{{number}}", "e": "{{empty}}"});
    let settings = settings("jira-cloud", json!({"project.key": "PLAT"}), values);
    let user =
        |id: &str| json!({"accountId": id, "displayName": "Someone", "emailAddress": format!("{id}@Example.com")});
    let paragraph = |text: &str| json!({"type": "paragraph", "content": [{"type": "text", "text": text}]});
    let fields = json!({
        "project": {"key": "PLAT", "name": "Platform"},
        "reporter": user("ana"),
        "creator": user("ana"),
        "rich": {"type": "doc", "content": [paragraph("one"), paragraph("two")]},
        "option": {"id": "10200", "value": " general "},
        "users": [user("bo"), null, user("cy")],
        "number": 4.0,
        "empty": " ",
    });
    let ticket = ticket(&settings, &json!({"issue": {"id": "0042", "key": "PLAT-42", "fields": fields}}));

    let mapping = settings.mapping(&ticket, false).unwrap();
    assert_eq!(&*ticket.id, "42");
    assert_eq!(
        mapping.fingerprint(&ticket),
        r#"["ana",{"project.key":"PLAT"},{"empty":[],"number":["4"],"option":["general"],"rich":["one\ntwo"],"users":["bo","cy"]}]"#
    );
    assert_eq!(
        mapping.read(&ticket, &settings.people).unwrap().values,
        json!({"a": "one\ntwo", "b": "general", "c": "bo@example.com, cy@example.com", "d": "4"})
    );
}

#[test]
fn servicenows_dotted_and_nested_fields_give_the_stored_fingerprint() {
    let settings = settings("servicenow", json!({"cat_item.name": "Tenant"}), json!({"a": "{{variables.cpu}}"}));
    let record = json!({
        "number": "RITM1",
        "active": "true",
        "cat_item.name": "Tenant",
        "sys_created_by": "ana",
        "opened_by.user_name": "ana",
        "variables": {"cpu": "4"},
    });
    let ticket = ticket(&settings, &json!({"sys_id": "AB".repeat(16), "record": record}));

    assert_eq!(*ticket.id, "ab".repeat(16));
    let fingerprint = settings.mapping(&ticket, false).unwrap().fingerprint(&ticket);
    assert_eq!(fingerprint, r#"["ana",{"cat_item.name":"Tenant"},{"variables.cpu":["4"]}]"#);
}

#[test]
fn an_id_in_another_form_is_refused() {
    assert!(named_ticket(TicketSystem::JiraCloud, &json!({"issue": {"id": "PLAT-42"}})).is_err());
    assert!(named_ticket(TicketSystem::Servicenow, &json!({"sys_id": "42"})).is_err());
    assert_eq!(named_ticket(TicketSystem::JiraCloud, &json!({"webhookEvent": "comment_created"})).unwrap(), None);
}
