//! A round's operations, and what must hold once they have ended.

use rand::Rng;
use rand::rngs::StdRng;
use serde_json::{Value, json};

use super::agreement::disagreements;
use super::expectations::{Field, Fields, Request, fields_of, surprises};
use super::{NONE, TENANT};
use crate::support::{Answer, App, Json, eventually};

/// What a move can be refused with because of the moves before it.
const REFUSALS: [&str; 5] = ["not-found", "conflict", "stale-plan", "capacity-exceeded", "already-exists"];

pub struct Round {
    pub name: String,
    pub requests: Vec<Request>,
    /// Whether something was changed by hand.
    pub is_edited: bool,
}

impl Round {
    /// The operation in the answer, unless the move was refused for a reason that overlapping explains.
    pub fn accepted(&self, what: &str, Answer { status, body, .. }: Answer) -> Option<Value> {
        println!("{}: {what}: {status} {}", self.name, json!([body["id"], body["state"], body["code"]]));
        let is_explained = REFUSALS.iter().any(|code| body["code"] == *code);
        assert!(status < 300 || is_explained, "{}: {what}: {body:#}", self.name);
        (status < 300).then_some(body)
    }

    /// Reads every operation again, and answers with those that haven't ended.
    pub async fn open_operations(&mut self, app: &App) -> Vec<Value> {
        for request in &mut self.requests {
            request.operation = app.admin.look(&request.operation).await;
        }
        let operations = self.requests.iter().map(|request| &request.operation);
        operations.filter(|operation| operation["finishedAt"].is_null()).cloned().collect()
    }

    /// Decides whatever awaits approval, as often as it comes back, until every operation has ended.
    pub async fn drain(&mut self, app: &App, random: &mut StdRng) {
        for _ in 0..=self.requests.len() * 20 {
            let Some(first) = self.open_operations(app).await.into_iter().next() else { return };
            let operation = app.admin.outcome(&first).await.is(200);
            assert!(operation["state"] != "queued" && operation["state"] != "running", "{}: {operation:#}", self.name);
            if operation["state"] == "awaiting-approval" {
                let verb = if random.random_ratio(1, 4) { "reject" } else { "approve" };
                let answer = app.approver.decide(&operation, &format!("{verb}?wait=0")).await;
                self.accepted(&format!("{verb} {}", operation["id"]), answer);
            }
        }
        panic!("{}: the operations never came to an end", self.name);
    }

    pub async fn check(&self, app: &App, before: &Fields) {
        for Request { operation, .. } in &self.requests {
            let ending = json!([operation["id"], operation["state"], operation["stage"], operation["error"]]);
            println!("{}: ended {ending}", self.name);
            // Only a hand edit in the middle of a run gives it a reason to fail.
            assert!(operation["state"] != "failed" || self.is_edited, "{}: {operation:#}", self.name);
        }
        let spec = app.tenant("$-a").await["spec"].take();
        let after = fields_of(&spec);
        assert_eq!(surprises(before, &self.requests, &after), NONE, "{}", self.name);

        // Nothing is mended that the round gave no reason to break. The mirror may lag, so a repair may be needed twice.
        let is_unfinished = self.requests.iter().any(Request::may_have_ended_part_way);
        eventually(NONE, async || {
            if is_unfinished && app.tenant("$-a").await["phase"] == "failed" {
                see_through(app, app.admin.put(TENANT, &spec).await).await;
            }
            if self.is_edited {
                see_through(app, app.admin.post("/v1/tenants/$-a/drift/repair", &Value::Null).await).await;
            }
            disagreements(app).await.iter().map(|found| format!("{}: {found}", self.name)).collect::<Vec<_>>()
        })
        .await;
        assert_eq!(app.tenant("$-a").await["spec"], spec, "{}", self.name);

        let bindings = app.cluster.get("$-a:rolebindings").await;
        for field in self.requests.iter().flat_map(|request| request.sets.keys()) {
            let is_live = match field {
                Field::Member(name) => bindings["items"].each("/subjects").mentions(&format!("\"{name}\"")),
                Field::Namespace(name) => app.cluster.has(&format!("namespaces/{name}")).await,
                Field::Cpu(_) | Field::Egress(_) | Field::Label => continue,
            };
            assert_eq!(is_live, after.contains_key(field), "{}: whether the cluster has {field:?}", self.name);
        }
    }
}

/// Approves an operation for as long as it asks for that.
async fn see_through(app: &App, mut answer: Answer) {
    while answer.body["state"] == "awaiting-approval" {
        answer = app.approver.decide(&answer.body, "approve").await;
    }
}
