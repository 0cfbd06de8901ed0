//! Installing Tenantry, and checking its configuration.

mod chart;
mod kubelet;
mod process;

use serde_json::json;
use tokio::process::Command;

pub use self::kubelet::cluster_of;
pub use self::process::*;
use crate::support::*;

/// The least that an integration needs. Its secret is the app's `secrets.key`, and its token isn't there.
pub fn ticket_system(url: &str) -> serde_json::Value {
    json!({
        "system": "jira-cloud", "url": url, "tokenFile": "none", "webhookSecretFile": "secrets.key", "people": {"sameNames": true},
        "requests": [{"when": {"issuetype": "Removal"}, "change": "delete", "tenant": "{{summary}}"}],
    })
}

#[tokio::test]
async fn config_check_names_the_key_of_every_fault_at_once() {
    let mut app = App::prepare(shared().await).await;
    let check = async |app: &App, line| run(tenantry(app, line).env_remove("TENANTRY_LISTEN")).await;
    app.write_config(json!({"listen": "0.0.0.0:8080"}));
    check(&app, "config check").await.ends(0, &["no faults"]);

    std::fs::write(app.dir.join("broken.rego"), "package broken\ndeny contains {").unwrap();
    app.write_config(json!({
        "api": {"tls": {"certificateFile": "jwks.json", "keyFile": "none"}},
        "auth": {"issuers": [{"issuer": "a", "audience": "b", "jwksFile": "none"}]},
        "clusters": {"local": {"kubeconfig": "none"}},
        "policies": ["broken.rego"],
        "webhooks": {"keyFiles": ["broken.rego"]},
        "opentofu": {"keyFiles": ["secrets.key"], "program": "none"},
        "addons": {"db": {"module": {"source": "tenantry:database"}, "credentials": {"env": {"A": {"file": "none"}}}}},
        "integrations": {"desk": ticket_system("https://desk.example.com")},
    }));
    let files = [
        "/api/tls/certificateFile: ",
        "/auth/issuers/0/jwksFile: ",
        "/clusters/local/kubeconfig: ",
        "/policies/0: ",
        "/webhooks/keyFiles: ",
        "/opentofu: ",
        "/addons/db/credentials/env/A/file: ",
        "/integrations/desk/tokenFile: ",
    ];
    check(&app, "config check").await.ends(1, &files);
    check(&app, "config check --skip-files").await.ends(0, &[]);

    for (query, fault) in
        [("sslmode=verify_full", "its sslmode must be"), ("ssl_mode=verify-full", "can be only sslmode")]
    {
        app.write_config(json!({"database": {"url": format!("postgres://db.example.com/tenantry?{query}")}}));
        check(&app, "config check --skip-files").await.ends(1, &["/database/url: ", fault]);
    }

    app.write_config(json!({
        "listen": "8080",
        "database": {"url": "tenantry:hunter2@db", "conections": 5},
        "api": {"rateLimit": {"perSecond": 0}},
        "defaultCluster": "locale",
    }));
    let keys = [
        "/listen: ",
        "/database/url: ",
        "did you mean `connections`",
        "/api/rateLimit/perSecond: ",
        "/defaultCluster: ",
    ];
    let output = check(&app, "config check").await;
    assert!(!output.all.contains("hunter2"));
    output.ends(1, &[&keys[..], &files].concat());
}

#[tokio::test]
async fn the_release_archive_runs_the_demo_away_from_the_checkout() {
    let (app, folder) = (App::prepare(shared().await).await, tempfile::tempdir().unwrap());
    let folder = folder.path();
    let archive = run(Command::new(format!("{ROOT}/scripts/release")).arg(folder).arg(BINARY)).await.ends(0, &[]);
    let unpack = r#"sha256sum -c "$0.sha256" && tar -xf "$0" --strip-components=1 && ./tenantry config check --config deploy/tenantry.yaml"#;
    run(Command::new("sh").args(["-c", unpack, archive.trim()]).current_dir(folder)).await.ends(0, &["no faults"]);

    let mut demo = Command::new(folder.join("tenantry"));
    let mut demo =
        Process::start(&app, demo.args(["dev", "--demo", "--listen", "127.0.0.1:0", "--dir"]).arg(folder.join("data")));
    eventually(None, async || Some(demo.text()).filter(|text| !text.contains("payment: create succeeded"))).await;
    signal(&demo.child, rustix::process::Signal::TERM);
    assert!(demo.child.wait().await.unwrap().success());
}

#[test]
fn the_chart_has_the_programs_version() {
    let chart = domain::document::one_yaml(&std::fs::read(format!("{ROOT}/deploy/chart/Chart.yaml")).unwrap()).unwrap();
    assert_eq!([&chart["version"], &chart["appVersion"]], [env!("CARGO_PKG_VERSION"); 2]);
}
