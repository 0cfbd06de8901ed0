//! One sandbox for all tests. Each [`App`] has its own database, pool, API and worker in it.
//!
//! In every path and body that a test sends or gets, `$` stands for its app's own prefix, which is also its pool's name.

mod app;
mod http;
mod kubernetes;
mod proxy;

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use cluster::Credentials;
use domain::config::{SYSTEM_NAMESPACE, WORKER_ACCOUNT};
use sandbox::{Issuer, Options, Sandbox};
use serde_json::{Value, json};
use tokio::sync::OnceCell;

pub use self::app::*;
pub use self::http::*;
pub use self::kubernetes::*;
pub use self::proxy::*;

pub const BINARY: &str = env!("CARGO_BIN_EXE_tenantry");
pub const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/..");

pub struct Shared {
    pub sandbox: Sandbox,
    pub issuer: Issuer,
}

impl Shared {
    /// A bootstrapped sandbox in a folder of its own. The folders of processes that have ended are removed.
    pub async fn start(name: &str, settings: Value) -> Self {
        let root = Path::new(env!("CARGO_TARGET_TMPDIR")).join("sandboxes");
        for old in std::fs::read_dir(&root).into_iter().flatten().flatten() {
            let owner = old.file_name().to_string_lossy().parse().ok().and_then(rustix::process::Pid::from_raw);
            if owner.is_none_or(|owner| rustix::process::test_kill_process(owner).is_err()) {
                let _ = std::fs::remove_dir_all(old.path());
            }
        }
        let dir = root.join(std::process::id().to_string()).join(name);
        let sandbox = Sandbox::start(Options { dir, kubeconfig: None }).await.unwrap();
        let shared = Self { issuer: Issuer::create(sandbox.dir()).unwrap(), sandbox };
        shared.bootstrap(json!({"clusters": {"local": settings}})).await;
        let sandbox = &shared.sandbox;
        sandbox
            .write_kubeconfig_for(SYSTEM_NAMESPACE, WORKER_ACCOUNT, &sandbox.dir().join("worker.kubeconfig"))
            .await
            .unwrap();
        shared
    }

    /// With a merge patch over the configuration.
    pub async fn bootstrap(&self, patch: Value) {
        let config: domain::config::Config = serde_json::from_value(template().with(patch)).unwrap();
        let administrator = Credentials::load(Some(&self.sandbox.kubeconfig()), None).await.unwrap().connect();
        let local = "local".parse().unwrap();
        let pins = administrator.pins(&config.clusters[&local]).await.unwrap();
        administrator.bootstrap(&cluster::manifests::objects(&config, &local, pins).unwrap()).await.unwrap();
    }
}

/// The configuration that `tenantry dev` writes.
fn template() -> Value {
    domain::document::one_yaml(include_bytes!("../../cli/src/dev/tenantry.yaml")).unwrap()
}

/// Something from outside the project that a test needs. Without it the test is skipped, except in CI.
pub fn outside(what: &str, found: Option<PathBuf>) -> Option<PathBuf> {
    if found.is_none() {
        assert!(std::env::var_os("CI").is_none(), "{what} is missing");
        // Past the test harness, which hides what a passing test prints.
        std::io::Write::write_all(&mut std::io::stderr(), format!("skipped: {what} is missing\n").as_bytes()).unwrap();
    }
    found
}

/// A program on PATH, or one that `.ci/run` has installed.
pub fn tool(name: &str) -> Option<PathBuf> {
    let folders = std::fs::read_dir(Path::new(ROOT).join("target/tools")).into_iter().flatten().flatten();
    let mut installed = folders.map(|folder| folder.path().join("bin").join(name));
    outside(name, installed.find(|path| path.exists()).or_else(|| which::which(name).ok()))
}

pub async fn shared() -> &'static Shared {
    static SHARED: OnceCell<Shared> = OnceCell::const_new();
    SHARED.get_or_init(|| Shared::start("shared", json!({}))).await
}

/// Asks until the answer is `expected`.
#[track_caller]
pub fn eventually<T: PartialEq<E> + std::fmt::Debug, E: std::fmt::Debug>(
    expected: E,
    ask: impl AsyncFn() -> T,
) -> impl Future<Output = ()> {
    let (caller, started) = (std::panic::Location::caller(), Instant::now());
    async move {
        loop {
            let answer = ask().await;
            if answer == expected {
                return;
            }
            assert!(
                started.elapsed() < Duration::from_secs(60),
                "at {caller}: expected {expected:?}, and still got {answer:?}"
            );
            tokio::time::sleep(Duration::from_millis(50)).await;
        }
    }
}

/// The least that a request needs: the tenant `$-<name>`, with one namespace of the same name in the app's pool.
pub fn spec(name: &str, cpu: impl Into<Value>) -> Value {
    json!({
        "name": format!("$-{name}"),
        "costCenter": "cc-1",
        "members": [{"kind": "User", "name": "lead", "role": "admin"}],
        "namespaces": [namespace(name, cpu)],
    })
}

pub fn namespace(name: &str, cpu: impl Into<Value>) -> Value {
    json!({"name": format!("$-{name}"), "env": "dev", "pool": "$", "quota": {"cpu": cpu.into(), "memory": "1Gi", "pods": 10}})
}

pub trait Json {
    /// With a merge patch laid over it.
    fn with(self, patch: Value) -> Value;
    /// With a merge patch laid over its first namespace.
    fn with_namespace(self, patch: Value) -> Value;
    /// One field of each of a list's items, by its JSON Pointer.
    fn each(&self, pointer: &str) -> Value;
    /// Whether the text appears anywhere in it.
    fn mentions(&self, text: &str) -> bool;
}

impl Json for Value {
    fn with(mut self, patch: Value) -> Value {
        json_patch::merge(&mut self, &patch);
        self
    }

    fn with_namespace(mut self, patch: Value) -> Value {
        json_patch::merge(&mut self["namespaces"][0], &patch);
        self
    }

    fn each(&self, pointer: &str) -> Value {
        domain::items(self).iter().map(|item| item.pointer(pointer).cloned().unwrap_or_default()).collect()
    }

    fn mentions(&self, text: &str) -> bool {
        self.to_string().contains(text)
    }
}
