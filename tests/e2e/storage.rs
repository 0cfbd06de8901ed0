//! Stored data across upgrades and restores.

use std::process::Output;

use futures::future::join_all;
use serde_json::{Value, json};
use sqlx::AssertSqlSafe;
use tokio::process::Command;

use crate::support::*;

async fn run(app: &App, command: &str) -> Output {
    app.command(command).stderr(std::process::Stdio::piped()).output().await.unwrap()
}

async fn execute(app: &App, sql: &str) {
    sqlx::raw_sql(AssertSqlSafe(sql)).execute(&mut app.database().await).await.unwrap();
}

async fn trail(caller: &Caller, cursor: &Value) -> Value {
    caller.read(&format!("/v1/events?limit=500&cursor={}", cursor.as_str().unwrap_or_default())).await
}

#[tokio::test]
async fn many_may_migrate_at_once_and_only_a_program_that_matches_the_database_starts() {
    let mut app = App::prepare(shared().await).await;
    app.write_config(json!({"listen": "127.0.0.1:0"}));
    let refuses = async |command: &str, cause: &str| {
        let Output { status, stderr, .. } = run(&app, command).await;
        assert!(!status.success() && String::from_utf8_lossy(&stderr).contains(cause), "{command}: {stderr:?}");
    };
    refuses("api", "run `tenantry migrate`").await;
    for output in join_all((0..6).map(|_| run(&app, "migrate"))).await {
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    }
    execute(&app, "INSERT INTO _sqlx_migrations VALUES (9999, 'from a later release', now(), true, '', 0)").await;
    for command in ["api", "worker", "migrate"] {
        refuses(command, "migrated by a newer Tenantry").await;
    }
}

/// An API on a stored database, and its administrator.
pub async fn open(dump: &str, config: Value) -> (App, Caller) {
    let mut app = App::prepare(shared().await).await;
    execute(&app, dump).await;
    // As if it came from a server that had seen far more transactions than this one.
    execute(&app, "UPDATE events SET txid = txid + 5000000000 WHERE txid < 5000000000").await;
    app.write_config(config);
    assert!(run(&app, "migrate").await.status.success());
    // No worker is started, since the dump's cluster is long gone. Its mirror stands for it.
    app.admin.url = app.start_api().await;
    let seen = json!({"time": chrono::Utc::now(), "missing_policies": []});
    execute(&app, &format!("UPDATE observers SET observation = '{seen}'")).await;
    let admin = app.caller("admin", "platform-admin", &[]);
    (app, admin)
}

#[tokio::test]
async fn a_database_with_add_ons_and_webhooks_opens_and_plans_no_changes() {
    let config = domain::document::one_yaml(include_bytes!("../../cli/src/dev/opentofu.yaml")).unwrap();
    let (_app, admin) = open(include_str!("../stored/0006.sql"), config).await;
    for name in ["orders", "search"] {
        let tenant = admin.read(&format!("/v1/tenants/{name}")).await;
        let planned = admin.put(&format!("/v1/tenants/{name}?dryRun=true"), &tenant["spec"]).await.is(200);
        assert_eq!((&planned["revision"], &planned["plan"]["changes"]), (&json!(1), &json!([])), "{name}");
        let created = admin.read(&format!("/v1/tenants/{name}/revisions")).await["items"][0]["operation"].take();
        let runs = admin.read(&format!("/v1/operations/{}/runs", created.as_str().unwrap())).await;
        assert_eq!(runs["items"].each("/ending"), json!(["succeeded", "succeeded"]), "{name}");
    }
    let webhook = admin.read("/v1/webhooks").await["items"][0]["id"].take();
    let deliveries = admin.read(&format!("/v1/webhooks/{}/deliveries", webhook.as_str().unwrap())).await;
    assert_eq!(deliveries["items"].each("/state"), json!(["delivered"]));
}

