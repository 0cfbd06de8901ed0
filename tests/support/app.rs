use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::sync::atomic::{AtomicU32, Ordering};

use rustix::process::{Pid, Signal, kill_process};
use sandbox::NodePool;
use serde_json::{Value, json};
use tokio::io::AsyncWriteExt;
use tokio::process::{Child, Command};

use super::{Answer, BINARY, Caller, Json, Kubernetes, Shared, eventually, shared};

/// A Tenantry of a test's own: the real binary, as an API and a worker with the shipped role.
/// Its pool has two nodes of 20 CPU, 40Gi and 110 pods.
pub struct App {
    pub shared: &'static Shared,
    pub prefix: String,
    pub dir: PathBuf,
    pub config: Value,
    pub env: Vec<(&'static str, String)>,
    pub cluster: Kubernetes,
    pub admin: Caller,
    pub approver: Caller,
    /// A requester, who is the admin of each tenant that [`super::spec`] makes.
    pub lead: Caller,
    apis: Vec<Child>,
    worker: Option<Child>,
}

pub struct Output {
    pub code: i32,
    pub out: String,
    /// Standard output and standard error.
    pub all: String,
}

impl App {
    pub async fn start() -> Self {
        Self::with(json!({})).await
    }

    /// With a merge patch over the configuration.
    pub async fn with(config: Value) -> Self {
        Self::prepare(shared().await).await.launch(config).await
    }

    /// Everything but the processes.
    pub async fn prepare(shared: &'static Shared) -> Self {
        static COUNT: AtomicU32 = AtomicU32::new(0);
        let prefix = format!("t{}x", COUNT.fetch_add(1, Ordering::Relaxed));
        let dir = shared.sandbox.dir().join(&prefix);
        std::fs::create_dir(&dir).unwrap();
        let cluster = shared.cluster(&prefix).await;
        cluster.add_pool("$", 2, json!({"cpu": "20", "memory": "40Gi", "pods": "110"})).await;
        let config = super::template().with(json!({
            "database": {"url": shared.sandbox.database(&prefix).await.unwrap()},
            "clusters": {"local": {"kubeconfig": "../worker.kubeconfig"}},
        }));
        std::fs::copy(shared.issuer.jwks_file(), dir.join("jwks.json")).unwrap();
        std::fs::write(dir.join("secrets.key"), uuid::Uuid::new_v4().to_string()).unwrap();
        let client = reqwest::Client::builder().tls_certs_only([]).no_proxy().build().unwrap();
        let nobody = Caller {
            client,
            url: String::new(),
            prefix: prefix.clone(),
            headers: vec![("content-type", "application/json".into())],
        };
        let (admin, approver, lead) = (nobody.clone(), nobody.clone(), nobody);
        Self {
            shared,
            prefix,
            dir,
            config,
            env: Vec::new(),
            cluster,
            admin,
            approver,
            lead,
            apis: Vec::new(),
            worker: None,
        }
    }

    pub async fn launch(mut self, config: Value) -> Self {
        self.write_config(config);
        assert!(self.command("migrate").status().await.unwrap().success());
        self.reconfigure(json!({})).await;
        self
    }

    pub fn write_config(&mut self, patch: Value) {
        self.config = self.config.take().with(patch);
        std::fs::write(self.dir.join("tenantry.yaml"), self.config.to_string().replace('$', &self.prefix)).unwrap();
    }

    /// Restarts both processes under a changed configuration, and waits until the worker has seen the cluster.
    pub async fn reconfigure(&mut self, patch: Value) {
        self.stop_worker().await;
        self.apis.clear();
        self.write_config(patch);
        let since = chrono::Utc::now();
        self.start_worker();
        self.admin.url = self.start_api().await;
        (self.admin, self.approver) =
            (self.caller("admin", "platform-admin", &[]), self.caller("approver", "approver", &[]));
        self.lead = self.caller("lead", "requester", &[]);
        self.seen_since(since).await;
    }

    /// Waits until all that is known of the clusters is newer than this.
    pub async fn seen_since(&self, since: domain::Timestamp) {
        let is_fresh =
            |time: &Value| time.as_str().is_some_and(|time| time.parse::<domain::Timestamp>().unwrap() > since);
        eventually(true, async || {
            domain::items(&self.admin.read("/v1/clusters").await["items"].each("/observedAt")).iter().all(is_fresh)
        })
        .await;
    }

    /// Writes the files that the sandbox's settings for OpenTofu name, and a `tofu` that runs a line of shell first.
    pub async fn equip_with(&mut self, tofu: &Path, first: &str) {
        let write = |name: &str, text: &str| std::fs::write(self.dir.join(name), text).unwrap();
        write("states.key", &sandbox::secret());
        write(
            "provisioner.url",
            &sandbox::provisioner(self.config["database"]["url"].as_str().unwrap()).await.unwrap(),
        );
        write("tofu", &format!("#!/bin/sh\n{first}\nexec '{}' \"$@\"\n", tofu.display()));
        std::fs::set_permissions(self.dir.join("tofu"), PermissionsExt::from_mode(0o700)).unwrap();
        self.env.push(("PATH", std::env::var("PATH").unwrap()));
    }

    /// The binary with this app's configuration. Its standard error is added to [`Self::log`].
    pub fn command(&self, name: &str) -> Command {
        let log =
            std::fs::File::options().create(true).append(true).open(self.dir.join(format!("{name}.log"))).unwrap();
        let mut command = Command::new(BINARY);
        command.arg(name).arg("--config").arg(self.dir.join("tenantry.yaml")).stderr(log).kill_on_drop(true);
        command.env_clear().envs(self.env.iter().cloned());
        command
    }

