use std::collections::BTreeSet;
use std::path::Path;
use std::sync::atomic::{AtomicU16, Ordering};
use std::sync::{Arc, Mutex};

use actix_web::{HttpRequest, HttpResponse, HttpServer, web};
use base64::prelude::*;
use serde_json::{Value, json};
use tokio::process::{Child, Command};

use crate::support::*;

async fn app() -> App {
    App::with(json!({"webhooks": {"keyFiles": ["secrets.key"], "allowedRanges": ["127.0.0.0/8", "::1/128"]}})).await
}

/// The subscription's path, and its secret.
async fn subscribe(app: &App, url: &str, events: &[&str]) -> (String, String) {
    let made = app.admin.post("/v1/webhooks", &json!({"url": url, "events": events})).await.is(201);
    (format!("/v1/webhooks/{}", made["id"].as_str().unwrap()), made["secret"].as_str().unwrap().into())
}

async fn log(app: &App, webhook: &str) -> Value {
    app.admin.read(&format!("{webhook}/deliveries")).await["items"].take()
}

/// Answers every call with one status, or never if that is 0. It also serves as a proxy that forwards nothing.
#[derive(Clone, Default)]
struct Receiver {
    port: u16,
    status: Arc<AtomicU16>,
    calls: Arc<Mutex<Vec<Value>>>,
}

impl Receiver {
    fn start(status: u16) -> Self {
        let receiver = Self { status: Arc::new(status.into()), ..Self::default() };
        let state = web::Data::new(receiver.clone());
        let app = move || actix_web::App::new().app_data(state.clone()).default_service(web::to(Self::answer));
        let server = HttpServer::new(app).workers(1).disable_signals().bind("127.0.0.1:0").unwrap();
        let port = server.addrs()[0].port();
        tokio::spawn(server.run());
        Self { port, ..receiver }
    }

    async fn answer(request: HttpRequest, receiver: web::Data<Self>) -> HttpResponse {
        let id = request.headers().get("webhook-id").map(|id| id.to_str().unwrap());
        receiver.calls.lock().unwrap().push(json!({"id": id, "target": request.uri().to_string()}));
        match receiver.status.load(Ordering::Relaxed).try_into() {
            Ok(status) => HttpResponse::build(status).insert_header(("location", "/elsewhere")).finish(),
            Err(_) => std::future::pending().await,
        }
    }

    fn url(&self, host: &str) -> String {
        format!("http://{host}:{}/hook", self.port)
    }

    fn calls(&self) -> Value {
        json!(*self.calls.lock().unwrap())
    }
}

