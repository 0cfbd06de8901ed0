//! `tenantry dev`, as people run it.

use std::path::Path;
use std::process::Stdio;

use rustix::process::Signal;
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::{Child, Command};

use crate::support::*;

/// The sandbox, and what it printed up to a line with `last` in it.
async fn dev(dir: &Path, options: &[&str], last: &str) -> (Child, String) {
    let mut command = Command::new(BINARY);
    command.args(["dev", "--listen", "127.0.0.1:0", "--dir"]).arg(dir).args(options);
    let mut child = command.stdout(Stdio::piped()).kill_on_drop(true).spawn().unwrap();
    let (mut output, mut printed) = (BufReader::new(child.stdout.as_mut().unwrap()), String::new());
    while !printed.contains(last) {
        assert!(output.read_line(&mut printed).await.unwrap() > 0, "it ended after:\n{printed}");
    }
    (child, printed)
}

async fn shell(dir: &Path, line: &str) -> String {
    let output = Command::new("sh").args(["-ec", &format!(". ./env; {line}")]).current_dir(dir).output().await.unwrap();
    assert!(output.status.success(), "{line}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// The processes that have the folder in their command line or as their working directory.
fn processes(dir: &Path) -> usize {
    let uses = |process: &std::fs::DirEntry| {
        let command = std::fs::read(process.path().join("cmdline")).unwrap_or_default();
        String::from_utf8_lossy(&command).contains(dir.to_str().unwrap())
            || process.path().join("cwd").read_link().is_ok_and(|cwd| cwd.starts_with(dir))
    };
    std::fs::read_dir("/proc").unwrap().flatten().filter(uses).count()
}

#[tokio::test]
async fn the_demo_does_the_job_and_a_killed_sandbox_leaves_nothing_and_continues() {
    let dir = tempfile::Builder::new().prefix("it's here ").tempdir().unwrap();
    let dir = dir.path();
    let (mut first, printed) = dev(dir, &["--demo"], "Ctrl-C").await;
    assert!(
        printed.starts_with("Tenantry is ready at http://127.0.0.1:") && printed.contains("payment: create succeeded"),
        "{printed}"
    );
    assert_eq!(printed.matches("local/general: 20 cpu requested, 19 available").count(), 2, "{printed}");
    assert_eq!(
        shell(dir, "kubectl -n payment-prod get quota tenantry -o 'jsonpath={.status.hard.requests\\.cpu}'").await,
        "20"
    );
    let as_auditor = "TENANTRY_TOKEN=$(tenantry dev token --dir . --role auditor --subject someone) tenantry get";
    assert!(shell(dir, as_auditor).await.contains("payment"));
    assert!(shell(dir, "tenantry cluster bootstrap --config tenantry.yaml").await.contains("is bootstrapped"));

    assert!(processes(dir) >= 6);
    first.kill().await.unwrap();
    eventually(0, async || processes(dir)).await;

    shell(dir, "echo '# mine' >> tenantry.yaml").await;
    let (mut second, _) = dev(dir, &[], "Ctrl-C").await;
    assert!(shell(dir, "tenantry apply -f search.yaml; tenantry pools").await.contains("22 of 39 granted"));
    assert!(shell(dir, "cat tenantry.yaml").await.ends_with("# mine\n"));
    signal(&second, Signal::INT);
    assert!(second.wait().await.unwrap().success());
    eventually(0, async || processes(dir)).await;
}

#[tokio::test]
async fn the_services_alone_on_an_existing_cluster_take_an_api_and_a_worker_started_by_hand() {
    let (dir, shared) = (tempfile::tempdir().unwrap(), shared().await);
    let kubeconfig = shared.sandbox.kubeconfig();
    let _services =
        dev(dir.path(), &["--services-only", "--kubeconfig", kubeconfig.to_str().unwrap()], "Services are ready").await;
    let start = |process| {
        let mut command = Command::new(BINARY);
        command
            .args([process, "--config", "tenantry.yaml"])
            .env("TENANTRY_NO_SUCH_SETTING", "ignored")
            .current_dir(dir.path());
        command.stderr(Stdio::null()).kill_on_drop(true).spawn().unwrap()
    };
    let _processes = [start("api"), start("worker")];
    eventually(true, async || shell(dir.path(), "tenantry pools || true").await.contains("local/general")).await;
    eventually(true, async || shell(dir.path(), "tenantry apply -f search.yaml || true").await.contains("succeeded"))
        .await;
    assert!(shared.cluster("unused").await.has("search-dev:resourcequotas/tenantry").await);
}
