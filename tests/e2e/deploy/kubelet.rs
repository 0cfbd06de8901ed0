//! Runs a pod's container from the real image, with buildah, since the sandbox has no kubelet.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use base64::prelude::*;
use domain::items;
use serde_json::{Value, json};
use tokio::process::Command;

use super::run;
use crate::support::*;

pub struct Kubelet<'a> {
    app: &'a App,
    images: tempfile::TempDir,
}

impl<'a> Kubelet<'a> {
    /// Builds the image.
    pub async fn start(app: &'a App) -> Option<Self> {
        let is_root = rustix::process::geteuid().is_root();
        outside("buildah, as root,", tool("buildah").filter(|_| is_root))?;
        let tools = Path::new(ROOT).join("target/tools/tofu");
        let tools = outside("OpenTofu", Some(tools).filter(|tools| tools.exists()))?;
        let kubelet = Self { app, images: tempfile::tempdir().unwrap() };
        let folder = kubelet.images.path().display();
        let storage = format!("[storage]\ndriver = 'vfs'\ngraphroot = '{folder}/graph'\nrunroot = '{folder}/run'\n");
        std::fs::write(kubelet.images.path().join("storage.conf"), storage).unwrap();
        run(kubelet.command(format!("{ROOT}/scripts/build-image-offline")).arg(BINARY).arg(tools)).await.ends(0, &[]);
        run(kubelet.command("buildah").args(["from", "--pull-never", "--name=pod", "tenantry"])).await.ends(0, &[]);
        Some(kubelet)
    }

    fn command(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = Command::new(program);
        command.env_clear().env("PATH", std::env::var_os("PATH").unwrap()).env("BUILDAH_ISOLATION", "chroot");
        command.env("CONTAINERS_STORAGE_CONF", self.images.path().join("storage.conf"));
        command
    }

    /// As the pod says, except that it listens on free ports of loopback.
    pub async fn container(&self, pod: &Value) -> Command {
        let (container, mut command) = (&pod["spec"]["containers"][0], self.command("buildah"));
        command.arg("run");
        for mount in items(&container["volumeMounts"]) {
            let volume = items(&pod["spec"]["volumes"]).iter().find(|volume| volume["name"] == mount["name"]).unwrap();
            let (folder, mode) = (self.volume(pod, volume).await, if mount["readOnly"] == true { "ro" } else { "rw" });
            command.arg(format!("--volume={}:{}:{mode}", folder.display(), self.text(&mount["mountPath"])));
        }
        for variable in items(&container["env"]) {
            let value = match variable["valueFrom"].get("secretKeyRef") {
                Some(from) => self.text(&self.secret(&from["name"]).await[self.text(&from["key"])]),
                None => self.text(&variable["value"]),
            };
            let value = if value.starts_with("0.0.0.0:") { "127.0.0.1:0" } else { &value };
            command.arg(format!("--env={}={value}", self.text(&variable["name"])));
        }
        let port = reqwest::Url::parse(&self.text(&cluster_of(self.app)["server"])).unwrap().port().unwrap();
        command.arg("--env=KUBERNETES_SERVICE_HOST=127.0.0.1").arg(format!("--env=KUBERNETES_SERVICE_PORT={port}"));
        let entry = "--format={{index .OCIv1.Config.Entrypoint 0}}";
        let entry = run(self.command("buildah").args(["inspect", entry, "pod"])).await.ends(0, &[]);
        command.args(["pod", "--", entry.trim()]).args(items(&container["args"]).iter().map(|word| self.text(word)));
        command
    }

    async fn volume(&self, pod: &Value, volume: &Value) -> PathBuf {
        let cluster = &self.app.cluster;
        let files = if let Some(map) = volume.get("configMap") {
            cluster.get(&format!("tenantry-system:configmaps/{}", self.text(&map["name"]))).await["data"].take()
        } else if let Some(secret) = volume.get("secret") {
            self.secret(&secret["secretName"]).await
        } else if volume.get("projected").is_some() {
            let path =
                format!("tenantry-system:serviceaccounts/{}/token", self.text(&pod["spec"]["serviceAccountName"]));
            let token = cluster.create(&path, &json!({"spec": {}})).await["status"]["token"].take();
            let authority = self.decoded(&cluster_of(self.app)["certificate-authority-data"]);
            json!({"token": token, "ca.crt": authority, "namespace": "tenantry-system"})
        } else {
            json!({})
        };
        let folder = tempfile::tempdir_in(self.images.path()).unwrap().keep();
        std::fs::set_permissions(&folder, std::fs::Permissions::from_mode(0o777)).unwrap();
        for (name, text) in files.as_object().unwrap() {
            std::fs::write(folder.join(name), self.text(text)).unwrap();
        }
        folder
    }

    async fn secret(&self, name: &Value) -> Value {
        let secret = self.app.cluster.get(&format!("tenantry-system:secrets/{}", self.text(name))).await;
        secret["data"].as_object().unwrap().iter().map(|(key, value)| (key, self.decoded(value))).collect()
    }

    fn decoded(&self, value: &Value) -> String {
        String::from_utf8(BASE64_STANDARD.decode(self.text(value)).unwrap()).unwrap()
    }

    fn text(&self, value: &Value) -> String {
        value.as_str().unwrap().replace('$', &self.app.prefix)
    }
}

/// The sandbox's entry in its kubeconfig.
pub fn cluster_of(app: &App) -> Value {
    let kubeconfig = std::fs::read(app.shared.sandbox.kubeconfig()).unwrap();
    domain::document::one_yaml(&kubeconfig).unwrap()["clusters"][0]["cluster"].take()
}
