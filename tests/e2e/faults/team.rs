//! A caller with one tenant, who keeps their own account of what it should be.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use rand::Rng;
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use reqwest::Method;
use serde_json::{Value, json};
use tokio::sync::Semaphore;

use super::until;
use crate::support::*;

/// What the accepted requests add up to. A tenant without namespaces doesn't exist.
#[derive(Clone, Debug, Default)]
pub struct Expected {
    /// The CPUs of each.
    pub namespaces: BTreeMap<String, u32>,
    pub viewers: BTreeSet<String>,
}

pub struct Team<'a> {
    app: &'a App,
    urls: &'a [String; 2],
    client: reqwest::Client,
    random: StdRng,
    pub name: String,
    pub expected: Expected,
    /// The ids of its operations.
    pub accepted: Vec<Value>,
    pub refusals: usize,
    pub retries: usize,
}

impl<'a> Team<'a> {
    pub fn new(app: &'a App, urls: &'a [String; 2], index: usize, random: StdRng) -> Self {
        let client = reqwest::Client::builder().tls_certs_only([]).no_proxy().timeout(Duration::from_secs(5));
        let (client, name, expected) = (client.build().unwrap(), format!("team{index}"), Expected::default());
        Self { app, urls, client, random, name, expected, accepted: Vec::new(), refusals: 0, retries: 0 }
    }

    /// Has one operation accepted for each turn that it gets, and in the end sees them all through.
    pub async fn work(&mut self, turns: &Semaphore) {
        while let Ok(turn) = turns.acquire().await {
            turn.forget();
            self.step().await;
        }
        if let Some(last) = self.accepted.last().cloned() {
            self.see_through(&last).await;
        }
    }

    pub async fn step(&mut self) {
        loop {
            let (method, path, body, expected) = self.choose();
            let key = format!("{}-{}", self.accepted.len(), self.refusals);
            let (status, operation) = self.send(&self.name.clone(), &method, &path, &key, &body).await;
            if operation["code"] == "capacity-exceeded" {
                self.refusals += 1;
                tokio::time::sleep(Duration::from_millis(100)).await;
                continue;
            }
            assert_eq!(status, 202, "{method} {path}: {operation:#}");
            // As if the answer had been lost.
            let (_, again) = self.send(&self.name.clone(), &method, &path, &key, &body).await;
            assert_eq!(again["id"], operation["id"]);
            self.accepted.push(operation["id"].clone());
            self.expected = expected;
            // Otherwise the next request lines up behind this one.
            if operation["state"] == "awaiting-approval" || self.random.random_ratio(1, 4) && self.accepted.len() > 1 {
                self.see_through(&operation["id"]).await;
            }
            return;
        }
    }

    fn choose(&mut self) -> (Method, String, Value, Expected) {
        let (mut next, tenant) = (self.expected.clone(), format!("/v1/tenants/$-{}", self.name));
        let (cpu, crew) = (*[1, 2, 3, 5, 8, 21].choose(&mut self.random).unwrap(), self.random.random_range(0..3));
        let (fresh, crew) = (format!("{}-{}", self.name, self.accepted.len()), format!("crew{crew}"));
        let names: Vec<_> = next.namespaces.keys().cloned().collect();
        let (method, path, body) = match (names.choose(&mut self.random), self.random.random_range(0..10)) {
            (None, _) => {
                next.namespaces.insert(fresh.clone(), cpu);
                let members = json!([{"kind": "User", "name": self.name, "role": "admin"}]);
                let patch = json!({"members": members, "deletionProtection": false, "storage": ["ssd"]});
                let request = spec(&self.name, cpu).with(patch).with_namespace(namespace(&fresh, cpu));
                (Method::POST, "/v1/tenants".into(), request)
            }
            (_, 0) => {
                next = Expected::default();
                (Method::DELETE, tenant, Value::Null)
            }
            (Some(name), 1 | 2) if names.len() > 1 => {
                next.namespaces.remove(name);
                (Method::DELETE, format!("{tenant}/namespaces/$-{name}"), Value::Null)
            }
            (_, 1..=3) if names.len() < 3 => {
                next.namespaces.insert(fresh.clone(), cpu);
                (Method::POST, format!("{tenant}/namespaces"), namespace(&fresh, cpu))
            }
            (_, 4..=6) if next.viewers.remove(&crew) => {
                (Method::DELETE, format!("{tenant}/members/Group/{crew}"), Value::Null)
            }
            (_, 4..=6) => {
                next.viewers.insert(crew.clone());
                (Method::PUT, format!("{tenant}/members/Group/{crew}"), json!({"role": "viewer"}))
            }
            (Some(name), _) => {
                next.namespaces.insert(name.clone(), cpu);
                (Method::PATCH, format!("{tenant}/namespaces/$-{name}"), json!({"quota": {"cpu": cpu}}))
            }
        };
        (method, path, body, next)
    }

    /// Has it approved whenever it asks for that, until it has succeeded.
    async fn see_through(&mut self, id: &Value) {
        let path = format!("/v1/operations/{}", id.as_str().unwrap());
        until(&path, async || {
            let (_, operation) = self.send("approver", &Method::GET, &format!("{path}?wait=2"), "", &Value::Null).await;
            match operation["state"].as_str() {
                Some("succeeded") => return Some(()),
                Some("queued" | "running") => {}
                Some("awaiting-approval") => {
                    let digest = json!({"digest": operation["plan"]["digest"]});
                    self.send("approver", &Method::POST, &format!("{path}/approve"), "", &digest).await;
                }
                _ => panic!("{operation:#}"),
            }
            None
        })
        .await;
    }

    /// Tries the two APIs by turns, for as long as there is no answer or the answer is to try again.
    async fn send(&mut self, who: &str, method: &Method, path: &str, key: &str, body: &Value) -> (u16, Value) {
        let token = self.app.token(who, if who == "approver" { who } else { "requester" }, &[]);
        let body = if body.is_null() { String::new() } else { body.to_string().replace('$', &self.app.prefix) };
        until(path, async || {
            let url =
                self.urls[(self.retries + self.accepted.len()) % 2].clone() + &path.replace('$', &self.app.prefix);
            let request = self.client.request(method.clone(), url).bearer_auth(&token).body(body.clone());
            let request = request.header("content-type", "application/json").header("idempotency-key", key);
            let answer = async {
                let response = request.send().await.ok().filter(|response| response.status() != 503)?;
                Some((response.status().as_u16(), response.json().await.ok()?))
            };
            let answer: Option<(u16, Value)> = answer.await;
            assert!(answer.as_ref().is_none_or(|(status, _)| *status < 500), "{method} {path}: {answer:?}");
            self.retries += usize::from(answer.is_none());
            answer
        })
        .await
    }
}
