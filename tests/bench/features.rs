//! Onboarding through a ticket, hearing of it by webhook, an add-on, and a tenant's life: small and large.

#[path = "../e2e/tickets"]
#[allow(dead_code, reason = "the tests use the rest")]
mod stand_in {
    mod jira_api;
    mod servicenow_api;
    pub mod site;
}

use std::sync::OnceLock;
use std::time::Duration;

use actix_web::{HttpServer, web};
use aws_lc_rs::hmac;
use futures::future::join_all;
use serde_json::json;
use tokio::sync::Semaphore;

use self::stand_in::site::{Site, System, TOKEN};
use crate::bench::Bench;
use crate::meter::{median, settle, show, time};
use crate::support::Json;

const SECRET: &str = "a secret for deliveries";

pub async fn run() {
    let site = OnceLock::new();
    let bench = Bench::start(|app| {
        std::fs::write(app.dir.join("jira.token"), TOKEN).unwrap();
        std::fs::write(app.dir.join("jira.secret"), SECRET).unwrap();
        let url = &site.get_or_init(|| Site::start(System::JiraCloud, &app.prefix)).url;
        let example = domain::document::one_yaml(include_bytes!("../../examples/tickets/jira-cloud.yaml")).unwrap();
        example.with(json!({"integrations": {"jira": {"url": url}}}))
    })
    .await;
    let row = |title: &str, taken| println!("  {title:<66}{:>10}", show(taken));
    println!("\nFeatures");
    for (count, rounds) in [(1, 11), (100, 1)] {
        let taken = median(rounds, async || tickets(&bench, site.get().unwrap(), count).await).await;
        row(&format!("From Jira's event to the closed ticket, {count} at a time"), taken);
    }
    subscribe(&bench).await;
    for (count, rounds) in [(1, 11), (100, 1)] {
        let heard = async || {
            settle().await;
            let asking = bench.http(&bench.tenants(count, 1)).await;
            asking + time(async { HEARD.acquire_many(count as u32).await.unwrap().forget() }).await
        };
        row(&format!("From the request to the webhook's arrival, {count} at a time"), median(rounds, heard).await);
    }
    let with_database = || bench.tenant().with_namespace(json!({"addons": [{"name": "db", "type": "database"}]}));
    row("A tenant with the database add-on", median(3, async || bench.http(&[with_database()]).await).await);
    let (removal, creation) = beside_large_ones(&bench).await;
    row("Beside four new tenants of 100 namespaces: remove a member", removal);
    row("Beside four new tenants of 100 namespaces: a new tenant", creation);
    for (namespaces, title) in [(1, "One namespace:"), (100, "100 namespaces:")] {
        let tenant = bench.tenants(1, namespaces).remove(0).with(json!({"deletionProtection": false}));
        let (admin, name) = (&bench.app.admin, tenant["name"].as_str().unwrap().to_owned());
        let file = tenant.to_string();
        let dry_run = median(5, async || bench.terminal("apply --dry-run -f -", &file, 2).await).await;
        row(&format!("{title} tenantry apply --dry-run"), dry_run);
        settle().await;
        row(&format!("{title} tenantry apply"), bench.apply(&[tenant]).await);
        settle().await;
        let member = format!("/v1/tenants/{name}/members/User/newcomer");
        let added = async { admin.put(&member, &json!({"role": "viewer"})).await.succeeded() };
        row(&format!("{title} add a member"), time(added).await);
        settle().await;
        row(&format!("{title} remove a member"), time(async { admin.delete(&member).await.succeeded() }).await);
        settle().await;
        for line in ["describe", "export"] {
            let taken = median(5, async || bench.terminal(&format!("{line} {name}"), "", 0).await).await;
            row(&format!("{title} tenantry {line}"), taken);
        }
        let deletion = admin.delete(&format!("/v1/tenants/{name}")).await;
        row(&format!("{title} an approved deletion"), time(bench.app.approve(deletion)).await);
    }
}

/// Both are asked for a second after the large ones.
async fn beside_large_ones(bench: &Bench) -> (Duration, Duration) {
    let (large, old, new) = (bench.tenants(4, 100), bench.tenant(), bench.tenant());
    let (lead, member) =
        (&bench.app.lead, format!("/v1/tenants/{}/members/Group/viewers", old["name"].as_str().unwrap()));
    lead.create(&old).await.succeeded();
    let beside = async {
        tokio::time::sleep(Duration::from_secs(1)).await;
        let removal = time(async { bench.app.admin.delete(&member).await.succeeded() });
        tokio::join!(removal, time(async { lead.create(&new).await.succeeded() }))
    };
    tokio::join!(bench.http(&large), beside).1
}

async fn tickets(bench: &Bench, site: &Site, count: usize) -> Duration {
    let open = |name: String| {
        let number = name[1..].parse().unwrap();
        let fields = json!({
            "project": {"key": "PLAT"}, "issuetype": {"name": "New tenant"}, "status": "To Do",
            "customfield_10101": format!("$-{name}"), "customfield_10102": "cc-1", "customfield_10103": {"value": "$"},
        });
        site.open(number, &name, fields);
        number
    };
    let deliver = async |number: u32| {
        let event = json!({"webhookEvent": "jira:issue_created", "issue": {"id": number.to_string()}}).to_string();
        let signature =
            hex::encode(hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, SECRET.as_bytes()), event.as_bytes()));
        let mut jira = bench.app.admin.with_header("x-hub-signature", &format!("sha256={signature}"));
        jira.headers.retain(|(name, _)| *name != "authorization");
        jira.send(reqwest::Method::POST, "/v1/integrations/jira/events", Some(event.into())).await.is(200);
        while site.state().records[&number].fields["status"] != "Done" {
            tokio::time::sleep(Duration::from_millis(2 + count as u64)).await;
        }
    };
    let numbers: Vec<_> = (0..count).map(|_| open(bench.name())).collect();
    settle().await;
    time(join_all(numbers.into_iter().map(deliver))).await
}

/// Has a permit for each delivery that has arrived.
static HEARD: Semaphore = Semaphore::const_new(0);

async fn subscribe(bench: &Bench) {
    let hear = async || {
        HEARD.add_permits(1);
        ""
    };
    let server = HttpServer::new(move || actix_web::App::new().default_service(web::to(hear)));
    let server = server.workers(1).disable_signals().bind("127.0.0.1:0").unwrap();
    let subscription = json!({"url": format!("http://{}", server.addrs()[0]), "events": ["operation.succeeded"]});
    tokio::spawn(server.run());
    bench.app.admin.post("/v1/webhooks", &subscription).await.is(201);
}
