//! Installing Tenantry, and checking its configuration.

mod process;

use serde_json::json;

pub use self::process::*;
use crate::support::*;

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
    }));
    let files =
        ["/api/tls/certificateFile: ", "/auth/issuers/0/jwksFile: ", "/clusters/local/kubeconfig: ", "/policies/0: "];
    check(&app, "config check").await.ends(1, &files);
    check(&app, "config check --skip-files").await.ends(0, &[]);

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
