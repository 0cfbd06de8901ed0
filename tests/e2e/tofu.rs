//! A sandbox of its own for the tests that run `tofu`, since its worker has more rights than the others'.

use std::path::Path;

use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};
use tokio::sync::OnceCell;

use crate::support::*;

/// The sandbox's own settings, the examples' add-ons, and one whose apply lasts until a file appears.
fn settings() -> Value {
    let read = |text: &[u8]| domain::document::one_yaml(text).unwrap();

    let gated = json!({
        "schema": {"properties": {"edition": {"type": "string"}, "note": {"type": "string"}, "fail": {"type": "boolean"}}},
        "module": {
            "source": format!("{ROOT}/tests/modules/gated"),
            "variables": {"edition": "{{values.edition}}", "note": "{{values.note}}", "fail": "{{values.fail}}"},
        },
        "credentials": {"env": {"TOKEN": {"secret": {"namespace": "tenantry-system", "name": "vendor", "key": "token"}}}},
    });
    read(include_bytes!("../../cli/src/dev/opentofu.yaml"))
        .with(read(include_bytes!("../../examples/addons/catalogue.yaml")))
        .with(json!({
            "opentofu": {"installer": null, "program": "tofu", "workDir": "runs"},
            "addons": {"gated": gated, "greeter": {"module": {"source": format!("{ROOT}/examples/addons/greeter")}}},
        }))
}

pub const TOKEN: &str = "vendor-token-0123456789";

pub async fn sandbox() -> &'static Shared {
    static SHARED: OnceCell<Shared> = OnceCell::const_new();
    let start = async || {
        let shared = Shared::start("opentofu", json!({})).await;
        let cluster = shared.cluster("$").await;
        cluster.make_namespace("argocd", json!({})).await;
        let secret = json!({"metadata": {"name": "vendor"}, "stringData": {"token": TOKEN}});
        cluster.create("tenantry-system:secrets", &secret).await;
        let argo = json!({"clusters": {"local": {"argoCd": {"namespace": "argocd", "repositories": []}}}});
        shared.bootstrap(settings().with(argo)).await;
        shared
    };
    SHARED.get_or_init(start).await
}

/// Its `tofu` notes each command in the file `commands`, after its process id.
pub async fn app(config: Value) -> Option<App> {
    let tofu = tool("tofu")?;
    let mut app = App::prepare(sandbox().await).await;
    let note = format!("echo \"$$ $*\" >>'{}/commands'", app.dir.display());
    app.equip_with(&tofu, &note).await;
    std::fs::copy(app.shared.sandbox.kubeconfig(), app.dir.join("helm.kubeconfig")).unwrap();
    app.env.push(("WORKERS_OWN", "not for modules".into()));
    let own = json!({
        "opentofu": {"pluginDir": tofu.parent()?.with_file_name("plugins")},
        "addons": {"gated": {"credentials": {"env": {"FOLDER": {"value": app.dir}}}}},
    });
    Some(app.launch(settings().with(own).with(config)).await)
}

/// The process id and the arguments of each `tofu` that the app has started.
pub fn commands(app: &App) -> Vec<(i32, String)> {
    let text = std::fs::read_to_string(app.dir.join("commands")).unwrap_or_default();
    text.lines().filter_map(|line| line.split_once(' ')).map(|(id, rest)| (id.parse().unwrap(), rest.into())).collect()
}

pub fn kill_apply(app: &App) {
    let (id, _) = commands(app).into_iter().rfind(|(_, arguments)| arguments.starts_with("apply")).unwrap();
    kill_process(Pid::from_raw(id).unwrap(), Signal::KILL).unwrap();
}

/// As `applies ending`.
pub async fn runs(app: &App, operation: &Value) -> (Vec<String>, Value) {
    let all =
        app.admin.read(&format!("/v1/operations/{}/runs", operation["id"].as_str().unwrap())).await["items"].take();
    let line = |run: &Value| {
        format!(
            "{} {}",
            if run["applies"] == true { "apply" } else { "plan" },
            run["ending"].as_str().unwrap_or("open")
        )
    };
    (domain::items(&all).iter().map(line).collect(), all)
}

/// The operation once it has ended or needs an approval, however long `tofu` takes on a busy machine.
pub async fn outcome(app: &App, asked: Answer) -> Answer {
    assert!(asked.status < 300, "{:#}", asked.body);
    for _ in 0..5 {
        let answer = app.admin.outcome(&asked.body).await;
        if !serde_json::from_str::<domain::Operation>(&answer.body.to_string().replace('$', "x"))
            .unwrap()
            .is_with_workers()
        {
            return answer;
        }
    }
    panic!("it stands still: {:#}\n{:#}", app.admin.look(&asked.body).await, runs(app, &asked.body).await.1)
}

pub async fn approve(app: &App, asked: Answer) -> Value {
    let awaiting = outcome(app, asked).await.awaits();
    outcome(app, app.approver.decide(&awaiting, "approve").await).await.succeeded()
}

/// `tenantry state …`, with the worker's configuration.
pub async fn state(app: &App, arguments: &[&str]) -> Result<String, String> {
    let mut command = tokio::process::Command::new(BINARY);
    command.arg("state").args(arguments.iter().map(|it| it.replace('$', &app.prefix))).arg("--config");
    let output = command.arg(app.dir.join("tenantry.yaml")).output().await.unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap().replace(&app.prefix, "$");
    if output.status.success() { Ok(text(output.stdout)) } else { Err(text(output.stderr)) }
}

/// Every row of every table in the app's database, states included, as text.
pub async fn stored(app: &App) -> String {
    let everything = "SELECT string_agg(query_to_xml(format('SELECT t::text FROM %I.%I t', schemaname, tablename), true, false, '')::text, '')
        FROM pg_tables WHERE schemaname NOT IN ('pg_catalog', 'information_schema')";
    sqlx::query_scalar(everything).fetch_one(&mut app.database().await).await.unwrap()
}

pub async fn state_count(app: &App) -> i64 {
    let count = "SELECT count(*) FROM pg_namespace WHERE starts_with(nspname, 'tofu_')";
    sqlx::query_scalar(count).fetch_one(&mut app.database().await).await.unwrap()
}

pub fn is_empty(folder: &Path) -> bool {
    std::fs::read_dir(folder).unwrap().next().is_none()
}
