use aws_lc_rs::hmac;
use reqwest::Method;
use serde_json::{Value, json};

use super::site::{Mishap, System};
use super::*;

const EVENTS: &str = "/v1/integrations/jira/events";

fn issue(kind: &str, tenant: &str, fields: Value) -> Value {
    let common = json!({
        "project": {"key": "PLAT", "name": "Platform"}, "issuetype": {"name": kind}, "status": "To Do",
        "customfield_10101": format!(" $-{tenant} "), "customfield_10102": "cc-1", "customfield_10103": {"value": "$"},
    });
    common.with(fields)
}

fn onboarding(tenant: &str, cpu: f64) -> Value {
    issue("New tenant", tenant, json!({"customfield_10104": cpu}))
}

async fn signed(app: &App, secret: &str, event: &Value) -> Answer {
    let body = event.to_string().into_bytes();
    let signature = hex::encode(hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, secret.as_bytes()), &body));
    let mut jira = app.admin.with_header("x-hub-signature", &format!("sha256={signature}"));
    jira.headers.retain(|(name, _)| *name != "authorization");
    jira.send(Method::POST, EVENTS, Some(body)).await
}

/// The event's fields are out of date, as a late delivery's are.
async fn deliver(app: &App, number: u32) {
    let issue = json!({"id": number.to_string(), "fields": onboarding("stale", 1.0)});
    let event = json!({"webhookEvent": "jira:issue_updated", "issue": issue});
    assert_eq!(signed(app, SECRET, &event).await.is(200)["queued"], true);
}

#[tokio::test]
async fn tickets_take_a_tenant_from_onboarding_to_deletion() {
    let (app, site) = start(System::JiraCloud, "jira-cloud.yaml", json!({})).await;
    let text = |line| json!({"type": "paragraph", "content": [{"type": "text", "text": line}]});
    let groups = json!({"type": "doc", "version": 1, "content": [text("red, blue"), text("green")]});
    let typed = json!({"customfield_10105": " 8 Gi", "customfield_10106": groups, "summary": "\"{{reporter}}\" 3 M"});
    site.open(1, "Owner", onboarding("a", 2.0).with(typed));
    futures::future::join_all([1; 5].map(|number| deliver(&app, number))).await;
    says(&site.reaches(1, "Done", 1).await, &["succeeded", "Namespaces: $-a-dev", "kubectl", "requests.memory: 8Gi"]);
    let spec = app.tenant("$-a").await["spec"].take();
    assert_eq!(spec["members"].each("/name"), json!(["owner@example.com", "red", "blue", "green"]));
    assert_eq!(spec["displayName"], "\"{{reporter}}\" 3 M");

    // A replay does nothing, even when the idempotency keys are long gone. An edit comes too late.
    sqlx::query("DELETE FROM idempotency_keys").execute(&mut app.database().await).await.unwrap();
    deliver(&app, 1).await;
    settled(&app).await;
    site.edit(1, "Owner", "customfield_10104", 3);
    deliver(&app, 1).await;
    says(&site.reaches(1, "Done", 2).await, &["This edit changes nothing"]);
    let [only] = &operations(&app).await[..] else { panic!("not exactly one operation") };
    assert_eq!([&only["requestedBy"], &only["via"], &only["ticket"]], ["owner@example.com", "jira", "PLAT-1"]);

    // Only the groups that the configuration lists count, and only under their names in tokens.
    app.admin.put("/v1/tenants/$-a/members/Group/payments-admins", &json!({"role": "admin"})).await.succeeded();
    let growth = issue("Quota change", "a", json!({"customfield_10107": "$-a-dev", "customfield_10104": 4.0}));
    for (number, reporter) in [(2, "stranger"), (3, "owner@example.com.example.org"), (4, "lead")] {
        site.open(number, reporter, growth.clone());
        deliver(&app, number).await;
    }
    says(&site.reaches(2, "Waiting for requester", 1).await, &["not-found"]);
    says(&site.reaches(3, "Waiting for requester", 1).await, &["can't tell who"]);
    says(&site.reaches(4, "Done", 1).await, &["requests.cpu: 2 → 4"]);
    assert_eq!(app.cluster.quota("$-a-dev").await["requests.memory"], "8Gi");

    for (number, role, is_member) in [(5, "Viewer", true), (6, "None", false)] {
        let member = json!({"customfield_10108": jira_api::user(System::JiraCloud, "newcomer"), "customfield_10109": {"value": role}});
        site.open(number, "lead", issue("Member change", "a", member));
        deliver(&app, number).await;
        site.reaches(number, "Done", 1).await;
        assert_eq!(app.tenant("$-a").await["spec"].mentions("newcomer@example.com"), is_member);
    }

    site.open(7, "lead", issue("Deletion protection", "a", json!({"customfield_10110": [{"value": "No"}]})));
    deliver(&app, 7).await;
    site.reaches(7, "Done", 1).await;
    site.open(8, "lead", issue("Delete tenant", "a", json!({})));
    deliver(&app, 8).await;
    says(&site.reaches(8, "Awaiting approval", 1).await, &["- Namespace $-a-dev"]);
    site.edit(8, "approver", "status", "Approved");
    deliver(&app, 8).await;
    site.reaches(8, "Done", 2).await;
    app.admin.get("/v1/tenants/$-a").await.refused(404, "not-found");
}

