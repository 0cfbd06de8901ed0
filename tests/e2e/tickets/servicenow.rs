use serde_json::{Value, json};

use super::servicenow_api::sys_id;
use super::site::{Mishap, System};
use super::*;

const EVENTS: &str = "/v1/integrations/servicenow/events";

fn item(name: &str, variables: Value) -> Value {
    json!({"item": name, "status": "1", "tenant": "$-a", "cost_center": "cc-1", "pool": "$", "memory": ""})
        .with(variables)
}

#[tokio::test]
async fn a_flows_calls_lead_through_a_refusal_and_an_approval_to_a_tenant() {
    let (app, site) =
        start(System::ServiceNow, "servicenow.yaml", json!({"poll": null, "internalComments": true})).await;
    let flow = app.bearer(SECRET);
    let call = async || flow.post(EVENTS, &json!({"sys_id": sys_id(1).to_uppercase()})).await.is(200);
    for id in [json!(""), json!(null), json!(format!("{}^NQactive=true", sys_id(1)))] {
        flow.post(EVENTS, &json!({"sys_id": id})).await.refused(422, "invalid");
    }
    flow.post(EVENTS, &example("servicenow-flow-body.json")).await.is(200);

    site.open(1, "owner", item("Kubernetes tenant", json!({"cpu": "[code]<b>@[admin]"})));
    site.answer(1, "approver", "approver", true);
    site.state().mishaps = vec![("PATCH", "", Mishap::Throttled), ("PATCH", "", Mishap::AnswerLost)];
    call().await;
    says(&site.reaches(1, "1", 1).await, &["`[ code]<b>@ [admin]` is not in Kubernetes' notation"]);
    site.edit(1, "owner", "cpu", " 20 ");
    call().await;
    says(&site.reaches(1, "-5", 2).await, &["requests.cpu: 20"]);

    // Neither the early approval, touched again, nor one that someone else gave in the approver's place.
    site.touch_approval(1, 0);
    call().await;
    site.answer(1, "approver", "admin", true);
    call().await;
    says(&site.reaches(1, "-5", 3).await, &["The approval by `admin` doesn't count"]);
    site.answer(1, "approver", "approver", true);
    call().await;
    says(&site.reaches(1, "3", 4).await, &["Namespaces: $-a-dev"]);
    let [only] = &operations(&app).await[..] else { panic!("not exactly one operation") };
    assert_eq!([&only["approvedBy"], &only["ticket"]], ["approver@example.com", "RITM0000001"]);
    assert!(site.state().records[&1].comments.iter().all(|entry| entry["journal"] == "work_notes"));
}

#[tokio::test]
async fn polling_finds_items_and_their_approvals_and_trusts_no_query() {
    let (app, site) = start(System::ServiceNow, "servicenow.yaml", json!({"poll": {"every": "1s"}})).await;
    app.onboard(spec("a", 4).with(json!({"members": [{"kind": "Group", "name": "payments-admins", "role": "admin"}]})))
        .await;
    site.open(1, "lead", item("Laptop", json!({})));
    site.open(2, "lead", item("Kubernetes member", json!({"kind": "group", "member": "crew", "role": "Editor"})));
    site.reaches(2, "3", 1).await;
    site.open(3, "lead", item("Kubernetes quota", json!({"namespace": "$-a", "cpu": "2"})));
    says(&site.reaches(3, "-5", 1).await, &["requests.cpu: 4 → 2"]);

    // With its condition dropped, the query for approvals also finds another item's.
    site.state().unknown_field = "sysapproval";
    site.answer(1, "approver", "approver", true);
    eventually(true, async || json!(app.log("worker")).mentions("whose `sysapproval` is another")).await;
    assert_eq!(operations(&app).await[2]["state"], "awaiting-approval");
    site.state().unknown_field = "";
    site.answer(3, "approver", "approver", true);
    site.reaches(3, "3", 2).await;
    assert_eq!(app.cluster.quota("$-a").await["requests.cpu"], "2");
    assert!(app.tenant("$-a").await["spec"].mentions("crew") && site.comments(1).is_empty());
}

#[tokio::test]
async fn a_plan_with_an_addon_is_posted_only_once_it_is_complete() {
    let Some(mut app) = crate::tofu::app(json!({})).await else { return };
    let mut request = example("servicenow.yaml")["integrations"]["servicenow"]["requests"][0].take();
    let addon = json!({"name": "orders", "type": "database", "values": {"storageGB": "{{number variables.storage}}"}});
    (request["values"]["namespaces"][0]["addons"], request["review"]) = (json!([addon]), json!(true));
    let settings = json!({"poll": {"every": "1s"}, "requests": [request]});
    let (site, config) = connect(&app, System::ServiceNow, "servicenow.yaml", settings);
    app.reconfigure(config).await;
    site.open(1, "owner", item("Kubernetes tenant", json!({"storage": " 50"})));
    says(&site.reaches(1, "-5", 1).await, &["storageGB: 50", "+ postgresql_database.this"]);
    site.answer(1, "approver", "approver", true);
    says(&site.reaches(1, "3", 2).await, &["Approved by approver@example.com"]);
}
