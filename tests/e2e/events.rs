use serde_json::{Value, json};

use crate::support::*;

#[tokio::test]
async fn the_trail_says_who_asked_approved_and_ran_and_outlives_the_tenant() {
    let app = App::start().await;
    app.lead.create(&spec("a", 1).with(json!({"deletionProtection": false, "ticket": "PLAT-1"}))).await.succeeded();
    app.approve(app.lead.delete("/v1/tenants/$-a?release=true").await).await;
    let trail = async || {
        let events = app.caller("auditor", "auditor", &[]).read("/v1/events?tenant=$-a").await;
        let told = domain::items(&events["items"]).iter().filter(|event| !event["type"].mentions("drift"));
        told.map(|event| format!("{} {}", event["actor"], event["type"]).replace('"', "")).collect::<Vec<_>>()
    };
    let expected = [
        "lead operation.requested",
        "tenantry operation.started",
        "tenantry operation.succeeded",
        "lead operation.requested",
        "tenantry operation.awaiting-approval",
        "approver operation.approved",
        "tenantry operation.started",
        "tenantry operation.succeeded",
        "tenantry tenant.removed",
    ];
    eventually(expected, trail).await;
    assert_eq!(app.lead.read("/v1/operations?tenant=$-a").await["items"].each("/ticket"), json!(["PLAT-1", "PLAT-1"]));
}

#[tokio::test]
async fn a_reader_that_follows_the_cursor_misses_no_event_that_commits_late() {
    let app = App::start().await;
    let (mut slow, mut quick) = (app.database().await, app.database().await);
    let insert = "INSERT INTO events (type, actor, data) VALUES ($1, 'test', '{}')";
    sqlx::query(insert).bind("first").execute(&mut quick).await.unwrap();
    eventually(json!(["first"]), async || app.admin.read("/v1/events").await["items"].each("/type")).await;
    let cursor = app.admin.read("/v1/events").await["nextCursor"].take();
    let after = async || {
        app.admin.read(&format!("/v1/events?cursor={}", cursor.as_str().unwrap())).await["items"].each("/type")
    };

    sqlx::raw_sql("BEGIN").execute(&mut slow).await.unwrap();
    sqlx::query(insert).bind("slow").execute(&mut slow).await.unwrap();
    sqlx::query(insert).bind("quick").execute(&mut quick).await.unwrap();
    assert_eq!(after().await, json!([]));
    sqlx::raw_sql("COMMIT").execute(&mut slow).await.unwrap();
    eventually(json!(["slow", "quick"]), after).await;
}

#[tokio::test]
async fn events_stream_as_they_happen_and_resume_after_the_last_id() {
    let app = App::start().await;
    let open = async |last: &str| {
        let request = reqwest::Client::new().get(format!("{}/v1/events", app.admin.url)).bearer_auth(app.token(
            "auditor",
            "auditor",
            &[],
        ));
        request.header("accept", "text/event-stream").header("last-event-id", last).send().await.unwrap()
    };
    let until_success = async |mut stream: reqwest::Response| {
        let mut text = String::new();
        while !(text.contains("operation.succeeded") && text.ends_with("\n\n")) {
            text += str::from_utf8(&stream.chunk().await.unwrap().unwrap()).unwrap();
        }
        text.lines()
            .filter_map(|line| line.strip_prefix("data: "))
            .map(|data| serde_json::from_str::<Value>(data).unwrap())
            .collect::<Value>()
    };
    let stream = open("0-0").await;
    app.onboard(spec("a", 1)).await;
    let all = until_success(stream).await;
    assert_eq!(all.each("/type"), json!(["operation.requested", "operation.started", "operation.succeeded"]));
    assert_eq!(until_success(open(all[1]["id"].as_str().unwrap()).await).await, json!([all[2]]));
}