#[tokio::test]
async fn an_approval_counts_for_the_plan_that_was_posted_and_from_an_approver() {
    let approvers = json!({"approvals": {"approvers": ["approver@example.com", "owner@example.com"]}});
    let (app, site) = start(System::JiraCloud, "jira-cloud.yaml", approvers).await;
    let change = async |by: &str, field: &str, value: Value, status: &str, comments: usize| {
        site.edit(1, by, field, value);
        deliver(&app, 1).await;
        site.reaches(1, status, comments).await
    };
    let (cpu, approved, waiting) = ("customfield_10104", json!("Approved"), "Awaiting approval");
    site.open(1, "owner", onboarding("a", 100.0));
    let refusal = change("approver", "status", approved.clone(), "Waiting for requester", 1).await;
    says(&refusal, &["capacity-exceeded", "has 40 cpu available, and this asks for 100"]);
    says(&change("owner", cpu, json!(20), waiting, 2).await, &["requests.cpu: 20", "past 25% of the pool"]);
    says(&change("bystander", "status", approved.clone(), waiting, 3).await, &["isn't one of the approvers"]);
    says(&change("owner", "status", approved.clone(), waiting, 4).await, &["someone else must decide"]);

    // An approval of the old plan doesn't carry over to an edit, and nobody else can edit in the reporter's name.
    settled(&app).await;
    site.edit(1, "owner", cpu, 30);
    says(&change("approver", "status", approved.clone(), waiting, 5).await, &["requests.cpu: 30"]);
    says(&change("bystander", cpu, json!(1), "Waiting for requester", 6).await, &["written by `id:bystander`"]);
    assert_eq!(app.cpu("reserved").await, "0");
    change("owner", cpu, json!(25), waiting, 7).await;
    says(&change("approver", "status", approved, "Done", 8).await, &["Approved by approver@example.com"]);
    assert_eq!(json!(operations(&app).await).each("/state"), json!(["cancelled", "cancelled", "succeeded"]));
    assert_eq!(app.cluster.quota("$-a-dev").await["requests.cpu"], "25");

    for (number, by, status, outcome) in
        [(2, "approver", "Declined", "was rejected"), (3, "owner", "Cancelled", "was cancelled")]
    {
        site.open(number, "owner", onboarding("b", 1.0));
        deliver(&app, number).await;
        site.reaches(number, waiting, 1).await;
        site.edit(number, by, "status", status);
        deliver(&app, number).await;
        says(&site.reaches(number, status, 2).await, &[outcome]);
    }
    // A decision in Tenantry reaches the ticket with no delivery.
    site.open(4, "owner", onboarding("b", 1.0));
    deliver(&app, 4).await;
    site.reaches(4, waiting, 1).await;
    app.approver.decide(operations(&app).await.last().unwrap(), "approve").await.succeeded();
    site.reaches(4, "Done", 2).await;
}

#[tokio::test]
async fn a_delivery_needs_the_secret_which_can_be_rotated() {
    let (app, site) = start(System::JiraCloud, "jira-cloud.yaml", json!({})).await;
    site.open(1, "owner", onboarding("a", 1.0));
    let event = json!({"issue": {"id": 1}});
    signed(&app, "another secret altogether", &event).await.refused(401, "unauthenticated");
    for caller in [app.admin.clone(), app.bearer(""), app.bearer(&SECRET[1..])] {
        caller.post(EVENTS, &event).await.refused(401, "unauthenticated");
    }
    let automation = app.bearer(SECRET);
    automation.post("/v1/integrations/other/events", &event).await.refused(401, "unauthenticated");
    automation.post(EVENTS, &json!({"issue": {"id": "1/../../user"}})).await.refused(422, "invalid");
    automation.send(Method::POST, EVENTS, Some(b"{".into())).await.refused(400, "malformed");
    let comment = event.clone().with(json!({"webhookEvent": "comment_created"}));
    assert_eq!(automation.post(EVENTS, &comment).await.is(200)["queued"], false);

    std::fs::write(app.dir.join("jira.secret"), "\n").unwrap();
    signed(&app, "", &event).await.refused(503, "unavailable");
    settled(&app).await;
    assert_eq!(operations(&app).await.len(), 0);

    // So can the token: the ticket is tried until it is right.
    std::fs::write(app.dir.join("jira.token"), "expired").unwrap();
    std::fs::write(app.dir.join("jira.secret"), format!("{SECRET}\r\nthe secret that follows it\r\n")).unwrap();
    automation.post(EVENTS, &event).await.is(200);
    signed(&app, "the secret that follows it", &json!({"id": "001"})).await.is(200);
    eventually(true, async || json!(app.log("worker")).mentions("401 Unauthorized")).await;
    std::fs::write(app.dir.join("jira.token"), site::TOKEN).unwrap();
    site.reaches(1, "Done", 1).await;
    settled(&app).await;
    let logs = json!([app.log("api"), app.log("worker")]);
    assert!(site.comments(1).len() == 1 && !logs.mentions(SECRET) && !logs.mentions(site::TOKEN));
}