#[tokio::test]
async fn the_reference_library_verifies_deliveries_across_an_outage_a_restart_and_rotations() {
    let python = Path::new(ROOT).join("target/tools/clients/bin/python");
    let Some(python) = outside("standardwebhooks", python.exists().then_some(python)) else { return };
    let mut app = app().await;
    let socket = held_port();
    let (address, heard) = (socket.local_addr().unwrap(), app.dir.join("heard"));
    let receive = async |secret: &str| -> Child {
        let mut command = Command::new(&python);
        command.arg(format!("{ROOT}/examples/webhooks/receiver.py")).arg(address.port().to_string());
        command.env("WEBHOOK_SECRET", secret).stderr(std::fs::File::create(heard.with_extension("log")).unwrap());
        command.stdout(std::fs::File::options().create(true).append(true).open(&heard).unwrap());
        let child = command.kill_on_drop(true).spawn().unwrap();
        eventually(true, async || tokio::net::TcpStream::connect(address).await.is_ok()).await;
        child
    };
    let prefix = app.prefix.clone();
    let verified = async || {
        let lines = std::fs::read_to_string(&heard).unwrap().replace(&prefix, "$");
        lines.lines().flat_map(serde_json::from_str::<Value>).collect::<Value>().each("/tenant")
    };
    let (webhook, secret) = subscribe(&app, &format!("http://{address}/"), &["operation.succeeded"]).await;
    let mut receiver = receive(&secret).await;
    app.onboard(spec("a", 1)).await;
    eventually(json!(["delivered"]), async || log(&app, &webhook).await.each("/state")).await;
    assert_eq!(verified().await, json!(["$-a"]));

    receiver.kill().await.unwrap();
    app.onboard(spec("b", 1)).await;
    eventually(true, async || log(&app, &webhook).await[0]["attempts"].mentions("refused")).await;
    app.kill_worker().await;
    let mut receiver = receive(&secret).await;
    app.start_worker();
    eventually(json!(["$-a", "$-b"]), verified).await;

    // The receiver still has the old secret, and the key is replaced too.
    let rotated = app.admin.post(&format!("{webhook}/rotate"), &Value::Null).await.is(200);
    std::fs::write(app.dir.join("new.key"), "a key of thirty-two bytes or more\n").unwrap();
    app.reconfigure(json!({"webhooks": {"keyFiles": ["new.key", "secrets.key"]}})).await;
    eventually(2, async || app.log("worker").iter().filter(|line| line.mentions("was put under")).count()).await;
    app.reconfigure(json!({"webhooks": {"keyFiles": ["new.key"]}})).await;
    app.onboard(spec("c", 1)).await;
    eventually(json!(["$-a", "$-b", "$-c"]), verified).await;
    eventually("delivered", async || log(&app, &webhook).await[0]["state"].clone()).await;

    let last = app.admin.post(&format!("{webhook}/rotate"), &json!({"keepOldFor": "0s"})).await.is(200);
    app.onboard(spec("d", 1)).await;
    eventually(401, async || log(&app, &webhook).await[0]["attempts"][0]["status"].clone()).await;
    receiver.kill().await.unwrap();
    let _receiver = receive(last["secret"].as_str().unwrap()).await;
    app.admin.post(&format!("{webhook}/replay"), &Value::Null).await.is(202);
    eventually(json!(["$-a", "$-b", "$-c", "$-d"]), verified).await;

    let stored = sqlx::query_scalar::<_, String>("SELECT w::text FROM webhooks w");
    let stored = stored.fetch_one(&mut app.database().await).await.unwrap();
    let shown = [app.admin.read("/v1/webhooks").await, app.admin.read("/v1/events?limit=500").await];
    let everything = json!([stored, shown, app.log("api"), app.log("worker")]);
    for secret in [&secret, rotated["secret"].as_str().unwrap(), last["secret"].as_str().unwrap()] {
        let encoded = secret.strip_prefix("whsec_").unwrap();
        let bytes = hex::encode(BASE64_STANDARD.decode(encoded).unwrap());
        assert!(!everything.mentions(encoded) && !everything.mentions(&bytes));
    }
}

#[tokio::test]
async fn a_silent_receiver_holds_up_nobody_and_only_2xx_is_success() {
    let mut app = app().await;
    app.reconfigure(json!({"worker": {"concurrency": 1}})).await;
    let [silent, sound, moved, gone] = [0, 204, 307, 410].map(Receiver::start);
    let (to_silent, _) = subscribe(&app, &silent.url("127.0.0.1"), &["*"]).await;
    let (to_sound, _) = subscribe(&app, &sound.url("localhost"), &["operation.*"]).await;
    let (to_moved, _) = subscribe(&app, &moved.url("127.0.0.1"), &["operation.succeeded"]).await;
    let (to_gone, _) = subscribe(&app, &gone.url("127.0.0.1"), &["operation.succeeded"]).await;
    app.onboard(spec("a", 1)).await;
    eventually(json!(vec!["delivered"; 3]), async || log(&app, &to_sound).await.each("/state")).await;
    let types = json!(["operation.succeeded", "operation.started", "operation.requested"]);
    assert_eq!(log(&app, &to_sound).await.each("/event/type"), types);

    eventually(307, async || log(&app, &to_moved).await[0]["attempts"][1]["status"].clone()).await;
    assert!(!moved.calls().mentions("elsewhere"));
    let ids: BTreeSet<_> = domain::items(&moved.calls()).iter().map(|call| call["id"].to_string()).collect();
    assert_eq!(ids, [log(&app, &to_moved).await[0]["id"].to_string()].into());

    eventually(false, async || app.admin.read(&to_gone).await["enabled"].take()).await;
    app.onboard(spec("b", 1)).await;
    assert_eq!(log(&app, &to_gone).await.each("/state"), json!(["failed"]));
    app.admin.post(&format!("{to_gone}/replay"), &Value::Null).await.refused(409, "conflict");
    gone.status.store(200, Ordering::Relaxed);
    app.admin.patch(&to_gone, &json!({"enabled": true})).await.is(200);
    let one = json!({"delivery": log(&app, &to_gone).await[0]["id"]});
    assert_eq!(app.admin.post(&format!("{to_gone}/replay"), &one).await.is(202)["deliveries"], 1);
    eventually(json!([410, 200]), async || log(&app, &to_gone).await[0]["attempts"].each("/status")).await;
    app.admin.post(&format!("{to_sound}/replay"), &one).await.refused(404, "not-found");

    eventually(true, async || log(&app, &to_silent).await.mentions("no answer in 10 seconds")).await;
    app.admin.delete(&to_silent).await.is(204);
    app.admin.get(&to_silent).await.refused(404, "not-found");

    let age = "UPDATE deliveries SET due_at = now() - interval '31 days' WHERE state = 'delivered'";
    sqlx::query(age).execute(&mut app.database().await).await.unwrap();
    app.reconfigure(json!({})).await;
    eventually(json!([]), async || log(&app, &to_gone).await).await;
    assert_eq!(log(&app, &to_moved).await.each("/state"), json!(["pending", "pending"]));
}