    /// Starts one more API process, and answers with its URL.
    pub async fn start_api(&mut self) -> String {
        let before = self.addresses().len();
        self.apis.push(self.command("api").env("TENANTRY_LISTEN", "127.0.0.1:0").spawn().unwrap());
        eventually(before + 1, async || self.addresses().len()).await;
        format!("http://{}", self.addresses()[before])
    }

    fn addresses(&self) -> Vec<String> {
        let lines = self.log("api").into_iter();
        lines.filter_map(|line| line["fields"]["address"].as_str().map(String::from)).collect()
    }

    pub fn log(&self, process: &str) -> Vec<Value> {
        let text = std::fs::read_to_string(self.dir.join(format!("{process}.log"))).unwrap_or_default();
        text.lines().filter_map(|line| serde_json::from_str(line).ok()).collect()
    }

    pub fn start_worker(&mut self) {
        self.worker = Some(self.command("worker").spawn().unwrap());
    }

    pub async fn stop_worker(&mut self) {
        if let Some(mut worker) = self.worker.take() {
            signal(&worker, Signal::TERM);
            assert!(worker.wait().await.unwrap().success());
        }
    }

    pub async fn kill_worker(&mut self) {
        self.worker.take().unwrap().kill().await.unwrap();
    }

    pub fn token(&self, subject: &str, role: &str, groups: &[&str]) -> String {
        let groups: Vec<_> = groups.iter().map(|group| group.to_string()).collect();
        self.shared.issuer.token(subject, &[role.into()], &groups).unwrap()
    }

    pub fn caller(&self, subject: &str, role: &str, groups: &[&str]) -> Caller {
        self.bearer(&self.token(subject, role, groups))
    }

    pub fn bearer(&self, token: &str) -> Caller {
        self.admin.with_header("authorization", &format!("Bearer {token}"))
    }

    pub async fn database(&self) -> sqlx::PgConnection {
        <sqlx::PgConnection as sqlx::Connection>::connect(self.config["database"]["url"].as_str().unwrap())
            .await
            .unwrap()
    }

    /// Onboards a tenant as the platform-admin.
    pub async fn onboard(&self, spec: Value) -> Value {
        self.admin.create(&spec).await.succeeded()
    }

    /// Approves what awaits approval, and sees it succeed.
    pub async fn approve(&self, asked: Answer) -> Value {
        self.approver.decide(&asked.awaits(), "approve").await.succeeded()
    }

    pub async fn tenant(&self, name: &str) -> Value {
        self.admin.read(&format!("/v1/tenants/{name}")).await
    }

    /// Each item as `type Kind/name`.
    pub async fn drift(&self, tenant: &str) -> Vec<String> {
        let drift = self.admin.read(&format!("/v1/tenants/{tenant}/drift")).await;
        let line = |item: &Value| format!("{} {}/{}", item["type"], item["kind"], item["name"]).replace('"', "");
        domain::items(&drift["items"]).iter().map(line).collect()
    }

    pub async fn pool_named(&self, name: &str) -> Value {
        let pools = self.admin.read("/v1/clusters/local/pools?limit=500").await;
        domain::items(&pools["items"]).iter().find(|pool| pool["name"] == name).cloned().unwrap_or_default()
    }

    /// One of the amounts of CPU in the books of the app's pool.
    pub async fn cpu(&self, amount: &str) -> Value {
        self.pool_named("$").await[amount]["cpu"].take()
    }

    /// Runs a terminal command in the app's folder.
    pub async fn terminal(&self, who: &Caller, line: &str, input: &str) -> Output {
        let token = who.headers.iter().find_map(|(_, value)| value.strip_prefix("Bearer ")).unwrap();
        let mut command = Command::new(BINARY);
        command.args(line.replace('$', &self.prefix).split(' ')).current_dir(&self.dir).env_clear();
        command.env("TENANTRY_URL", &who.url).env("TENANTRY_TOKEN", token);
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        // A command that asks nothing may be gone before its input is written.
        let _ = child.stdin.take().unwrap().write_all(input.replace('$', &self.prefix).as_bytes()).await;
        let output = child.wait_with_output().await.unwrap();
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).replace(&self.prefix, "$");
        Output {
            code: output.status.code().unwrap(),
            out: text(&output.stdout),
            all: text(&output.stdout) + &text(&output.stderr),
        }
    }
}

impl Output {
    /// Its standard output, given that it ended with this code and said all of this.
    #[track_caller]
    pub fn ends(self, code: i32, saying: &[&str]) -> String {
        assert!(
            self.code == code && saying.iter().all(|text| self.all.contains(text)),
            "exit {}:\n{}",
            self.code,
            self.all
        );
        self.out
    }
}

/// A loopback port that refuses connections, and that nobody else is given. A server of the test's can listen on it.
pub fn held_port() -> tokio::net::TcpSocket {
    let socket = tokio::net::TcpSocket::new_v4().unwrap();
    socket.set_reuseaddr(true).unwrap();
    socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
    socket
}

pub fn signal(child: &Child, signal: Signal) {
    kill_process(Pid::from_raw(child.id().unwrap() as i32).unwrap(), signal).unwrap();
}

impl Shared {
    pub async fn cluster(&self, prefix: &str) -> Kubernetes {
        Kubernetes { client: self.sandbox.client().await.unwrap(), prefix: prefix.into(), user: None }
    }
}

impl Kubernetes {
    /// Its nodes are tainted, so that no other test's pods land on them.
    pub async fn add_pool(&self, name: &str, nodes: u32, allocatable: Value) {
        let (name, allocatable) = (name.replace('$', &self.prefix), serde_json::from_value(allocatable).unwrap());
        sandbox::add_pool(&self.client, &NodePool { name, nodes, allocatable, tainted: true }).await.unwrap();
    }
}
