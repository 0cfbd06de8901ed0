//! The other ways to deliver a tenant's objects. Each gets copies of what Tenantry rendered, under new names.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::time::Duration;

use cluster::{Cluster, Credentials};
use domain::{Kind, Metadata, ObjectKey};
use futures::future::join_all;
use serde_json::{Value, json};
use tokio::process::Command;
use tokio::sync::Semaphore;

use crate::bench::{Bench, plugins};
use crate::meter::time;
use crate::support::tool;

pub struct Peers<'a> {
    bench: &'a Bench,
    cluster: Cluster,
    name: String,
    objects: String,
    /// The tenant's export, without its imports.
    resources: String,
}

impl<'a> Peers<'a> {
    pub async fn copying(bench: &'a Bench, tenant: &Value) -> Self {
        let (admin, name) = (&bench.app.admin, tenant["name"].as_str().unwrap().to_owned());
        let objects = admin.read(&format!("/v1/tenants/{name}/resources")).await["items"].to_string();
        let export = admin.read(&format!("/v1/tenants/{name}/export?format=opentofu&folder=true")).await;
        let files = export["files"].as_object().unwrap();
        let text = files.iter().find(|(path, _)| path.contains(&name)).unwrap().1.as_str().unwrap();
        let blocks = text.split_inclusive("\n}\n").filter(|block| !block.trim_start().starts_with("import"));
        let cluster = Credentials::load(Some(&bench.app.shared.sandbox.kubeconfig()), None).await.unwrap().connect();
        Self { bench, cluster, name, objects, resources: blocks.collect() }
    }

    /// Marked as another installation's, as they would be.
    fn copy(&self, text: &str) -> String {
        let renamed = text.replace(&self.name, &format!("$-{}", self.bench.name()));
        renamed.replace('$', &self.bench.app.prefix).replace(domain::labels::INSTALLATION, "example.com/installation")
    }

    fn copies(&self, count: usize) -> Vec<Vec<Value>> {
        (0..count).map(|_| serde_json::from_str(&self.copy(&self.objects)).unwrap()).collect()
    }

    /// A new folder with these files.
    fn folder(&self, files: &[(&str, String)]) -> PathBuf {
        let folder = self.bench.app.dir.join(self.bench.name());
        for (name, text) in files {
            std::fs::create_dir_all(folder.join(name).parent().unwrap()).unwrap();
            std::fs::write(folder.join(name), text).unwrap();
        }
        folder
    }

    /// Only the writes, in Tenantry's stages, on warm connections and with as many at a time as a worker has.
    pub async fn floor(&self, count: usize) -> Duration {
        let (tenants, permits) = (self.copies(count), Semaphore::new(32));
        let create = async |(key, object): (ObjectKey, &Value)| {
            let _permit = permits.acquire().await;
            self.cluster.create(&key, object).await.unwrap();
        };
        let deliver = async |objects: &Vec<Value>| {
            let stage = |key: &ObjectKey| u8::from(key.namespace.is_some()) + u8::from(key.kind == Kind::RoleBinding);
            for due in 0..3 {
                let keyed = objects.iter().map(|object| (key(object), object));
                join_all(keyed.filter(|(key, _)| stage(key) == due).map(create)).await;
            }
        };
        time(join_all(tenants.iter().map(deliver))).await
    }

    pub async fn kubectl(&self, count: usize, processes: usize) -> Duration {
        let list = || json!({"apiVersion": "v1", "kind": "List", "items": self.copies(count / processes).concat()});
        let folders: Vec<_> = (0..processes).map(|_| self.folder(&[("all.json", list().to_string())])).collect();
        let kubectl = self.bench.app.shared.sandbox.kubectl();
        time(join_all(folders.iter().map(|it| run(self.bench, kubectl, it, ["apply", "--server-side", "-f", "."]))))
            .await
    }

    /// One release for all.
    pub async fn helm(&self, count: usize) -> Duration {
        let documents: String = self.copies(count).concat().iter().map(|object| format!("---\n{object}\n")).collect();
        let chart = "{apiVersion: v2, name: tenants, version: 1.0.0}".into();
        let folder = self.folder(&[("Chart.yaml", chart), ("templates/all.yaml", documents)]);
        time(run(self.bench, &tool("helm").unwrap(), &folder, ["install", &self.bench.name(), "."])).await
    }

    /// One state for all, with typed resources. Also answers with its folder. `init` isn't timed.
    pub async fn tofu(&self, count: usize) -> (Duration, PathBuf) {
        let provider = json!({"kubernetes": {"source": "registry.terraform.io/hashicorp/kubernetes"}});
        let folder = self.folder(&[
            ("versions.tf.json", json!({"terraform": {"required_providers": provider}}).to_string()),
            ("main.tf", (0..count).map(|_| self.copy(&self.resources)).collect()),
        ]);
        init(self.bench, &folder).await;
        (time(run(self.bench, &self.bench.tofu, &folder, ["apply", "-auto-approve"])).await, folder)
    }
}

fn key(object: &Value) -> ObjectKey {
    let namespace = &object["metadata"]["namespace"];
    let key = json!({"kind": object["kind"], "cluster": "local", "namespace": namespace, "name": object.name()});
    serde_json::from_value(key).unwrap()
}

pub async fn init(bench: &Bench, folder: &Path) {
    run(bench, &bench.tofu, folder, ["init", &format!("-plugin-dir={}", plugins(&bench.tofu).display())]).await;
}

/// As the cluster's administrator, with a cache that lasts.
pub async fn run(bench: &Bench, program: &Path, folder: &Path, arguments: impl IntoIterator<Item: AsRef<OsStr>>) {
    let (mut command, kubeconfig) = (Command::new(program), bench.app.shared.sandbox.kubeconfig());
    command.args(arguments).current_dir(folder).env_clear().env("HOME", &bench.app.dir);
    let output = command.env("KUBECONFIG", &kubeconfig).env("KUBE_CONFIG_PATH", &kubeconfig).output().await.unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}
