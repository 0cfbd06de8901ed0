//! etcd, the API server, the controller manager and the scheduler.

use std::path::Path;
use std::process::Command;

use anyhow::Result;
use kube::Client;
use rustix::process::Signal;
use tokio::sync::Mutex;

use crate::certificates::Certificates;
use crate::files::write_private;
use crate::folder::{Folder, isolated};
use crate::ports::Port;
use crate::process::{Process, Signals};
use crate::programs::ControlPlanePrograms;
use crate::{kubeconfig, pod_deletion, pools, probes};

pub struct ControlPlane {
    /// In the order of stopping: each before those that it depends on.
    pub processes: [Process; 4],
    api_command: Mutex<Command>,
    controllers_command: Mutex<Command>,
    _ports: [Port; 3],
}

impl ControlPlane {
    pub async fn start(folder: &Folder, programs: &ControlPlanePrograms) -> Result<ControlPlane> {
        let home = folder.private("kubernetes")?;
        let certificates = Certificates::in_dir(&home)?;
        let api_port = Port::reserve(folder, "kube-apiserver")?;
        let (etcd_port, peer_port) = (Port::reserve(folder, "etcd")?, Port::reserve(folder, "etcd-peer")?);
        let config = folder.kubeconfig();
        kubeconfig::write_for_administrator(&api_port.https_url(), &certificates, &config)?;
        let client = kubeconfig::client(&config).await?;
        let spawn = |name, mut command: Command| folder.spawn(name, &mut command, Signals::USUAL);

        let etcd = spawn("etcd", etcd(&programs.etcd, &home, &certificates, &etcd_port, &peer_port))?;
        etcd.ready(|| probes::accepts(&etcd_port)).await?;
        let mut api_command = api_server(&programs.api_server, &certificates, &api_port, &etcd_port);
        let api = folder.spawn("kube-apiserver", &mut api_command, Signals::USUAL)?;
        tokio::select! {
            ready = api.ready(|| probes::serves(&client)) => ready?,
            failure = etcd.failure() => return Err(failure),
        }
        let mut controllers_command = controllers(&programs.controllers, &home, &certificates, &config);
        let controllers = folder.spawn("kube-controller-manager", &mut controllers_command, Signals::USUAL)?;
        let scheduler = spawn("kube-scheduler", api_client(&programs.scheduler, &config))?;

        pod_deletion::make_immediate(&client).await?;
        // This is done only once, so that what someone has done to the nodes since then lasts.
        let pools_made = home.join("pools-made");
        if !pools_made.exists() {
            pools::add_standard_pools(&client).await?;
            write_private(&pools_made, "")?;
        }
        controllers.ready(|| probes::reconciles(&client)).await?;
        api.ready(|| pod_deletion::is_immediate(&client)).await?;
        Ok(ControlPlane {
            processes: [scheduler, controllers, api, etcd],
            api_command: api_command.into(),
            controllers_command: controllers_command.into(),
            _ports: [api_port, etcd_port, peer_port],
        })
    }

    pub async fn crash_api_server(&self, client: &Client) -> Result<()> {
        let [_, _, api, _] = &self.processes;
        api.restart(Signal::KILL, &mut *self.api_command.lock().await)?;
        api.ready(|| probes::serves(client)).await
    }

    pub async fn slow_controllers(&self, client: &Client) -> Result<()> {
        let ([_, controllers, ..], mut command) = (&self.processes, self.controllers_command.lock().await);
        controllers.restart(Signal::TERM, command.args(["--kube-api-qps=20", "--kube-api-burst=30"]))?;
        controllers.ready(|| probes::reconciles(client)).await
    }
}

fn etcd(program: &Path, home: &Path, certificates: &Certificates, port: &Port, peer_port: &Port) -> Command {
    let mut command = isolated(program);
    command.arg("--data-dir").arg(home.join("etcd"));
    command.args(["--listen-client-urls", &port.https_url(), "--advertise-client-urls", &port.https_url()]);
    command.args(["--listen-peer-urls", &peer_port.https_url()]);
    command.args(["--initial-advertise-peer-urls", &peer_port.https_url()]);
    command.arg(format!("--initial-cluster=default={}", peer_port.https_url()));
    // A lone member waits out an election timeout at each start.
    command.args(["--heartbeat-interval=20", "--election-timeout=100", "--logger=zap"]);
    for side in ["", "peer-"] {
        command.arg(format!("--{side}client-cert-auth"));
        command.arg(format!("--{side}trusted-ca-file")).arg(&certificates.authority);
        command.arg(format!("--{side}cert-file")).arg(&certificates.server.public);
        command.arg(format!("--{side}key-file")).arg(&certificates.server.private);
    }
    if cfg!(target_arch = "aarch64") {
        command.env("ETCD_UNSUPPORTED_ARCH", "arm64");
    }
    command
}

fn api_server(program: &Path, certificates: &Certificates, port: &Port, etcd_port: &Port) -> Command {
    let mut command = isolated(program);
    command.arg(format!("--secure-port={}", port.number)).args(["--etcd-servers", &etcd_port.https_url()]);
    for (flag, file) in [
        ("--client-ca-file", &certificates.authority),
        ("--tls-cert-file", &certificates.server.public),
        ("--tls-private-key-file", &certificates.server.private),
        ("--etcd-cafile", &certificates.authority),
        ("--etcd-certfile", &certificates.server.public),
        ("--etcd-keyfile", &certificates.server.private),
        ("--service-account-key-file", &certificates.tokens.public),
        ("--service-account-signing-key-file", &certificates.tokens.private),
    ] {
        command.arg(flag).arg(file);
    }
    command.args([
        "--bind-address=127.0.0.1",
        "--advertise-address=127.0.0.1",
        // A Service's endpoint can't be a loopback address.
        "--endpoint-reconciler-type=none",
        "--service-cluster-ip-range=10.96.0.0/16",
        "--service-account-issuer=https://kubernetes.default.svc",
        "--authorization-mode=RBAC",
        "--anonymous-auth=false",
        // As in most clusters, it is Pod Security that refuses a privileged pod.
        "--allow-privileged=true",
        "--feature-gates=MutatingAdmissionPolicy=true",
        "--runtime-config=admissionregistration.k8s.io/v1beta1=true",
        // Otherwise an open watch holds up a stop for a minute.
        "--shutdown-watch-termination-grace-period=1s",
    ]);
    command
}

fn controllers(program: &Path, home: &Path, certificates: &Certificates, kubeconfig: &Path) -> Command {
    let mut command = api_client(program, kubeconfig);
    command.arg("--root-ca-file").arg(&certificates.authority);
    command.arg("--service-account-private-key-file").arg(&certificates.tokens.private);
    // It creates this folder, by default under /usr.
    command.arg("--flex-volume-plugin-dir").arg(home.join("volume-plugins"));
    // That controller would mark nodes without a kubelet as unreachable.
    command.arg("--controllers=*,-node-lifecycle-controller");
    // As in real clusters, so that admission policies don't take the controllers for administrators.
    command.arg("--use-service-account-credentials");
    // Streaming lists fail on etcd 3.4, and each attempt puts an error in the log.
    command.arg("--feature-gates=WatchListClient=false");
    command
}

fn api_client(program: &Path, kubeconfig: &Path) -> Command {
    let mut command = isolated(program);
    command.arg("--kubeconfig").arg(kubeconfig);
    command.args(["--secure-port=0", "--leader-elect=false", "--kube-api-qps=500", "--kube-api-burst=1000"]);
    command
}
