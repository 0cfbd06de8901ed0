//! Bad input gets a problem document that names every fault, and leaves nothing behind.

use std::collections::BTreeMap;

use domain::Quantity;
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use reqwest::Method;
use serde_json::{Value, json};

use crate::support::*;

fn faults(problem: &Value) -> BTreeMap<&str, &str> {
    domain::items(&problem["errors"])
        .iter()
        .map(|fault| (fault["pointer"].as_str().unwrap(), fault["detail"].as_str().unwrap()))
        .collect()
}

#[tokio::test]
async fn all_faults_come_back_together_each_with_what_would_be_right() {
    let app = App::start().await;
    let request = json!({
        "name": "Not_A_Label",
        "costCentre": "cc-1",
        "displayName": "nul\0",
        "labels": {"pod-security.kubernetes.io/enforce": "privileged", "tenant": "other", "team": "two words", "a b": "c"},
        "members": [{"kind": "Group", "name": "system:authenticated", "role": "owner"}, "lead"],
        "storage": ["sdd"],
        "namespaces": [
            {"name": "kube-tools", "env": "dev", "pool": "genral", "quota": {"cpu": "1,5", "memory": 40, "pods": 1.5}},
            {"name": "$-b", "env": 1, "pool": "gpu", "peak": {"cpu": 1}, "quota": {"cpu": 1, "memory": "400m", "extended": {"nvidia.com/gpus": 1}}},
            {"name": "$-b", "env": "dev", "pool": "$", "quota": {"cpu": 1, "cpuLimit": 2}, "limits": {"max": {"memory": "41Gi"}},
             "network": {"allow": ["kube-apy"], "egress": [{"cidr": "192.0.2.7/24"}, {}, {"tenant": "nobody", "ports": [{"port": 0}]}]}},
        ],
    });
    let expected = [
        ("/costCenter", "is required"),
        ("/costCentre", "did you mean `costCenter`"),
        ("/displayName", "NUL"),
        ("/labels/a b", "must be a key"),
        ("/labels/pod-security.kubernetes.io~1enforce", "acts on"),
        ("/labels/team", "becomes a label"),
        ("/labels/tenant", "acts on"),
        ("/members/0/name", "Kubernetes' own"),
        ("/members/0/role", "admin, editor, viewer"),
        ("/members/1", "must be an object"),
        ("/name", "lower-case"),
        ("/namespaces/0/name", "reserved"),
        ("/namespaces/0/pool", "did you mean `general`"),
        ("/namespaces/0/quota/cpu", "500m"),
        ("/namespaces/0/quota/memory", "counts bytes"),
        ("/namespaces/0/quota/pods", "whole number"),
        ("/namespaces/1/env", "in quotes"),
        ("/namespaces/1/peak/cpu", "only one"),
        ("/namespaces/1/quota/extended/nvidia.com~1gpus", "did you mean `nvidia.com/gpu`"),
        ("/namespaces/1/quota/memory", "thousandths of a byte"),
        ("/namespaces/2/limits/max/memory", "at most 40Gi"),
        ("/namespaces/2/name", "twice"),
        ("/namespaces/2/network/allow/0", "did you mean `kube-api`"),
        ("/namespaces/2/network/egress/0/cidr", "192.0.2.0/24"),
        ("/namespaces/2/network/egress/1", "exactly one"),
        ("/namespaces/2/network/egress/2/ports/0/port", "1 to 65535"),
        ("/namespaces/2/network/egress/2/tenant", "no tenant"),
        ("/namespaces/2/quota/cpuLimit", "limits.default.cpu"),
        ("/namespaces/2/quota/memory", "is required"),
        ("/storage/0", "ssd"),
    ];
    let problem = app.admin.create(&request).await.refused(422, "invalid");
    let found = faults(&problem);
    assert_eq!(found.keys().copied().collect::<Vec<_>>(), expected.map(|(pointer, _)| pointer));
    for (pointer, advice) in expected {
        assert!(found[pointer].contains(advice), "{pointer}: {}", found[pointer]);
    }
    assert_eq!(app.admin.read("/v1/events").await["items"], json!([]));
}

