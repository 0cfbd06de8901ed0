//! The shipped examples, and what happens when a policy is broken.

use futures::future::join_all;
use serde_json::json;

use crate::support::*;

fn example(name: &str) -> String {
    format!("{ROOT}/examples/policies/{name}.rego")
}

async fn with_policy(rego: &str) -> App {
    let app = App::prepare(shared().await).await;
    std::fs::write(app.dir.join("policy.rego"), rego).unwrap();
    app.launch(json!({"policies": ["policy.rego"]})).await
}

#[tokio::test]
async fn naming_rules_refuse_and_large_production_needs_an_approval() {
    let app = App::with(json!({"policies": [example("naming"), example("production")]})).await;
    let named = |cpu: u32, env: &str| spec("a", cpu).with_namespace(json!({"name": "$-a-main", "env": env}));
    let problem =
        app.admin.create(&spec("a", 1).with_namespace(json!({"env": "test"}))).await.refused(422, "policy-denied");
    assert_eq!(
        problem["errors"].each("/detail"),
        json!(["the env of $-a must be dev, staging or prod", "the namespace $-a must begin with $-a-"])
    );

    app.onboard(named(8, "prod")).await;
    let done = app.approve(app.admin.put("/v1/tenants/$-a", &named(9, "prod")).await).await;
    assert_eq!(done["plan"]["approvalReasons"], json!(["$-a-main is a production namespace of more than 8 CPU"]));
    app.admin.put("/v1/tenants/$-a/members/Group/crew", &json!({"role": "viewer"})).await.succeeded();
}

#[tokio::test]
async fn a_cost_centres_budget_holds_under_a_race_over_several_pools() {
    let app = App::with(json!({"policies": [example("budget")]})).await;
    let request = |n: usize| {
        spec(&n.to_string(), 1)
            .with(json!({"costCenter": "cc-2048"}))
            .with_namespace(json!({"pool": (["$", "memory", "gpu"][n % 3])}))
    };
    let requests: Vec<_> = (0..24).map(request).collect();
    let answers = join_all(requests.iter().map(|spec| app.admin.create(spec))).await;
    let (granted, refused): (Vec<_>, Vec<_>) = answers.into_iter().partition(|answer| answer.status == 202);
    assert_eq!(granted.into_iter().map(Answer::succeeded).count(), 8);
    assert!(refused.into_iter().all(|answer| answer.refused(422, "policy-denied").mentions("budget of 8 CPU")));

    app.onboard(spec("other", 4)).await;
    app.admin.patch("/v1/tenants/$-other", &json!({"costCenter": "cc-2048"})).await.refused(422, "policy-denied");
}

#[tokio::test]
async fn a_freeze_stops_changes_to_production_but_never_the_removal_of_access() {
    let shipped = std::fs::read_to_string(example("freeze")).unwrap();
    let app = with_policy(&shipped.replace("2030-12-20", "2000-01-01").replace("2031-01-05", "2200-01-01")).await;
    app.onboard(spec("a", 1).with_namespace(json!({"env": "prod"}))).await;
    app.lead.create(&spec("b", 1)).await.succeeded();
    for patch in [json!({"quota": {"cpu": 2}}), json!({"env": "dev"})] {
        assert!(
            app.lead
                .patch("/v1/tenants/$-a/namespaces/$-a", &patch)
                .await
                .refused(422, "policy-denied")
                .mentions("frozen")
        );
    }
    app.lead.delete("/v1/tenants/$-a/members/User/lead").await.succeeded();
}

#[tokio::test]
async fn a_policy_that_fails_to_evaluate_refuses() {
    let rego = r#"package broken
        deny contains "never" if { input.request.ticket == "divide"; 1 / (count(input.namespaces) - 1) }
        deny contains "never" if { input.request.ticket == "spin"; some a in numbers.range(1, 9999); some b in numbers.range(1, 9999); a == -b }
        approval contains 7 if input.request.ticket == "number""#;
    let app = with_policy(rego).await;
    for ticket in ["divide", "spin", "number"] {
        let problem =
            app.admin.create(&spec("a", 1).with(json!({"ticket": ticket}))).await.refused(422, "policy-denied");
        assert!(problem.mentions("broken failed to evaluate"), "{ticket}: {problem}");
    }
    app.onboard(spec("a", 1)).await;
}
