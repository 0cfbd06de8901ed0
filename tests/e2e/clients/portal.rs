//! The examples of a portal's backend and of a Backstage template, and a real identity provider.

use reqwest::Method;
use serde_json::json;

use super::{Workshop, run, serve};
use crate::support::*;

#[tokio::test]
async fn the_portal_acts_for_whoever_has_signed_in() {
    let app = App::start().await;
    let Some(workshop) = Workshop::typescript(&app).await else { return };
    let token_file = app.dir.join("portal.token");
    std::fs::write(&token_file, app.token("portal", "integration", &[])).unwrap();
    let mut command = workshop.node("examples/portal/src/main.ts");
    command.env("PORTAL_TOKEN_FILE", &token_file).env("SIGN_IN_KEYS", app.dir.join("jwks.json"));
    command.envs([("TENANTRY_URL", app.admin.url.as_str()), ("PORTAL_PORT", "0")]);
    let issuer = [("SIGN_IN_ISSUER", sandbox::Issuer::NAME), ("SIGN_IN_AUDIENCE", sandbox::Issuer::AUDIENCE)];
    let (_portal, url) = serve(command.envs(issuer)).await;
    let browser = |mut caller: Caller| {
        caller.url = url.clone();
        caller
    };
    let person = browser(app.caller("李明", "no-role", &["crew"]));

    let form = person.read("/form").await;
    assert_eq!(form["me"], json!({"subject": "李明", "groups": ["crew"], "roles": ["requester"], "via": "portal"}));
    assert!(form["schema"]["required"].mentions("costCenter") && form["clusters"][0]["pools"].mentions("\"$\""));
    let typo = person.post("/check", &spec("a", "two")).await.refused(422, "invalid");
    assert_eq!(typo["errors"].each("/pointer"), json!(["/namespaces/0/quota/cpu"]));
    let request = spec("a", 1).with(json!({"members": [{"kind": "Group", "name": "crew", "role": "admin"}]}));
    assert!(person.post("/check", &request).await.is(200)["changes"].mentions("ResourceQuota"));

    let clicking = person.with_header("idempotency-key", "form-1").with_header("on-behalf-of", "lead");
    let made = clicking.post("/tenants", &request).await.is(202);
    assert_eq!([&made["requestedBy"], &made["via"]], ["李明", "portal"]);
    assert_eq!(clicking.post("/tenants", &request).await.is(202)["id"], made["id"]);
    let operation = format!("/operations/{}", made["id"].as_str().unwrap());
    eventually("succeeded", async || person.read(&operation).await["state"].take()).await;
    let colleague = browser(app.caller("colleague", "no-role", &["crew"]));
    assert_eq!(colleague.read("/tenants").await["items"].each("/name"), json!(["$-a"]));
    assert_eq!(colleague.read("/tenants/$-a").await["handover"][0]["namespaces"], json!(["$-a"]));

    let stranger = browser(app.caller("stranger", "no-role", &["other,crew"]));
    stranger.with_header("on-behalf-of-groups", "crew").get("/tenants/$-a").await.refused(404, "not-found");
    browser(app.bearer("")).with_header("on-behalf-of", "lead").get("/tenants").await.refused(401, "unauthenticated");
    std::fs::write(&token_file, "expired").unwrap();
    person.get("/tenants").await.refused(502, "unavailable");
}

/// Backstage itself isn't run: a script fills in the template's step and calls the action.
#[tokio::test]
async fn the_backstage_template_onboards_a_tenant_for_the_user() {
    let app = App::with(json!({"blueprints": {"small": {"pool": "$"}}})).await;
    let Some(workshop) = Workshop::typescript(&app).await else { return };
    let submit = async |cost_center: &str| {
        let name = format!("{}-a", app.prefix);
        let form = json!({"name": name, "costCenter": cost_center, "team": "crew", "env": "dev", "blueprint": "small"});
        let mut command = workshop.node("tests/clients/backstage.ts");
        command
            .env("TENANTRY_URL", &app.admin.url)
            .env("INTEGRATION_TOKEN", app.token("backstage", "integration", &[]));
        run(command.arg(form.to_string())).await.replace(&app.prefix, "$")
    };
    let refused = submit("no spaces").await;
    assert!(refused.starts_with("failed: ") && refused.contains("/costCenter"), "{refused}");
    let done = submit("cc-1").await;
    assert!(done.starts_with("summary: $-a is ready") && done.contains("--namespace=$-a-dev"), "{done}");
    assert_eq!(app.tenant("$-a").await["requestedBy"], "lead@example.com");
}