#[tokio::test]
async fn unreadable_and_oversized_input_is_refused_with_its_cause() {
    let app = App::start().await;
    let laughs: String =
        (1..12).map(|n| format!("a{n}: &a{n} [{}]\n", vec![format!("*a{}", n - 1); 9].join(","))).collect();
    let many = spec("a", 1).with(json!({"namespaces": vec![namespace("a", 1); 101]})).to_string();
    for (format, body, status, code, cause) in [
        ("application/json", "{\n\"name\": ".into(), 400, "malformed", "line 2"),
        ("application/json", r#"{"name": "a", "name": "b"}"#.into(), 400, "malformed", "twice"),
        ("application/json", String::new(), 400, "malformed", "empty"),
        ("application/json", "[]".into(), 422, "invalid", "object"),
        ("application/json", many, 422, "invalid", "the limit is 100"),
        ("application/json", "[".repeat(33) + &"]".repeat(33), 413, "too-large", "32"),
        ("application/json", " ".repeat((1 << 20) + 1), 413, "too-large", "1 MiB"),
        ("application/yaml", "name: a\n  b: [".into(), 400, "malformed", "line 2"),
        ("application/yaml", "name: a\n---\nname: b".into(), 400, "malformed", "one YAML document"),
        ("application/yaml", format!("a0: &a0 laugh\n{laughs}"), 413, "too-large", "limit"),
        ("text/plain", "{}".into(), 415, "malformed", "Content-Type"),
    ] {
        let answer =
            app.admin.with_header("content-type", format).send(Method::POST, "/v1/tenants", Some(body.into())).await;
        let problem = answer.refused(status, code);
        assert!(problem.mentions(cause), "{problem}");
    }
    for (path, status, code) in [
        ("/v1/tenants?limit=501", 400, "malformed"),
        ("/v1/tenants?phase=done", 400, "malformed"),
        ("/v1/tenants?costcenter=cc-1", 400, "malformed"),
        ("/v1/tenants?label=%00", 400, "malformed"),
        ("/v1/tenants?label=team!=red", 400, "malformed"),
        ("/v1/events?cursor=x", 400, "malformed"),
        ("/v1/tenants/No%00Name", 404, "not-found"),
        ("/v1/operations/7", 404, "not-found"),
        ("/v1/clusters/other/pools", 404, "not-found"),
        ("/nothing", 404, "not-found"),
        ("/v1/tenants/a/rollback", 405, "method-not-allowed"),
    ] {
        app.admin.get(path).await.refused(status, code);
    }
}

#[tokio::test]
async fn names_that_would_collide_are_refused_at_the_request() {
    let app = App::with(json!({"storageProfiles": {"b-ssd": {"provisioner": "example.com/other"}}})).await;
    app.admin.post("/v1/tenants?review=true", &spec("a-b", 1).with(json!({"storage": ["ssd"]}))).await.awaits();
    let same_class = spec("a", 1).with(json!({"storage": ["b-ssd"]}));
    assert!(app.admin.create(&same_class).await.refused(409, "already-exists").mentions("StorageClass $-a-b-ssd"));
    let same_namespace = spec("c", 1).with_namespace(json!({"name": "$-a-b"}));
    assert!(app.admin.create(&same_namespace).await.refused(409, "already-exists").mentions("another tenant"));
}

#[tokio::test]
async fn quantities_mean_what_the_api_server_takes_them_to_mean() {
    let cluster = shared().await.cluster("quantities").await;
    cluster.make_namespace("$", json!({})).await;
    let stored = async |text: &str| {
        let quota = json!({"metadata": {"name": "trial"}, "spec": {"hard": {"requests.memory": text}}});
        cluster.try_create("$:resourcequotas?dryRun=All", &quota).await.body["spec"]["hard"]["requests.memory"]
            .as_str()
            .map(String::from)
    };
    let known = "0.5 1000m 0.0001 100u 1024Mi 1.5Gi 1000M 1.1Mi 8Ei 5. +2 .5 1e3 129e6 1E 1E2 1e-4 1K 1gi 40GB 1,5 -1 1.2.3 1e 1e1.5 --1";
    let mut texts: Vec<_> = known.split(' ').chain(["40 Gi", ""]).map(String::from).collect();
    let (mut random, suffixes) = (
        StdRng::seed_from_u64(7),
        ["", "n", "u", "m", "k", "M", "G", "T", "Ki", "Mi", "Gi", "Ti", "e2", "e-3", "E+1", "K", "i", "B"],
    );
    for _ in 0..250 {
        let fraction = if random.random() { format!(".{:03}", random.random_range(0..100_000)) } else { String::new() };
        texts.push(format!("{}{fraction}{}", random.random_range(0..5000), suffixes.choose(&mut random).unwrap()));
    }
    for text in texts {
        let ours = text.parse::<Quantity>().ok().filter(|amount| *amount >= Quantity::ZERO);
        let theirs = stored(&text).await;
        assert_eq!(ours.is_some(), theirs.is_some(), "{text}");
        let Some((ours, theirs)) = ours.zip(theirs) else { continue };
        // The server has its own way to say a number, so it is asked to say ours too: in thousandths, and as we spell it.
        assert_eq!(theirs.parse(), Ok(ours), "{text}");
        assert_eq!(stored(&format!("{}m", ours.millis())).await.unwrap().parse(), Ok(ours), "{text}");
        assert_eq!(stored(&ours.spell("memory")).await, Some(ours.spell("memory")), "{text}");
    }
}
