//! The stated limits: what is at one is taken, and what is past it is refused.

use futures::StreamExt;
use reqwest::Method;
use serde_json::{Value, json};

use crate::support::*;

const DRY_RUN: &str = "/v1/tenants?dryRun=true";

#[tokio::test]
async fn a_tenant_may_reach_each_limit_and_not_pass_it() {
    let app = App::start().await;
    let namespaces = |count| {
        let small = |n| namespace(&format!("n{n}"), "100m").with(json!({"quota": {"memory": "128Mi", "pods": 1}}));
        spec("a", 1).with(json!({"namespaces": (0..count).map(small).collect::<Value>()}))
    };
    let members = |count| {
        let member = |n| json!({"kind": "User", "name": format!("user-{n}"), "role": "admin"});
        spec("a", 1).with(json!({"members": (0..count).map(member).collect::<Value>()}))
    };
    let rules = |count| {
        let rule = |n| json!({"cidr": "192.0.2.0/24", "ports": [{"port": n + 1}]});
        let network = json!({"ingress": [rule(0)], "egress": (1..count).map(rule).collect::<Value>()});
        spec("a", 1).with_namespace(json!({"network": network}))
    };
    let shapes: [(&dyn Fn(u32) -> Value, _, _); 3] =
        [(&namespaces, 100, "/namespaces"), (&members, 500, "/members"), (&rules, 200, "/namespaces/0/network")];
    for (with, limit, pointer) in shapes {
        app.admin.post(DRY_RUN, &with(limit)).await.state("planned");
        let fault = &app.admin.post(DRY_RUN, &with(limit + 1)).await.refused(422, "invalid")["errors"][0];
        assert!(fault["pointer"] == pointer && fault["detail"].mentions(&limit.to_string()), "{fault}");
    }

    // Nor can they be passed one at a time.
    app.onboard(members(500)).await;
    let one_more = app.admin.put("/v1/tenants/$-a/members/User/another", &json!({"role": "viewer"})).await;
    assert!(one_more.refused(422, "invalid").mentions("500"));
}

#[tokio::test]
async fn a_body_may_reach_its_size_and_depth_and_not_pass_them() {
    let app = App::start().await;
    let tenant = spec("a", 1).to_string().replace('$', &app.prefix);
    let padded = |size: usize| format!("{tenant}{}", " ".repeat(size - tenant.len()));
    let nested = |depth: usize| format!(r#"{{"name": {}{}}}"#, "[".repeat(depth - 1), "]".repeat(depth - 1));
    for format in ["application/json", "application/yaml"] {
        let caller = app.admin.with_header("content-type", format);
        let send = async |body: String| caller.send(Method::POST, DRY_RUN, Some(body.into())).await;
        send(padded(1 << 20)).await.state("planned");
        assert!(send(padded((1 << 20) + 1)).await.refused(413, "too-large").mentions("1 MiB"));
        send(nested(32)).await.refused(422, "invalid");
        assert!(send(nested(33)).await.refused(413, "too-large").mentions("32"));
    }

    // Each of these is small as it is written.
    let long = format!("a: &a {}\nb: [{}]", "x".repeat(10_000), ["*a"; 200].join(","));
    let deep = format!("a: &a {0}{1}\nb: {0}*a{1}", "[".repeat(20), "]".repeat(20));
    for body in [long, deep] {
        let caller = app.admin.with_header("content-type", "application/yaml");
        caller.send(Method::POST, DRY_RUN, Some(body.into())).await.refused(413, "too-large");
    }
}

/// How many requests are served before the first refusal, and that refusal.
async fn exhaust(callers: impl Iterator<Item = Caller>, method: Method, path: &str) -> (usize, Answer) {
    for (served, caller) in callers.take(500).enumerate() {
        let answer = caller.send(method.clone(), path, None).await;
        if answer.status == 429 {
            return (served, answer);
        }
    }
    panic!("nothing was refused")
}

#[tokio::test]
async fn each_caller_has_an_allowance_of_their_own() {
    let mut app = App::start().await;
    let burst = futures::stream::iter(0..2000).map(async |_| app.lead.get("/v1/me").await.status).buffered(16);
    assert_eq!(burst.collect::<Vec<_>>().await, [200; 2000]);

    app.write_config(json!({"api": {"rateLimit": {"perSecond": 1, "burst": 5}}}));
    app.admin.url = app.start_api().await;
    let (lead, portal) = (app.caller("lead", "requester", &[]), app.caller("portal", "integration", &[]));
    let again = async |caller: &Caller| exhaust(std::iter::repeat(caller.clone()), Method::GET, "/v1/me").await;
    let (served, refusal) = again(&lead).await;
    assert!(served >= 5 && refusal.headers["retry-after"] == "1");
    assert!(refusal.refused(429, "rate-limited").mentions("1 requests a second, in bursts of up to 5"));
    lead.get("/readyz").await.is(200);
    app.admin.read("/v1/me").await;
    eventually(200, async || lead.get("/v1/me").await.status).await;

    assert!(again(&portal.with_header("on-behalf-of", "lead")).await.0 >= 5);
    let crowd = (0..).map(|n| portal.with_header("on-behalf-of", &format!("person-{n}")));
    let (served, refusal) = exhaust(crowd, Method::GET, "/v1/me").await;
    assert!(served >= 40 && refusal.body.mentions("an integration acts for"), "{served}");

    let stranger = std::iter::repeat(app.bearer("none"));
    assert!(exhaust(stranger, Method::POST, "/v1/integrations/desk/events").await.1.body.mentions("ticket system"));
}