#[tokio::test]
async fn the_handover_names_what_was_delivered_and_its_commands_work() {
    let app = App::start().await;
    let ingress = json!({"ingress": {"classes": ["nginx"], "hosts": ["$.example.com"]}});
    let request = spec("a", 1).with(json!({"storage": ["ssd"]})).with_namespace(ingress);
    let asked = app.lead.post("/v1/tenants?review=true", &request).await;
    assert_eq!(app.tenant("$-a").await.get("handover"), None);
    app.approve(asked).await;
    app.lead.post("/v1/tenants/$-a/namespaces?review=true", &namespace("b", 1)).await.awaits();

    let handover = app.lead.read("/v1/tenants/$-a").await["handover"].take();
    let lists = ["/cluster", "/namespaces", "/storageClasses", "/ingressClasses"].map(|field| handover.each(field));
    assert_eq!(json!(lists), json!([["local"], [["$-a"]], [["$-a-ssd"]], [["nginx"]]]));
    let kubeconfig = app.dir.join("member.kubeconfig");
    app.shared.sandbox.write_kubeconfig_for(&format!("{}-a", app.prefix), "deployer", &kubeconfig).await.unwrap();
    let written = domain::document::one_yaml(&std::fs::read(&kubeconfig).unwrap()).unwrap();
    assert_eq!(handover[0]["apiServer"], written["clusters"][0]["cluster"]["server"]);
    let mut said = String::new();
    for line in domain::items(&handover[0]["commands"]) {
        let line = line.as_str().unwrap().replace('$', &app.prefix);
        let mut kubectl = tokio::process::Command::new(app.shared.sandbox.kubectl());
        kubectl.args(line.strip_prefix("kubectl ").unwrap().split(' '));
        said += &run(kubectl.env("KUBECONFIG", &kubeconfig).env("HOME", &app.dir)).await;
    }
    assert!(said.contains("requests.cpu") && said.contains("deployments.apps"), "{said}");
}

#[tokio::test]
async fn tokens_from_oidc_provider_are_accepted_across_a_rotation() {
    let mut app = App::start().await;
    let Some(workshop) = Workshop::typescript(&app).await else { return };
    let (_provider, url) = serve(&mut workshop.node("tests/clients/provider.ts")).await;
    let mut provider = app.bearer("").with_header("content-type", "application/x-www-form-urlencoded");
    // pipeline:secret
    provider = provider.with_header("authorization", "Basic cGlwZWxpbmU6c2VjcmV0");
    provider.url = url.clone();
    app.config["auth"]["issuers"].as_array_mut().unwrap().push(json!({"issuer": url, "audience": "urn:tenantry"}));
    app.reconfigure(json!({"auth": {"roles": {"requester": {"groups": ["pipelines"]}}}})).await;
    let sign_in = async |audience: &str| {
        let form = format!("grant_type=client_credentials&resource={audience}");
        let answer = provider.send(Method::POST, "/token", Some(form.into())).await.is(200);
        app.bearer(answer["access_token"].as_str().unwrap())
    };
    let rotate = async || {
        provider.send(Method::POST, "/rotate", None).await.is(200);
        let caller = sign_in("urn:tenantry").await;
        eventually(200, async || caller.get("/v1/me").await.status).await;
        caller
    };

    let first = sign_in("urn:tenantry").await;
    assert_eq!(first.create(&spec("a", 1)).await.succeeded()["requestedBy"], "pipeline");
    sign_in("urn:other").await.get("/v1/me").await.refused(401, "unauthenticated");
    let second = rotate().await;
    first.read("/v1/tenants/$-a").await;
    // Now the first key is withdrawn.
    rotate().await;
    second.read("/v1/tenants/$-a").await;
    first.get("/v1/me").await.refused(401, "unauthenticated");
}
