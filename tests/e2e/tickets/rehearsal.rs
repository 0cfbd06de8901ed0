use serde_json::{Value, json};

use super::*;

#[tokio::test]
async fn an_event_can_be_tried_without_effect() {
    let (mut app, site) = start(System::ServiceNow, "servicenow.yaml", json!({"poll": null})).await;
    app.write_config(example("jira-cloud.yaml"));
    let test = async |app: &App, name: &str, event: Value| {
        let text = event.to_string().replace("general", &app.prefix).replace("billing", &format!("{}-a", app.prefix));
        std::fs::write(app.dir.join("event.json"), text).unwrap();
        app.terminal(&app.admin, &format!("integration test {name} --event event.json --config tenantry.yaml"), "")
            .await
    };
    let plan = ["requester@example.com", "+ Namespace $-a-dev", "requests.memory: 8Gi", "Group $-a-devs"];
    says(&test(&app, "jira", example("jira-event.json")).await.ends(0, &plan), &["move to `Done`"]);
    test(&app, "servicenow", example("servicenow-event.json")).await.ends(0, &plan);
    let edited = |fields| example("jira-event.json").with(json!({"issue": {"fields": fields}}));
    test(&app, "jira", edited(json!({"customfield_10104": 99}))).await.ends(1, &["capacity-exceeded"]);
    test(&app, "jira", edited(json!({"customfield_10101": " "}))).await.ends(1, &["10101: (empty)", "names no tenant"]);
    test(&app, "jira", edited(json!({"issuetype": {"name": "Bug"}}))).await.ends(0, &["matches none"]);
    test(&app, "jura", json!({})).await.ends(1, &["did you mean `jira`?"]);

    // A flow's body has no fields, so the item is read.
    let variables = json!({"item": "Kubernetes tenant", "status": "1", "tenant": "$-b", "cost_center": "cc-1", "pool": "$", "cpu": "20"});
    site.open(1, "lead", variables);
    let event = json!({"sys_id": servicenow_api::sys_id(1)});
    test(&app, "servicenow", event.clone()).await.ends(0, &["[payments-admins]", "Needs approval", "move to `-5`"]);
    assert!(operations(&app).await.is_empty() && site.comments(1).is_empty() && app.cpu("reserved").await == "0");

    let request = json!({"when": {}, "change": "quota", "tenant": "{{a b}}", "values": {"cpu": "{{each cpu}}"}});
    let faulty = json!({"url": "http://example.com", "states": {"failed": "Closed"}, "people": {"emailDomains": null}, "requests": [request]});
    app.write_config(json!({"integrations": {"servicenow": faulty}}));
    let faults =
        ["/url: ", "/states/failed: ", "/people: ", "/0/when: ", "/0/namespace: ", "/0/tenant: ", "/0/values: "];
    test(&app, "servicenow", event).await.ends(1, &faults);
}
