//! A loopback proxy between a worker and the real API server, which lets a test see its calls and get in their way.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, mpsc};

use actix_web::web::{self, Bytes};
use actix_web::{HttpRequest, HttpResponse, HttpServer};
use futures::{AsyncBufReadExt, StreamExt};
use kube::config::{KubeConfigOptions, Kubeconfig};
use serde_json::{Value, json};

use super::{App, eventually, shared};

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
    /// It reaches the API server, and the connection is cut. A watch is cut at the event that it is decided for.
    LandAndCut,
    /// A watch stays open, and tells of nothing more.
    FallSilent,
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
        let mut app = App::prepare(shared().await).await;
        (Self::before(&mut app).await, app.launch(config).await)
    }

    /// For an app that hasn't been launched.
    pub async fn before(app: &mut App) -> Self {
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
        app.write_config(json!({"clusters": {"local": {"kubeconfig": "proxy.kubeconfig"}}}));
        proxy
    }

    pub fn decide(&self, rule: impl FnMut(&Call) -> Fate + Send + 'static) {
        *self.rule.lock().unwrap() = Box::new(rule);
    }

    pub fn heal(&self) {
        self.decide(|_| Fate::Pass);
    }

    /// Keeps a run in the middle of its next write. The whole proxy stands still until the gate is opened or dropped,
    /// so don't give it another rule meanwhile.
    pub fn hold_next_write(&self) -> Gate {
        let (key, opened) = mpsc::channel();
        let is_reached = Arc::new(AtomicBool::new(false));
        let gate = Gate { is_reached: is_reached.clone(), key };
        self.decide(move |call| {
            if call.is_write() {
                is_reached.store(true, Ordering::Relaxed);
                // Nothing is ever sent: this returns once the key is dropped.
                let _ = opened.recv();
            }
            Fate::Pass
        });
        gate
    }

    /// Those since this was last asked.
    pub fn calls(&self) -> Vec<Call> {
        std::mem::take(&mut self.calls.lock().unwrap())
    }
}

/// See [`Proxy::hold_next_write`].
pub struct Gate {
    is_reached: Arc<AtomicBool>,
    key: mpsc::Sender<()>,
}

impl Gate {
    pub async fn reached(&self) {
        eventually(true, async || self.is_reached.load(Ordering::Relaxed)).await;
    }

    pub fn open(self) {
        drop(self.key);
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
            let lines = match upstream.request_stream(forwarded).await {
                Ok(events) => Box::pin(events).lines(),
                Err(kube::Error::Api(refusal)) => return status(refusal.code).json(refusal),
                Err(_) => return cut(),
            };
            let rule = proxy.rule.clone();
            status(200).streaming(lines.filter_map(move |line| {
                let fate = rule.lock().unwrap()(&call);
                async move {
                    match fate {
                        Fate::Hang => None,
                        Fate::FallSilent => std::future::pending().await,
                        Fate::LandAndCut => Some(Err(std::io::Error::other("cut"))),
                        _ => Some(line.map(|line| Bytes::from(line + "\n"))),
                    }
                }
            }))
        }
        _ => {
            let Ok(answer) = upstream.send(forwarded.map(Into::into)).await else { return cut() };
            let (parts, body) = answer.into_parts();
            match (fate, body.collect_bytes().await) {
                (Fate::LandAndHang, _) => std::future::pending().await,
                (Fate::LandAndFail, _) => status(500).finish(),
                (Fate::LandAndCut, _) | (_, Err(_)) => cut(),
                (_, Ok(body)) => status(parts.status.as_u16()).body(body),
            }
        }
    }
}

/// actix closes the connection when a body fails.
fn cut() -> HttpResponse {
    HttpResponse::Ok().streaming(futures::stream::iter([Err::<Bytes, _>(std::io::Error::other("cut"))]))
}
