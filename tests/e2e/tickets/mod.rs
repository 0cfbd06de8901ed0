//! The examples' configurations, against stand-ins for the vendors' services.

mod jira;
mod jira_api;
mod rehearsal;
mod servicenow;
mod servicenow_api;
mod site;

use serde_json::{Value, json};

use self::site::{Site, System};
use crate::support::*;

const SECRET: &str = "a secret for deliveries";

fn example(file: &str) -> Value {
    domain::document::one_yaml(&std::fs::read(format!("{ROOT}/examples/tickets/{file}")).unwrap()).unwrap()
}

/// An example's integration, with a merge patch over it.
async fn start(system: System, file: &str, patch: Value) -> (App, Site) {
    let app = App::prepare(shared().await).await;
    let (site, config) = connect(&app, system, file, patch);
    (app.launch(config).await, site)
}

/// Starts a stand-in, writes its secrets, and answers with the configuration for it.
fn connect(app: &App, system: System, file: &str, patch: Value) -> (Site, Value) {
    let site = Site::start(system, &app.prefix);
    let mut config = example(file);
    for integration in config["integrations"].as_object_mut().unwrap().values_mut() {
        *integration = integration.take().with(json!({"url": site.url})).with(patch.clone());
        for (setting, content) in [("tokenFile", site::TOKEN), ("webhookSecretFile", SECRET)] {
            if let Some(file) = integration[setting].as_str() {
                std::fs::write(app.dir.join(file), format!("{content}\n")).unwrap();
            }
        }
    }
    (site, config)
}

/// Oldest first.
async fn operations(app: &App) -> Vec<Value> {
    domain::items(&app.admin.read("/v1/operations").await["items"]).iter().rev().cloned().collect()
}

/// Waits until no worker has anything left to do about any ticket.
async fn settled(app: &App) {
    let busy = "SELECT count(*) FROM tasks WHERE kind = 'ticket-sync'";
    eventually(0, async || sqlx::query_scalar::<_, i64>(busy).fetch_one(&mut app.database().await).await.unwrap())
        .await;
}

#[track_caller]
fn says(text: &str, parts: &[&str]) {
    assert!(parts.iter().all(|part| text.contains(part)), "expected {parts:?} in:\n{text}");
}
