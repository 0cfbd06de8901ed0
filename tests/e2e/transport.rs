//! TLS, private certificate authorities, proxies, and stopping.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use actix_web::{HttpServer, web};
use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use rustix::process::Signal;
use rustls::pki_types::PrivateKeyDer;
use serde_json::{Value, json};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::process::Command;

use crate::deploy::*;
use crate::support::*;

/// A private certificate authority, and the certificate that it has issued for 127.0.0.1.
struct Authority {
    file: PathBuf,
    certificate: rcgen::Certificate,
    key: KeyPair,
}

impl Authority {
    fn new(app: &App, name: &str) -> Self {
        let mut root = CertificateParams::default();
        root.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        root.distinguished_name.push(DnType::CommonName, name);
        let new_key = || KeyPair::generate_for(&rcgen::PKCS_ECDSA_P256_SHA256).unwrap();
        let (root, key) = (CertifiedIssuer::self_signed(root, new_key()).unwrap(), new_key());
        let file = app.dir.join(format!("{name}.pem"));
        std::fs::write(&file, root.pem()).unwrap();
        Self {
            file,
            certificate: CertificateParams::new(["127.0.0.1".into()]).unwrap().signed_by(&key, &root).unwrap(),
            key,
        }
    }

    /// As `server.crt` and `server.key`, which belong to the folder's owner.
    fn install(&self, folder: &Path) {
        for (name, text) in [("server.crt", self.certificate.pem()), ("server.key", self.key.serialize_pem())] {
            sandbox::write_private(&folder.join(name), &text).unwrap();
            std::os::unix::fs::chown(folder.join(name), Some(folder.metadata().unwrap().uid()), None).unwrap();
        }
    }
}

#[tokio::test]
async fn the_listener_speaks_tls_and_follows_a_renewal() {
    let mut app = App::start().await;
    let (first, second) = (Authority::new(&app, "first"), Authority::new(&app, "second"));
    app.write_config(json!({"api": {"tls": {"certificateFile": "server.crt", "keyFile": "server.key"}}}));
    first.install(&app.dir);
    std::fs::write(app.dir.join("server.key"), second.key.serialize_pem()).unwrap();
    run(&mut tenantry(&app, "api")).await.ends(1, &["can't be used together"]);

    first.install(&app.dir);
    let url = app.start_api().await.replace("http:", "https:");
    let ask = async |trusted: &Authority| {
        let mut command = tenantry(&app, "get clusters");
        command.env("TENANTRY_URL", &url).env("TENANTRY_TOKEN", app.token("lead", "requester", &[]));
        run(command.env("SSL_CERT_FILE", &trusted.file)).await
    };
    ask(&first).await.ends(0, &["local"]);
    ask(&second).await.ends(1, &["certificate"]);
    second.install(&app.dir);
    eventually(0, async || ask(&second).await.code).await;
}

/// The other tests' URLs have `sslmode=disable`, so it is nothing to them that the shared server offers TLS.
#[tokio::test]
async fn postgresql_is_reached_over_verified_tls() {
    let mut app = App::prepare(shared().await).await;
    let (ours, other, mut database) =
        (Authority::new(&app, "ours"), Authority::new(&app, "other"), app.database().await);
    let folder: String = sqlx::query_scalar("SHOW data_directory").fetch_one(&mut database).await.unwrap();
    ours.install(Path::new(&folder));
    for statement in ["ALTER SYSTEM SET ssl = on", "SELECT pg_reload_conf()"] {
        sqlx::raw_sql(statement).execute(&mut database).await.unwrap();
    }
    let plain = app.config["database"]["url"].as_str().unwrap().to_owned();
    let url =
        |trusted: &Authority| plain.replace("disable", &format!("verify-full&sslrootcert={}", trusted.file.display()));
    app.write_config(json!({}));
    let migrate = async |url: String| run(tenantry(&app, "migrate").env("TENANTRY_DATABASE_URL", url)).await;
    eventually(0, async || migrate(url(&ours)).await.code).await;
    migrate(url(&other)).await.ends(1, &["certificate"]);
    migrate(url(&ours).replace("127.0.0.1", "localhost")).await.ends(1, &["certificate"]);

    let app = app.launch(json!({"database": {"url": url(&ours)}})).await;
    app.onboard(spec("a", 1)).await;
    let encrypted = "SELECT bool_and(ssl) FROM pg_stat_ssl JOIN pg_stat_activity USING (pid)
        WHERE datname = current_database() AND pid <> pg_backend_pid()";
    assert!(sqlx::query_scalar::<_, bool>(encrypted).fetch_one(&mut database).await.unwrap());
}

