use serde_json::{Value, json};
use tokio::process::Command;

use super::kubelet::Kubelet;
use super::{Process, fetch, run};
use crate::support::*;

/// The pods that admission has let through.
async fn pods(app: &App, component: &str) -> Vec<Value> {
    let selector = format!("app.kubernetes.io/instance=$,app.kubernetes.io/component={component}");
    domain::items(&app.cluster.get(&format!("tenantry-system:pods?labelSelector={selector}")).await["items"]).into()
}

#[tokio::test]
async fn the_chart_installs_under_restricted_and_its_pods_onboard_a_tenant() {
    let Some(helm) = tool("helm") else { return };
    let app = App::prepare(crate::tofu::sandbox().await).await;
    let helm = async |line: &str| {
        let mut command = Command::new(&helm);
        command.args(line.replace('$', &app.prefix).split(' ')).arg(format!("{ROOT}/deploy/chart"));
        command.args(["-n", "tenantry-system", "-f", "values.json", "--set-file", "config=tenantry.yaml"]);
        run(command.current_dir(&app.dir).env("KUBECONFIG", app.shared.sandbox.kubeconfig()).env("HOME", &app.dir))
            .await
    };
    let config = std::fs::read_to_string(format!("{ROOT}/deploy/tenantry.yaml")).unwrap();
    let config = config.replace("audience: tenantry", "audience: tenantry\n      jwksFile: jwks.json");
    // With the optional sections at its end turned on.
    let (config, optional) = config.split_at(config.find("# webhooks:").unwrap());
    let optional = optional.lines().filter(|line| line.ends_with(':') || line.starts_with("#   "));
    let optional: String = optional.map(|line| format!("{}\n", &line[2..])).collect();
    std::fs::write(app.dir.join("tenantry.yaml"), format!("{config}{optional}")).unwrap();
    let values = json!({
        "files": {"jwks.json": std::fs::read_to_string(app.dir.join("jwks.json")).unwrap()},
        "secrets": ["tenantry-webhooks"],
        "worker": {"secrets": ["tenantry-opentofu"]},
        "nodeSelector": {"workload": app.prefix},
        "tolerations": [{"key": "dedicated", "value": app.prefix}],
    });
    std::fs::write(app.dir.join("values.json"), values.to_string()).unwrap();
    // Its role owns the database, and is no superuser.
    let role = format!("CREATE ROLE {0} LOGIN PASSWORD 'secret'; ALTER DATABASE {0} OWNER TO {0}", app.prefix);
    sqlx::raw_sql(sqlx::AssertSqlSafe(role)).execute(&mut app.database().await).await.unwrap();
    let (_, server) = app.config["database"]["url"].as_str().unwrap().split_once('@').unwrap();
    let database = json!({"url": format!("postgres://$:secret@{server}")});
    let key = json!({"key": uuid::Uuid::new_v4()});
    for (name, data) in [("database", &database), ("webhooks", &key), ("opentofu", &key)] {
        let secret = json!({"metadata": {"name": format!("tenantry-{name}")}, "stringData": data});
        app.cluster.create("tenantry-system:secrets", &secret).await;
    }

    helm("lint --strict").await.ends(0, &[]);
    helm("install $ --set worker.replica=3").await.ends(1, &["replica"]);
    helm("install $").await.ends(0, &[]);
    let namespace = app.cluster.get("namespaces/tenantry-system").await;
    assert_eq!(namespace["metadata"]["labels"]["pod-security.kubernetes.io/enforce"], "restricted");
    let pod = async |component, count: usize| {
        eventually(count, async || pods(&app, component).await.len()).await;
        pods(&app, component).await.remove(0)
    };
    let (migrate, api, worker) = (pod("migrate", 1).await, pod("api", 2).await, pod("worker", 2).await);
    for (pod, is_trusted) in [(&migrate, false), (&api, false), (&worker, true)] {
        let account =
            format!("system:serviceaccount:tenantry-system:{}", pod["spec"]["serviceAccountName"].as_str().unwrap());
        assert_eq!(app.cluster.can(&account, "create namespaces", "").await, is_trusted);
        for secret in ["serviceAccountToken", "tenantry-opentofu"] {
            assert_eq!(pod["spec"]["volumes"].mentions(secret), is_trusted, "{secret}");
        }
    }

    if let Some(kubelet) = Kubelet::start(&app).await {
        run(&mut kubelet.container(&migrate).await).await.ends(0, &[]);
        let api = Process::start(&app, &mut kubelet.container(&api).await);
        let worker = Process::start(&app, &mut kubelet.container(&worker).await);
        for process in [&api, &worker] {
            assert_eq!(fetch(&format!("http://{}/healthz", process.logged("metrics").await)).await, "ok\n");
        }
        let claims = json!({"iss": "https://login.example.com", "aud": "tenantry", "sub": "1", "exp": u32::MAX});
        let claims = claims.with(json!({"email": "lead", "groups": ["engineering"]}));
        let mut lead = app.bearer(&app.shared.issuer.sign(&claims).unwrap());
        lead.url = format!("http://{}", api.logged("address").await);
        eventually(true, async || lead.read("/v1/clusters").await["items"][0]["observedAt"].is_string()).await;
        for engine in ["native", "opentofu"] {
            let operation = lead.create(&spec(engine, 1).with(json!({"engine": engine}))).await.is(202);
            eventually(true, async || lead.look(&operation).await["finishedAt"].is_string()).await;
            lead.outcome(&operation).await.succeeded();
            assert!(app.cluster.can("lead", "create pods", &format!("$-{engine}")).await);
        }
    }

    helm("upgrade $ --set api.tlsSecret=tls,authorities=ours,ingress.host=$.example.com").await.ends(0, &[]);
    let is_new = |pod: &Value| pod["metadata"]["name"] != migrate["metadata"]["name"];
    eventually(true, async || pods(&app, "migrate").await.iter().any(is_new)).await;
    for component in ["api", "worker"] {
        pod(component, 3).await;
    }
}
