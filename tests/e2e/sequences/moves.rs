//! What people do during a round. None of it waits for a worker.

use domain::items;
use rand::Rng;
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use serde_json::{Value, json};

use super::expectations::{Field, Request};
use super::round::Round;
use super::{TENANT, some_namespace};
use crate::support::{App, namespace};

impl Round {
    /// `serial` makes each new name and value differ from all before it.
    pub async fn change(&mut self, app: &App, random: &mut StdRng, serial: usize) {
        let query = if random.random_ratio(1, 4) { "?wait=0&review=true" } else { "?wait=0" };
        let (name, members) = (some_namespace(app, random).await, app.tenant("$-a").await["spec"]["members"].take());
        let of_namespace = format!("{TENANT}/namespaces/{name}{query}");
        let groups: Vec<_> = items(&members).iter().filter(|member| member["kind"] == "Group").collect();
        let (answer, sets) = match (random.random_range(0..10), groups.choose(random)) {
            (0 | 1, _) => {
                let cpu = json!(format!("{}m", random.random_range(1..200) * 100 + serial + 1));
                (app.admin.patch(&of_namespace, &json!({"quota": {"cpu": cpu}})).await, vec![(Field::Cpu(name), cpu)])
            }
            (2, _) => {
                let cidr = json!(format!("192.0.2.{serial}/32"));
                let patch = json!({"network": {"egress": [{"cidr": cidr}]}});
                (app.admin.patch(&of_namespace, &patch).await, vec![(Field::Egress(name), cidr)])
            }
            (3, _) => {
                let team = json!(format!("team-{serial}"));
                let patch = json!({"labels": {"team": team}});
                (app.admin.patch(&format!("{TENANT}{query}"), &patch).await, vec![(Field::Label, team)])
            }
            (4, _) if name != "$-a" => {
                (app.admin.delete(&of_namespace).await, vec![(Field::Namespace(name), Value::Null)])
            }
            (4 | 5, _) => {
                let (added, name) = (namespace(&format!("n{serial}"), 1), format!("$-n{serial}"));
                let sets = vec![(Field::Namespace(name.clone()), json!(true)), (Field::Cpu(name), json!(1))];
                (app.admin.post(&format!("{TENANT}/namespaces{query}"), &added).await, sets)
            }
            (6 | 7, Some(group)) => {
                let group = group["name"].as_str().unwrap();
                let answer = app.admin.delete(&format!("{TENANT}/members/Group/{group}?wait=0")).await;
                (answer, vec![(Field::Member(group.into()), Value::Null)])
            }
            _ => {
                let (group, role) = (format!("crew-{serial}"), json!(["admin", "editor", "viewer"].choose(random)));
                let path = format!("{TENANT}/members/Group/{group}{query}");
                (app.admin.put(&path, &json!({"role": role})).await, vec![(Field::Member(group), role)])
            }
        };
        if let Some(operation) = self.accepted(&format!("set {sets:?}"), answer) {
            self.requests.push(Request { operation, sets: sets.into_iter().collect() });
        }
    }

    /// Retries the latest operation if it can be, or else approves, rejects or cancels one that is open.
    pub async fn decide(&mut self, app: &App, random: &mut StdRng) {
        let open = self.open_operations(app).await;
        let latest = self.requests.last().unwrap();
        let can_retry = ["failed", "rejected", "cancelled"].iter().any(|state| latest.operation["state"] == *state);
        if can_retry && random.random_ratio(2, 3) {
            let answer = app.admin.decide(&latest.operation, "retry?wait=0").await;
            if let Some(operation) = self.accepted(&format!("retry {}", latest.operation["id"]), answer) {
                self.requests.push(Request { operation, sets: latest.sets.clone() });
            }
        } else if let Some(operation) = open.choose(random) {
            let waits = operation["state"] == "awaiting-approval";
            let verb =
                if waits { ["approve", "approve", "reject", "cancel"].choose(random).unwrap() } else { "cancel" };
            let caller = if verb == "cancel" { &app.admin } else { &app.approver };
            let answer = caller.decide(operation, &format!("{verb}?wait=0")).await;
            self.accepted(&format!("{verb} {}", operation["id"]), answer);
        }
    }

    /// The object may not be there yet, or any more, and then nothing happens.
    pub async fn edit_by_hand(&mut self, app: &App, random: &mut StdRng) {
        let name = some_namespace(app, random).await;
        let (method, path, body) = match random.random_range(0..5) {
            0 | 1 => ("PATCH", format!("{name}:resourcequotas/tenantry"), json!({"spec": {"hard": {"pods": "11"}}})),
            2 => ("DELETE", format!("{name}:limitranges/tenantry"), Value::Null),
            3 => ("PATCH", format!("{name}:networkpolicies/tenantry-deny-all"), json!({"spec": {"egress": [{}]}})),
            _ => ("PATCH", format!("namespaces/{name}"), json!({"metadata": {"labels": {"cost-center": null}}})),
        };
        let status = app.cluster.send(method, &path, &body).await.status;
        println!("{}: by hand, {method} {path}: {status}", self.name);
        self.is_edited |= status < 300;
    }
}
