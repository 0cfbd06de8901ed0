//! One step at a time, so that each has one right answer.

use domain::items;
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use serde_json::{Value, json};

use super::agreement::disagreements;
use super::{NONE, some_namespace};
use crate::support::{Answer, App, Json, eventually, namespace, spec};

const STEPS: usize = 25;

#[tokio::test]
async fn after_each_random_step_the_cluster_the_plan_and_the_books_agree() {
    let play = async |seed| {
        let app = App::start().await;
        app.onboard(spec("a", 2).with(json!({"deletionProtection": false}))).await;
        let mut random = StdRng::seed_from_u64(seed);
        for step in 0..STEPS {
            let answer = if random.random_ratio(1, 3) {
                edit_and_remedy(&app, &mut random).await
            } else {
                change(&app, &mut random, step).await
            };
            match answer.body["state"].as_str() {
                Some("awaiting-approval") if answer.body["kind"] == "update" && random.random_ratio(1, 5) => {
                    app.approver.decide(&answer.body, "reject").await.state("rejected")
                }
                Some("awaiting-approval") => app.approve(answer).await,
                Some(_) => answer.succeeded(),
                None => answer.refused(409, "capacity-exceeded"),
            };
            assert_eq!(disagreements(&app).await, NONE, "seed {seed}, step {step}");
        }
    };
    tokio::join!(play(1), play(2), play(3));
}

async fn change(app: &App, random: &mut StdRng, step: usize) -> Answer {
    let (tenant, name) = (app.tenant("$-a").await, some_namespace(app, random).await);
    let patch = async |patch| app.admin.patch(&format!("/v1/tenants/$-a/namespaces/{name}"), &patch).await;
    let (number, role) = (random.random_range(1..=3), ["admin", "editor", "viewer"].choose(random).unwrap());
    match random.random_range(0..9) {
        0 | 1 => patch(json!({"quota": {"cpu": format!("{}m", random.random_range(100..30_000)), "memory": format!("{number}.1Gi")}})).await,
        2 => patch(json!({"network": {"egress": vec![json!({"cidr": "192.0.2.0/24", "ports": [{"port": step + 1}]}); number - 1]}})).await,
        3 => app.admin.put(&format!("/v1/tenants/$-a/members/Group/crew-{number}"), &json!({"role": role})).await,
        4 => app.admin.patch("/v1/tenants/$-a", &json!({"members": items(&tenant["spec"]["members"]).get(1..).unwrap_or_default()})).await,
        5 => app.admin.patch("/v1/tenants/$-a", &json!({"storage": (&["ssd", "standard"][number - 1..]), "costCenter": format!("cc-{number}")})).await,
        6 if items(&tenant["namespaces"]).len() > 2 => app.admin.delete(&format!("/v1/tenants/$-a/namespaces/{name}")).await,
        6 | 7 => app.admin.post("/v1/tenants/$-a/namespaces", &namespace(&format!("n{step}"), number)).await,
        _ => {
            let revision = tenant["revision"].as_u64().unwrap().saturating_sub(number as u64).max(1);
            app.admin.post("/v1/tenants/$-a/rollback", &json!({"revision": revision})).await
        }
    }
}

async fn edit_and_remedy(app: &App, random: &mut StdRng) -> Answer {
    let (name, choice) = (some_namespace(app, random).await, random.random_range(0..5));
    let pods: u32 = app.cluster.quota(&name).await["pods"].as_str().unwrap().parse().unwrap();
    match choice {
        0 | 1 => app.cluster.edit_quota(&name, json!({"pods": (pods + 1).to_string()})).await,
        2 => {
            app.cluster
                .delete(&format!(
                    "{name}:{}",
                    ["limitranges/tenantry", "rolebindings/tenantry-deployer"].choose(random).unwrap()
                ))
                .await
        }
        3 => drop(
            app.cluster
                .patch(&format!("{name}:networkpolicies/tenantry-deny-all"), json!({"spec": {"egress": [{}]}}))
                .await,
        ),
        _ => drop(
            app.cluster
                .patch(&format!("namespaces/{name}"), json!({"metadata": {"labels": {"cost-center": null}}}))
                .await,
        ),
    }
    eventually(1, async || app.drift("$-a").await.len()).await;
    app.admin
        .post(&format!("/v1/tenants/$-a/drift/{}", if choice == 0 { "accept" } else { "repair" }), &Value::Null)
        .await
}
