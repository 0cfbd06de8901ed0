use std::sync::{Arc, Mutex};

use actix_web::{HttpServer, web};
use jsonwebtoken::{EncodingKey, Header};
use sandbox::Issuer;
use serde_json::{Value, json};

use crate::support::*;

fn claims() -> Value {
    let expiry = chrono::Utc::now().timestamp() + 600;
    json!({"iss": Issuer::NAME, "aud": Issuer::AUDIENCE, "sub": "someone", "exp": expiry, "roles": ["requester"]})
}

fn new_issuer() -> (Issuer, Value) {
    let dir = tempfile::tempdir().unwrap();
    let issuer = Issuer::create(dir.path()).unwrap();
    let keys = serde_json::from_slice(&std::fs::read(issuer.jwks_file()).unwrap()).unwrap();
    (issuer, keys)
}

#[tokio::test]
async fn a_token_is_refused_unless_it_is_current_signed_and_meant_for_tenantry() {
    let app = App::start().await;
    let signed = |patch| app.shared.issuer.sign(&claims().with(patch)).unwrap();
    let (good, now) = (signed(json!({})), chrono::Utc::now().timestamp());
    assert_eq!(app.bearer(&good).read("/v1/me").await["roles"], json!(["requester"]));

    let parts: Vec<_> = good.split('.').collect();
    let other_key = new_issuer().0.sign(&claims()).unwrap();
    let public_as_secret = EncodingKey::from_secret(&std::fs::read(app.dir.join("jwks.json")).unwrap()).unwrap();
    for (token, cause) in [
        (signed(json!({"exp": now - 2})), "expired"),
        (signed(json!({"nbf": now + 300})), "valid yet"),
        (signed(json!({"aud": "other"})), "audience"),
        (signed(json!({"iss": "other"})), "issuer"),
        (signed(json!({"exp": null})), "exp"),
        (signed(json!({"aud": null})), "aud"),
        (signed(json!({"sub": null})), "sub"),
        // The header is {"alg":"none"}.
        (format!("eyJhbGciOiJub25lIn0.{}.", parts[1]), "signed"),
        (format!("{}.{}.", parts[0], parts[1]), "signed"),
        (format!("{}.{}.{}", parts[0], parts[1], other_key.rsplit('.').next().unwrap()), "signed"),
        (other_key.clone(), "signed"),
        (jsonwebtoken::encode(&Header::default(), &claims(), &public_as_secret).unwrap(), "signed"),
    ] {
        let problem = app.bearer(&token).create(&spec("a", 1)).await.refused(401, "unauthenticated");
        assert!(problem.mentions(cause), "{cause}: {problem}");
    }
    app.bearer(&signed(json!({"roles": null}))).get("/v1/blueprints").await.refused(403, "forbidden");
    assert_eq!(app.admin.read("/v1/operations").await["items"], json!([]));
}

/// The discovery document comes from a stand-in for an identity provider.
#[tokio::test]
async fn keys_are_discovered_and_follow_a_rotation() {
    let ((first, first_keys), (second, second_keys)) = (new_issuer(), new_issuer());
    let published = Arc::new(Mutex::new(first_keys));
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    let (discovery, keys) = (json!({"issuer": url, "jwks_uri": format!("{url}/keys")}), published.clone());
    let provider = HttpServer::new(move || {
        let (discovery, keys) = (discovery.to_string(), keys.clone());
        actix_web::App::new()
            .route("/.well-known/openid-configuration", web::get().to(move || std::future::ready(discovery.clone())))
            .route("/keys", web::get().to(move || std::future::ready(keys.lock().unwrap().to_string())))
    });
    tokio::spawn(provider.workers(1).disable_signals().listen(listener).unwrap().run());

    let mut app = App::prepare(shared().await).await;
    app.config["auth"]["issuers"].as_array_mut().unwrap().push(json!({"issuer": url, "audience": "portal"}));
    let roles = json!({"auditor": {"groups": ["audit"]}, "approver": {"claims": {"realm.roles": ["boss"]}}});
    let app = app.launch(json!({"auth": {"roles": roles}})).await;
    let claims = claims().with(json!({"iss": url, "aud": ["portal", "other"], "roles": null, "groups": ["audit"], "realm": {"roles": ["boss"]}}));
    let (old, new) = (app.bearer(&first.sign(&claims).unwrap()), app.bearer(&second.sign(&claims).unwrap()));
    assert_eq!(old.read("/v1/me").await["roles"], json!(["approver", "auditor"]));
    new.get("/v1/me").await.refused(401, "unauthenticated");
    // One issuer's key doesn't speak for another.
    app.bearer(&app.shared.issuer.sign(&claims).unwrap()).get("/v1/me").await.refused(401, "unauthenticated");

    *published.lock().unwrap() = second_keys;
    eventually(200, async || new.get("/v1/me").await.status).await;
    old.get("/v1/me").await.refused(401, "unauthenticated");
}

#[tokio::test]
async fn only_an_integration_acts_for_a_person_and_only_as_a_requester() {
    let app = App::with(json!({"auth": {"roles": {"platform-admin": {"groups": ["admins"]}}}})).await;
    let portal = app
        .caller("portal", "integration", &[])
        .with_header("on-behalf-of", "lead")
        .with_header("on-behalf-of-groups", "admins, crew");
    let operation = portal.create(&spec("large", 30)).await.awaits();
    assert_eq!([&operation["requestedBy"], &operation["via"]], ["lead", "portal"]);
    for person in ["lead", "portal"] {
        app.caller(person, "approver", &[]).decide(&operation, "approve").await.refused(403, "forbidden");
    }
    app.admin.with_header("on-behalf-of", "lead").get("/v1/me").await.refused(403, "forbidden");
}