#[tokio::test]
async fn loopback_is_reached_only_where_allowed_with_or_without_a_proxy() {
    let mut app = app().await;
    let (receiver, proxy) = (Receiver::start(204), Receiver::start(204));
    let urls = ["127.0.0.1", "localhost", "[::ffff:127.0.0.1]"].map(|host| receiver.url(host));
    let mut webhooks = Vec::new();
    for url in &urls {
        webhooks.push(subscribe(&app, url, &["operation.succeeded"]).await.0);
    }
    let proxy_url = format!("http://localhost:{}", proxy.port);
    app.env.push(("HTTP_PROXY", proxy_url.clone()));
    for (tenant, through) in [("a", None), ("b", Some(&proxy_url))] {
        app.reconfigure(json!({"webhooks": {"allowedRanges": [], "proxy": through}})).await;
        app.onboard(spec(tenant, 1)).await;
        for (url, webhook) in urls.iter().zip(&webhooks) {
            let refusal = app.admin.post("/v1/webhooks", &json!({"url": url})).await.refused(422, "invalid");
            assert!(refusal["errors"].mentions("allowedRanges"));
            eventually(true, async || log(&app, webhook).await[0]["attempts"].mentions("allowedRanges")).await;
        }
    }
    assert_eq!((receiver.calls(), proxy.calls()), (json!([]), json!([])));

    app.reconfigure(json!({"webhooks": {"allowedRanges": ["127.0.0.0/8", "::1/128"]}})).await;
    app.admin.post(&format!("{}/replay", webhooks[1]), &Value::Null).await.is(202);
    eventually(true, async || proxy.calls().mentions(&urls[1])).await;
    assert_eq!(receiver.calls(), json!([]));
}

#[tokio::test]
async fn a_subscription_is_refused_with_its_cause() {
    let mut app = app().await;
    let good = json!({"url": Receiver::start(204).url("127.0.0.1")});
    app.lead.post("/v1/webhooks", &good).await.refused(403, "forbidden");
    let bad = json!({"url": "mailto:someone", "events": ["drift.*", "operation.suceeded"]});
    let refusal = app.admin.post("/v1/webhooks", &bad).await.refused(422, "invalid");
    assert_eq!(refusal["errors"].each("/pointer"), json!(["/url", "/events/1"]));
    assert!(refusal.mentions("did you mean `operation.succeeded`"));
    app.reconfigure(json!({"webhooks": {"keyFiles": []}})).await;
    assert!(app.admin.post("/v1/webhooks", &good).await.refused(409, "conflict").mentions("webhooks.keyFiles"));
    assert_eq!(app.admin.read("/v1/webhooks").await["items"], json!([]));
}