/// A stand-in for an identity provider, over TLS. Answers with its URL.
fn identity_provider(app: &App, authority: &Authority) -> String {
    let key = PrivateKeyDer::try_from(authority.key.serialize_der()).unwrap();
    let tls = rustls::ServerConfig::builder_with_provider(rustls::crypto::aws_lc_rs::default_provider().into());
    let tls = tls.with_safe_default_protocol_versions().unwrap().with_no_client_auth();
    let tls = tls.with_single_cert(vec![authority.certificate.der().clone()], key).unwrap();
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("https://{}", listener.local_addr().unwrap());
    // One document serves for the discovery and for the keys.
    let keys: Value = serde_json::from_slice(&std::fs::read(app.dir.join("jwks.json")).unwrap()).unwrap();
    let document = keys.with(json!({"issuer": url, "jwks_uri": url})).to_string();
    let server = HttpServer::new(move || {
        let document = document.clone();
        actix_web::App::new().default_service(web::to(move || std::future::ready(document.clone())))
    });
    tokio::spawn(server.workers(1).disable_signals().listen_rustls_0_23(listener, tls).unwrap().run());
    url
}

#[tokio::test]
async fn the_issuer_and_the_cluster_are_reached_through_a_proxy_and_a_private_authority() {
    let Some(tinyproxy) = tool("tinyproxy") else { return };
    let (mut app, port) = (App::prepare(shared().await).await, free_port());
    std::fs::write(app.dir.join("proxy.conf"), format!("Listen 127.0.0.1\nPort {port}\nBasicAuth tenantry hunter2\n"))
        .unwrap();
    let proxy = Process::start(&app, Command::new(tinyproxy).args(["-d", "-c", "proxy.conf"]));
    let (ours, other) = (Authority::new(&app, "ours"), Authority::new(&app, "other"));
    let issuer = identity_provider(&app, &ours);
    app.config["auth"]["issuers"].as_array_mut().unwrap().push(json!({"issuer": issuer, "audience": "portal"}));
    let claims = json!({"iss": issuer, "aud": "portal", "sub": "lead", "exp": u32::MAX, "roles": ["requester"]});
    let token = app.shared.issuer.sign(&claims).unwrap();

    app.env = vec![
        ("HTTPS_PROXY", format!("http://tenantry:hunter2@127.0.0.1:{port}")),
        ("SSL_CERT_FILE", other.file.display().to_string()),
    ];
    let mut app = app.launch(json!({})).await;
    app.bearer(&token).get("/v1/me").await.refused(503, "unavailable");
    assert!(json!(app.log("api")).mentions("UnknownIssuer"));

    // As the chart has it: a folder of links, beside the system's own.
    std::fs::create_dir(app.dir.join("authorities")).unwrap();
    std::os::unix::fs::symlink(&ours.file, app.dir.join("authorities/ours.pem")).unwrap();
    app.env[1] = ("SSL_CERT_DIR", format!("/etc/ssl/certs:{}/authorities", app.dir.display()));
    app.reconfigure(json!({})).await;
    app.bearer(&token).create(&spec("a", 1)).await.succeeded();
    for url in [&issuer, cluster_of(&app)["server"].as_str().unwrap()] {
        assert!(proxy.text().contains(&url.replace("https://", "CONNECT ")), "{url}: {}", proxy.text());
    }
    assert!(!json!([app.log("api"), app.log("worker")]).mentions("hunter2"));
}

#[tokio::test]
async fn on_sigterm_the_api_answers_every_open_request_before_it_stops() {
    let mut app = App::start().await;
    app.stop_worker().await;
    let mut api = Process::start(&app, &mut tenantry(&app, "api"));
    let (address, token, mut caller) =
        (api.logged("address").await, app.token("admin", "platform-admin", &[]), app.admin.clone());
    caller.url = format!("http://{address}");

    let body = spec("slow", 1).to_string().replace('$', &app.prefix);
    let mut upload = tokio::net::TcpStream::connect(&address).await.unwrap();
    let head = format!("POST /v1/tenants HTTP/1.1\r\nhost: {address}\r\nauthorization: Bearer {token}\r\n");
    let head = format!("{head}content-type: application/json\r\ncontent-length: {}\r\n\r\n", body.len());
    upload.write_all(head.as_bytes()).await.unwrap();
    let stream = client().build().unwrap().get(format!("{}/v1/events", caller.url)).bearer_auth(&token);
    let stream = stream.header("accept", "text/event-stream").send().await.unwrap();
    let stop = async {
        eventually(200, async || app.admin.get("/v1/tenants/$-waiting").await.status).await;
        signal(&api.child, Signal::TERM);
        eventually(true, async || tokio::net::TcpStream::connect(&address).await.is_err()).await;
        upload.write_all(body.as_bytes()).await.unwrap();
        let mut answer = String::new();
        upload.read_to_string(&mut answer).await.unwrap();
        assert!(answer.starts_with("HTTP/1.1 202"), "{answer}");
    };
    let waiting = spec("waiting", 1);
    let (waited, ()) = tokio::join!(caller.create(&waiting), stop);
    let operation = waited.state("queued");
    assert!(stream.text().await.is_ok(), "the stream was cut off");
    assert!(api.child.wait().await.unwrap().success());

    app.start_worker();
    app.admin.outcome(&operation).await.succeeded();
}