#[tokio::test]
async fn the_first_release_s_database_opens_and_plans_no_changes() {
    let (_app, admin) = open(include_str!("../stored/0001.sql"), json!({})).await;
    let mut states = Vec::new();
    for tenant in domain::items(&admin.read("/v1/tenants").await["items"]) {
        let path = format!("/v1/tenants/{}", tenant["name"].as_str().unwrap());
        for part in ["resources", "revisions", "drift"] {
            admin.read(&format!("{path}/{part}")).await;
        }
        let planned = admin.put(&format!("{path}?dryRun=true"), &tenant["spec"]).await;
        let changes = &planned.body["plan"]["changes"];
        match tenant["phase"].as_str().unwrap() {
            "deleting" => drop(planned.refused(409, "conflict")),
            "pending" => {
                assert_eq!(*changes, admin.look(&json!({"id": tenant["pendingOperation"]})).await["plan"]["changes"])
            }
            phase => {
                assert_eq!(planned.body["revision"], tenant["revision"], "{path}: {:#}", planned.body);
                // All that is left for the failed one is the namespace that it never got.
                let left = domain::items(changes).iter().filter(|change| !change.mentions("failed-taken"));
                assert_eq!((left.count(), *changes == json!([])), (0, phase != "failed"), "{path}: {changes:#}");
            }
        }
        states.push(format!("{} {} {}", tenant["name"], tenant["phase"], tenant["drifted"]).replace('"', ""));
    }
    let expected = "awaiting ready false, deleting deleting false, drifted ready true, failed failed false, \
        observed ready false, pending pending false, provisioning provisioning false, updating updating false, \
        vision ready false";
    assert_eq!(states.join(", "), expected);
    assert_eq!(domain::items(&admin.read("/v1/operations").await["items"]).len(), 18);
    admin.read("/v1/reports/usage").await;

    let old = trail(&admin, &Value::Null).await;
    assert!(old.mentions("tenant.removed"));
    let pending = admin.read("/v1/tenants/pending").await["pendingOperation"].take();
    admin.decide(&json!({"id": pending}), "cancel").await.state("cancelled");
    let new = async || trail(&admin, &old["nextCursor"]).await["items"].each("/type");
    eventually(json!(["operation.cancelled", "tenant.removed"]), new).await;
}

#[tokio::test]
async fn after_a_restore_what_only_the_cluster_has_is_reported_counted_and_adopted_again() {
    let mut app = App::start().await;
    let (sandbox, dump) = (&app.shared.sandbox, app.dir.join("backup.dump"));
    let postgres = async |program: &str, url: &str, flags: &[&str]| {
        let mut command = Command::new(sandbox.postgres_program(program));
        assert!(command.args(["--dbname", url]).args(flags).arg(&dump).status().await.unwrap().success());
    };
    app.onboard(spec("old", 2)).await;
    postgres("pg_dump", app.config["database"]["url"].as_str().unwrap(), &["--format=custom", "--file"]).await;

    app.admin.post("/v1/tenants/$-old/namespaces", &namespace("added", 3)).await.succeeded();
    let more = json!({
        "quota": {"storage": "7Gi", "loadBalancers": 1},
        "limits": {"max": {"cpu": 4}},
        "ingress": {"classes": ["nginx"], "hosts": ["$.example.com"]},
    });
    let asked = app.admin.create(&spec("new", 30).with(json!({"storage": ["ssd"]})).with_namespace(more)).await;
    asked.succeeded();
    let delivered = app.admin.read("/v1/tenants/$-new/resources").await["items"].take();
    let successes = async || {
        let events = trail(&app.admin, &Value::Null).await["items"].each("/type");
        domain::items(&events).iter().filter(|name| *name == "operation.succeeded").count()
    };
    eventually(3, successes).await;
    let cursor = trail(&app.admin, &Value::Null).await["nextCursor"].take();

    app.stop_worker().await;
    let restored = sandbox.database(&format!("{}restored", app.prefix)).await.unwrap();
    postgres("pg_restore", &restored, &["--no-owner", "--single-transaction"]).await;
    app.write_config(json!({"database": {"url": restored}}));
    app.admin.url = app.start_api().await;
    app.admin.create(&spec("greedy", 10)).await.refused(503, "unavailable");
    app.reconfigure(json!({})).await;

    assert_eq!([app.cpu("reserved").await, app.cpu("unmanaged").await], ["2", "33"]);
    app.admin.create(&spec("greedy", 10)).await.refused(409, "capacity-exceeded");
    let reported = async || {
        let events = trail(&app.admin, &cursor).await["items"].take();
        let strays = domain::items(&events).iter().filter(|event| event["type"] == "tenant.stray");
        strays.map(|event| json!([event["data"]["tenant"], event["data"]["namespaces"]])).collect::<Value>()
    };
    eventually(json!([["$-new", ["$-new"]], ["$-old", ["$-added"]]]), reported).await;

    let drafts = app.terminal(&app.admin, "import -l tenantry.dev/pool=$", "").await.ends(0, &[]);
    app.terminal(&app.admin, "apply -f -", &drafts).await.ends(3, &[]);
    app.terminal(&app.approver, "approve --adoptions", "").await.ends(0, &["$-new: create succ", "$-old: update succ"]);
    assert_eq!([app.cpu("reserved").await, app.cpu("unmanaged").await], ["35", "0"]);
    assert_eq!(app.tenant("$-old").await["spec"]["namespaces"].each("/name"), json!(["$-old", "$-added"]));
    let anonymous = |objects: &Value| {
        let id = objects[0]["metadata"]["labels"]["tenantry.dev/tenant-id"].as_str().unwrap();
        objects.to_string().replace(id, "")
    };
    assert_eq!(anonymous(&app.admin.read("/v1/tenants/$-new/resources").await["items"]), anonymous(&delivered));
    eventually(json!([]), async || app.admin.read("/v1/drift").await["items"].take()).await;
}
