//! Operations that overlap: what was approved is what runs, and nothing else.

mod approvals;
mod edits;
mod endings;
mod failures;
mod removals;
mod rights;
mod withdrawals;

use serde_json::{Value, json};

use crate::support::{Answer, App, Json, binding, namespace, spec};

const TENANT: &str = "/v1/tenants/$-a";

/// An unprotected tenant of 4 CPU, whose admins are `lead` and `leaver`.
fn with_leaver(name: &str) -> Value {
    let members = ["lead", "leaver"].map(|name| json!({"kind": "User", "name": name, "role": "admin"}));
    spec(name, 4).with(json!({"deletionProtection": false, "members": members}))
}

/// The same, as `$-a`, with a second namespace `$-b` of 1 CPU.
fn with_two_namespaces() -> Value {
    with_leaver("a").with(json!({"namespaces": [namespace("a", 4), namespace("b", 1)]}))
}

/// A change that writes only the namespaces' labels.
async fn relabel(app: &App, team: &str) -> Answer {
    app.lead.patch(TENANT, &json!({"labels": {"team": team}})).await
}

/// Reads the operation again, since it may have been planned again, and approves that plan.
async fn approve_current_plan(app: &App, operation: &Value) -> Answer {
    app.approver.decide(&app.approver.look(operation).await, "approve").await
}

/// Binds `leaver` in `$-a` by hand, so that their removal fails, and answers with that removal.
async fn fail_a_removal(app: &App) -> Value {
    let by_hand = binding("old", "view", json!({"kind": "User", "name": "leaver"}));
    app.cluster.create("$-a:rolebindings", &by_hand).await;
    app.lead.delete("/v1/tenants/$-a/members/User/leaver").await.state("failed")
}
