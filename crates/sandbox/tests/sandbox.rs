//! Runs the real programs, and installs them first if they are missing.

use std::fs;
use std::net::{TcpListener, TcpStream};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};
use jsonwebtoken::jwk::JwkSet;
use jsonwebtoken::{Algorithm, DecodingKey, Validation};
use serde_json::{Value, json};
use sqlx::postgres::PgConnectOptions;
use sqlx::{Connection, Executor, PgConnection};
use tenantry_sandbox::{Issuer, NodePool, Options, Sandbox, add_pool};

fn options(dir: &Path) -> Options {
    Options { dir: dir.into(), kubeconfig: None }
}

fn kubectl(sandbox: &Sandbox, kubeconfig: &Path, args: &str) -> Result<String> {
    let mut command = Command::new(sandbox.kubectl());
    command.env("KUBECONFIG", kubeconfig).env("KUBECACHEDIR", sandbox.dir().join("kubectl-cache"));
    let output = command.args(args.split(' ')).output()?;
    ensure!(output.status.success(), "kubectl {args}: {}", String::from_utf8_lossy(&output.stderr));
    Ok(String::from_utf8(output.stdout)?)
}

fn port(url: &str) -> Result<u16> {
    Ok(url.parse::<PgConnectOptions>()?.get_port())
}

#[tokio::test]
async fn resumes_with_its_data_ports_and_tokens() -> Result<()> {
    let dir = tempfile::tempdir()?;
    let sandbox = Sandbox::start(options(dir.path())).await?;
    let url = sandbox.database("kept").await?;
    let setup = "CREATE EXTENSION hstore; CREATE EXTENSION pgcrypto; CREATE TABLE notes AS SELECT 'hello' AS note";
    PgConnection::connect(&url).await?.execute(setup).await?;
    let narrow = dir.path().join("narrow");
    sandbox.write_kubeconfig_for("default", "default", &narrow).await?;
    kubectl(&sandbox, &sandbox.kubeconfig(), "delete node general-6")?;
    sandbox.stop().await;
    assert!(TcpStream::connect(("127.0.0.1", port(&url)?)).is_err());

    let sandbox = Sandbox::start(options(dir.path())).await?;
    assert_eq!(sandbox.database("kept").await?, url);
    let mut connection = PgConnection::connect(&url).await?;
    assert_eq!(sqlx::query_scalar::<_, String>("SELECT note FROM notes").fetch_one(&mut connection).await?, "hello");
    assert_eq!(kubectl(&sandbox, &sandbox.kubeconfig(), "get nodes -o name")?.lines().count(), 9);
    let refusal = kubectl(&sandbox, &narrow, "get nodes").unwrap_err().to_string();
    assert!(refusal.contains(r#"User "system:serviceaccount:default:default" cannot list"#), "{refusal}");
    for file in [sandbox.kubeconfig(), narrow] {
        assert_eq!(fs::metadata(file)?.permissions().mode() & 0o777, 0o600);
    }
    let guess = url.parse::<PgConnectOptions>()?.password("wrong");
    assert!(PgConnection::connect_with(&guess).await.is_err());
    Ok(())
}

#[tokio::test]
async fn schedules_and_deletes_pods_after_the_thread_that_started_it_has_ended() -> Result<()> {
    let dir = tempfile::tempdir()?;
    let options = options(dir.path());
    let thread = std::thread::spawn(|| tokio::runtime::Runtime::new()?.block_on(Sandbox::start(options)));
    let sandbox = thread.join().unwrap()?;
    let admin = |args| kubectl(&sandbox, &sandbox.kubeconfig(), args);

    let allocatable = [("cpu", "1"), ("memory", "1Gi"), ("pods", "10")].map(|(key, value)| (key.into(), value.into()));
    let pool = NodePool { name: "extra".into(), nodes: 1, allocatable: allocatable.into(), tainted: true };
    for _ in 0..2 {
        add_pool(&sandbox.client().await?, &pool).await?;
        assert_eq!(admin("get nodes -l workload=extra -o jsonpath={..taints[*].key}")?, "dedicated");
    }

    admin("create deployment web --image=web")?;
    admin("wait pod -l app=web --for=create --timeout=30s")?;
    admin("wait pod -l app=web --for=condition=PodScheduled --timeout=30s")?;
    assert!(admin("get pods -o jsonpath={..nodeName}")?.starts_with("general-"));
    admin("delete deployment web --cascade=foreground --timeout=20s")?;
    Ok(())
}

#[tokio::test]
async fn a_second_sandbox_can_share_the_cluster_but_not_the_folder() -> Result<()> {
    let (first_dir, second_dir) = (tempfile::tempdir()?, tempfile::tempdir()?);
    let first = Sandbox::start(options(first_dir.path())).await?;
    let refusal = Sandbox::start(options(first_dir.path())).await.err().unwrap();
    assert!(refusal.to_string().contains("is in use by another sandbox"), "{refusal:#}");

    let guest = Options { dir: second_dir.path().into(), kubeconfig: Some(first.kubeconfig()) };
    let second = Sandbox::start(guest.clone()).await?;
    second.write_kubeconfig_for("default", "default", &second.dir().join("narrow")).await?;
    let old_port = port(&second.database("app").await?)?;
    second.stop().await;

    let _taken = TcpListener::bind(("127.0.0.1", old_port))?;
    let second = Sandbox::start(guest).await?;
    assert_ne!(port(&second.database("app").await?)?, old_port);

    let pid_file = fs::read_to_string(second.dir().join("postgres/data/postmaster.pid"))?;
    let pid = rustix::process::Pid::from_raw(pid_file.lines().next().unwrap().parse()?).unwrap();
    rustix::process::kill_process(pid, rustix::process::Signal::INT)?;
    let failure = second.failure().await.to_string();
    assert!(failure.starts_with("postgres exited") && failure.contains("fast shutdown"), "{failure}");
    Ok(())
}

#[test]
fn tokens_verify_against_the_published_key() -> Result<()> {
    let dir = tempfile::tempdir()?;
    assert!(Issuer::open(dir.path()).err().unwrap().to_string().contains("holds no sandbox"));
    let token = Issuer::create(dir.path())?.token("ada", &["auditor".into()], &[])?;

    let published = fs::read_to_string(Issuer::create(dir.path())?.jwks_file())?;
    let key = &serde_json::from_str::<Value>(&published)?["keys"][0];
    assert_eq!((&key["alg"], &key["use"]), (&json!("ES256"), &json!("sig")));
    let keys: JwkSet = serde_json::from_str(&published)?;
    let key = keys.find(&jsonwebtoken::decode_header(&token)?.kid.unwrap()).unwrap();
    let mut validation = Validation::new(Algorithm::ES256);
    validation.set_issuer(&[Issuer::NAME]);
    validation.set_audience(&[Issuer::AUDIENCE]);
    let claims = jsonwebtoken::decode::<Value>(&token, &DecodingKey::from_jwk(key)?, &validation)?.claims;
    assert_eq!((&claims["sub"], &claims["roles"]), (&json!("ada"), &json!(["auditor"])));
    Ok(())
}
