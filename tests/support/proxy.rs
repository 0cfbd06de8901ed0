//! A loopback proxy between a worker and the real API server, which lets a test see its calls and get in their way.

use std::sync::{Arc, Mutex};

use actix_web::web::{self, Bytes};
use actix_web::{HttpRequest, HttpResponse, HttpServer};
use futures::{AsyncBufReadExt, StreamExt, TryStreamExt};
use kube::config::{KubeConfigOptions, Kubeconfig};
use serde_json::{Value, json};

use super::{App, Json, shared};

#[derive(Clone, Debug)]
pub struct Call {
    pub method: String,
    /// With its query.
    pub path: String,
    pub body: String,
}

impl Call {
    pub fn is_write(&self) -> bool {
        self.method != "GET" && !self.path.contains("dryRun") && !self.path.contains("accessreviews")
    }

    pub fn is_watch(&self) -> bool {
        self.path.contains("watch=true")
    }

    pub fn mentions(&self, text: &str) -> bool {
        self.path.contains(text) || self.body.contains(text)
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fate {
    Pass,
    /// It never reaches the API server, and is never answered.
    Hang,
    /// It reaches the API server, and is never answered.
    LandAndHang,
    /// It reaches the API server, and is answered with a 500.
    LandAndFail,
    Status(u16),
}

type Rule = Box<dyn FnMut(&Call) -> Fate + Send>;

#[derive(Clone)]
pub struct Proxy {
    prefix: String,
    rule: Arc<Mutex<Rule>>,
    calls: Arc<Mutex<Vec<Call>>>,
}

impl Proxy {
    /// An app whose worker reaches the cluster through a proxy.
    pub async fn with_app(config: Value) -> (Self, App) {
        let app = App::prepare(shared().await).await;
        let proxy = Self {
            prefix: app.prefix.clone(),
            rule: Arc::new(Mutex::new(Box::new(|_| Fate::Pass))),
            calls: Arc::default(),
        };
        let worker = Kubeconfig::read_from(app.shared.sandbox.dir().join("worker.kubeconfig")).unwrap();
        let mut upstream = kube::Config::from_custom_kubeconfig(worker, &KubeConfigOptions::default()).await.unwrap();
        upstream.default_retry = false;
        let state = web::Data::new((proxy.clone(), kube::Client::try_from(upstream).unwrap()));
        let server =
            HttpServer::new(move || actix_web::App::new().app_data(state.clone()).default_service(web::to(forward)));
        let server = server.workers(1).tcp_nodelay(true).disable_signals().bind("127.0.0.1:0").unwrap();
        let kubeconfig = json!({
            "clusters": [{"name": "proxy", "cluster": {"server": format!("http://{}", server.addrs()[0])}}],
            "contexts": [{"name": "proxy", "context": {"cluster": "proxy"}}],
            "current-context": "proxy",
        });
        tokio::spawn(server.run());
        std::fs::write(app.dir.join("proxy.kubeconfig"), kubeconfig.to_string()).unwrap();
        (proxy, app.launch(config.with(json!({"clusters": {"local": {"kubeconfig": "proxy.kubeconfig"}}}))).await)
    }

    pub fn decide(&self, rule: impl FnMut(&Call) -> Fate + Send + 'static) {
        *self.rule.lock().unwrap() = Box::new(rule);
    }

    pub fn heal(&self) {
        self.decide(|_| Fate::Pass);
    }

    /// Those since this was last asked.
    pub fn calls(&self) -> Vec<Call> {
        std::mem::take(&mut self.calls.lock().unwrap())
    }
}

async fn forward(request: HttpRequest, body: Bytes, state: web::Data<(Proxy, kube::Client)>) -> HttpResponse {
    let (proxy, upstream) = &**state;
    let (method, path) = (request.method().to_string(), request.uri().to_string());
    let call = Call {
        method,
        path: path.replace(&proxy.prefix, "$"),
        body: String::from_utf8_lossy(&body).replace(&proxy.prefix, "$"),
    };
    let fate = proxy.rule.lock().unwrap()(&call);
    proxy.calls.lock().unwrap().push(call.clone());
    let status = |code: u16| HttpResponse::build(code.try_into().unwrap());
    let forwarded = http::Request::builder().method(&*call.method).uri(path).header("content-type", "application/json");
    let forwarded = forwarded.header("user-agent", domain::FIELD_MANAGER).body(body.to_vec()).unwrap();
    match fate {
        Fate::Status(code) => {
            status(code).insert_header(("retry-after", "1")).json(json!({"kind": "Status", "message": "injected"}))
        }
        Fate::Hang if call.is_watch() => status(200).streaming(futures::stream::pending::<std::io::Result<Bytes>>()),
        Fate::Hang => std::future::pending().await,
        _ if call.is_watch() => {
            let lines = Box::pin(upstream.request_stream(forwarded).await.unwrap()).lines();
            let rule = proxy.rule.clone();
            let heard = lines.filter(move |_| std::future::ready(rule.lock().unwrap()(&call) != Fate::Hang));
            status(200).streaming(heard.map_ok(|line| Bytes::from(line + "\n")))
        }
        _ => {
            let (parts, body) = upstream.send(forwarded.map(Into::into)).await.unwrap().into_parts();
            match fate {
                Fate::LandAndHang => std::future::pending().await,
                Fate::LandAndFail => status(500).finish(),
                _ => status(parts.status.as_u16()).body(body.collect_bytes().await.unwrap()),
            }
        }
    }
}