#[tokio::test]
async fn each_comment_is_written_once_through_outages_lost_answers_and_a_crash() {
    let (mut app, site) = start(System::JiraCloud, "jira-cloud.yaml", json!({})).await;
    site.open(1, "owner", onboarding("a", 20.0));
    site.state().mishaps = vec![
        ("GET", "/issue/1", Mishap::Throttled),
        ("POST", "/comment", Mishap::Down),
        ("POST", "/comment", Mishap::AnswerLost),
        ("POST", "/transitions", Mishap::AnswerLost),
        ("POST", "/comment", Mishap::Hangs),
    ];
    let trace = "ab".repeat(16);
    let jira = app.bearer(SECRET).with_header("traceparent", &format!("00-{trace}-{}-01", "cd".repeat(8)));
    jira.post(EVENTS, &json!({"id": 1})).await.is(200);

    // The plan counts as posted from when it landed, and not from when Tenantry found that out.
    eventually(1, async || site.comments(1).len()).await;
    site.edit(1, "approver", "status", "Approved");
    jira.post(EVENTS, &json!({"id": 1})).await.is(200);
    eventually(2, async || site.comments(1).len()).await;
    app.onboard(spec("unhindered", 1)).await;
    app.kill_worker().await;
    app.start_worker();
    says(&site.reaches(1, "Done", 2).await, &["succeeded"]);
    assert_eq!(json!(operations(&app).await).each("/tenant"), json!(["$-a", "$-unhindered"]));

    let retries = app.log("worker").into_iter().filter(|line| line.mentions("a ticket will be tried again"));
    assert!(retries.filter(|line| line["span"]["trace_id"] == trace).count() >= 4);
    assert_eq!(site.state().calls_while_throttled, 0);
}

#[tokio::test]
async fn data_center_is_polled_and_gets_what_was_typed_back_as_plain_text() {
    let settings = json!({"poll": {"every": "1s"}, "people": {"agents": ["agent"]}});
    let (app, site) = start(System::JiraDataCenter, "jira-data-center.yaml", settings).await;
    app.bearer(SECRET).post(EVENTS, &json!({"id": 1})).await.refused(401, "unauthenticated");
    site.state().mishaps = vec![("GET", "/search", Mishap::Down)];
    site.open(1, "owner", onboarding("closed", 1.0).with(json!({"status": "Done"})));
    site.open(2, "owner", issue("Bug", "unrelated", json!({})));
    site.open(3, "owner", onboarding("elsewhere", 1.0).with(json!({"project": {"key": "OTHER"}})));
    site.open(
        4,
        "owner",
        onboarding("a", 1.0).with(json!({"customfield_10102": "{NoFormat}[~admin]", "customfield_10105": "8 GB"})),
    );
    let refusal = site.reaches(4, "Cancelled", 1).await;
    says(&refusal, &["/costCenter: `{ NoFormat}[ ~admin]`", "/namespaces/0/quota/memory: `8GB`"]);
    assert!(refusal.starts_with("{noformat}\n") && refusal.ends_with("\n{noformat}"));

    site.edit(4, "bystander", "customfield_10102", "cc-2");
    site.edit(4, "owner", "customfield_10105", Value::Null);
    site.edit(4, "owner", "status", "To Do");
    says(&site.reaches(4, "Cancelled", 2).await, &["customfield_10102 was written by `bystander`"]);
    // Reopening it asks again, though the values are the same.
    settled(&app).await;
    site.edit(4, "agent", "customfield_10102", "cc-2");
    site.edit(4, "agent", "status", "To Do");
    site.reaches(4, "Done", 3).await;
    assert_eq!(json!(operations(&app).await).each("/requestedBy"), json!(["owner"]));
    assert!((1..=3).all(|number| site.comments(number).is_empty()));
}

#[tokio::test]
async fn service_management_has_its_own_comments_and_approvals() {
    let (app, site) = start(System::JiraCloud, "jira-service-management.yaml", json!({"poll": {"every": "1s"}})).await;
    site.state().mishaps = vec![("POST", "/request/3/comment", Mishap::AnswerLost)];
    for (number, tenant) in [(1, "a"), (2, "b"), (3, "c")] {
        let form = json!({"customfield_10010": {"requestType": {"id": "25", "name": "New tenant"}}});
        site.open(number, "owner", issue("Service request", tenant, form));
        site.answer(number, "approver", "approver", true);
    }
    for number in 1..=3 {
        says(&site.reaches(number, "Awaiting approval", 1).await, &["a review was asked for"]);
    }
    site.answer(2, "approver", "approver", false);
    site.answer(3, "approver", "approver", true);
    says(&site.reaches(2, "Awaiting approval", 2).await, &["was rejected"]);
    site.reaches(3, "Done", 2).await;
    assert_eq!(app.tenant("$-a").await["phase"], "pending");
    assert_eq!(site.state().records[&3].comments[1]["public"], true);
}
