//! Times onboarding, from the HTTP request to `succeeded`, beside `kubectl apply --server-side` of the same objects.
//! The contenders take turns on one cluster.
#![allow(clippy::unwrap_used)]

#[path = "../support/mod.rs"]
#[allow(dead_code, unused_imports, reason = "the tests use the rest")]
mod support;

use std::cell::Cell;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use futures::future::join_all;
use serde_json::{Value, json};
use tokio::process::Command;

use crate::support::*;

/// A tenant with three roles, a StorageClass and a network rule: 12 objects with one namespace, and 11 more for each further one.
fn tenant(name: &str, namespaces: usize) -> Value {
    let members =
        ["admin", "editor", "viewer"].map(|role| json!({"kind": "Group", "name": format!("{role}s"), "role": role}));
    let network = json!({"ingress": [{"namespace": "ingress-nginx", "ports": [{"port": 8080}]}]});
    let namespace =
        |index| namespace(&format!("{name}-{index}"), 1).with(json!({"pool": "$-large", "network": network}));
    spec(name, 1).with(json!({"members": members, "storage": ["ssd"], "namespaces": (0..namespaces).map(namespace).collect::<Value>()}))
}

struct Bench {
    app: App,
    count: Cell<u32>,
}

impl Bench {
    fn name(&self) -> String {
        format!("n{}", self.count.replace(self.count.get() + 1))
    }

    fn tenants(&self, count: usize, namespaces: usize) -> Vec<Value> {
        (0..count).map(|_| tenant(&self.name(), namespaces)).collect()
    }

    async fn http(&self, tenants: &[Value]) -> Duration {
        time(join_all(tenants.iter().map(async |spec| self.app.admin.create(spec).await.succeeded()))).await
    }

    async fn terminal(&self, tenants: &[Value]) -> Duration {
        time(async { self.app.terminal(&self.app.admin, "apply -f -", &json!(tenants).to_string()).await.ends(0, &[]) })
            .await
    }

    /// Applies copies of what Tenantry rendered for a tenant, under new names, shared out over `processes` kubectls.
    async fn kubectl(&self, rendered: &Value, copies: usize, processes: usize) -> Duration {
        let (text, original) = (rendered.to_string(), rendered[0]["metadata"]["labels"]["tenant"].as_str().unwrap());
        let copy = |_| {
            serde_json::from_str::<Vec<Value>>(
                &text.replace(original, &format!("{}-{}", self.app.prefix, self.name())).replace('$', &self.app.prefix),
            )
            .unwrap()
        };
        let write = |index| {
            let file = self.app.dir.join(format!("objects-{index}.json"));
            let items: Vec<_> = (0..copies / processes).flat_map(copy).collect();
            std::fs::write(&file, json!({"apiVersion": "v1", "kind": "List", "items": items}).to_string()).unwrap();
            file
        };
        let files: Vec<PathBuf> = (0..processes).map(write).collect();
        let apply = async |file| {
            let mut command = Command::new(self.app.shared.sandbox.kubectl());
            command
                .env("KUBECONFIG", self.app.shared.sandbox.kubeconfig())
                .env("KUBECACHEDIR", self.app.dir.join("cache"));
            let output = command.args(["apply", "--server-side", "-f"]).arg(file).output().await.unwrap();
            assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        };
        time(join_all(files.iter().map(apply))).await
    }

    /// Prints the median of each contender. The first round warms them up, and doesn't count.
    async fn compare(&self, title: &str, rounds: usize, count: usize, namespaces: usize) {
        let mut times: [Vec<Duration>; 4] = Default::default();
        for _ in 0..=rounds {
            let tenants = self.tenants(count, namespaces);
            times[0].push(self.http(&tenants).await);
            let rendered = self
                .app
                .admin
                .read(&format!("/v1/tenants/{}/resources", tenants[0]["name"].as_str().unwrap()))
                .await["items"]
                .take();
            times[1].push(self.terminal(&self.tenants(count, namespaces)).await);
            times[2].push(self.kubectl(&rendered, count, 1).await);
            if count >= 4 {
                times[3].push(self.kubectl(&rendered, count, 4).await);
            }
        }
        let medians = times.map(|mut times| {
            times.get_mut(1..)?.sort();
            times.get(1 + rounds / 2).map(Duration::as_secs_f64)
        });
        println!("\n{title} (median of {rounds})");
        for (contender, median) in
            ["Tenantry, over HTTP", "tenantry apply", "one kubectl", "four kubectls"].iter().zip(medians)
        {
            if let Some((median, ours)) = median.zip(medians[0]) {
                println!("  {contender:<22}{:>9.1} ms{:>8.2} ×", median * 1000.0, median / ours);
            }
        }
    }
}

/// Waits first, so that what the last contender left for the controllers to do isn't counted against this one.
async fn time<T>(work: impl Future<Output = T>) -> Duration {
    tokio::time::sleep(Duration::from_millis(300)).await;
    let started = Instant::now();
    work.await;
    let taken = started.elapsed();
    tokio::time::sleep((taken / 2).min(Duration::from_secs(2))).await;
    taken
}

#[tokio::main]
async fn main() {
    let app = App::start().await;
    app.cluster.add_pool("$-large", 1, json!({"cpu": "10k", "memory": "10Ti", "pods": "100k"})).await;
    eventually(1, async || app.pool_named("$-large").await["nodes"].take()).await;
    let bench = Bench { app, count: Cell::new(1000) };
    bench.compare("One tenant", 31, 1, 1).await;
    bench.compare("A burst of 100 tenants", 3, 100, 1).await;
    bench.compare("One tenant of 100 namespaces", 3, 1, 100).await;
}
