//! The `opentofu` engine, beside the native one.

use serde_json::{Value, json};
use tokio::net::TcpListener;

use crate::support::*;
use crate::tofu::{self, approve, outcome};

const KINDS: [&str; 5] = ["resourcequotas", "limitranges", "networkpolicies", "serviceaccounts", "rolebindings"];

/// All that the cluster has of a tenant, without what tells one tenant or one writer from another.
async fn objects(app: &App, engine: &str) -> Value {
    let selected = format!("?labelSelector=tenantry.dev/tenant%3D$-{engine}");
    let mut all = Vec::new();
    for kind in ["namespaces", "storageclasses"].into_iter().chain(KINDS) {
        let list = app.cluster.get(&format!("{kind}{selected}")).await;
        all.extend(domain::items(&list["items"]).iter().map(|object| {
            let varying = json!({"uid": null, "resourceVersion": null, "creationTimestamp": null, "managedFields": null, "generation": null});

            object.clone().with(json!({"metadata": varying, "status": null}))
        }));
    }
    let id = all.first().and_then(|first| first["metadata"]["labels"]["tenantry.dev/tenant-id"].as_str());
    serde_json::from_str(&json!(all).to_string().replace(engine, "engine").replace(id.unwrap_or(engine), "id")).unwrap()
}

async fn managers(app: &App, path: &str) -> Value {
    app.cluster.get(path).await["metadata"]["managedFields"].each("/manager")
}

/// Answers with the tenant's objects after each step.
async fn lifecycle(app: &App, engine: &str) -> Vec<Value> {
    let (name, second) = (format!("$-{engine}"), format!("{engine}-b"));
    let (path, mut seen) = (format!("/v1/tenants/{name}"), Vec::new());
    let members = json!([{"kind": "User", "name": "lead", "role": "admin"}, {"kind": "User", "name": "le%{aver}", "role": "viewer"}]);
    let network = json!({"ingress": [{"namespace": "ingress-nginx", "ports": [{"port": 8080}]}], "egress": [{"cidr": "192.0.2.0/24"}]});
    let first = spec(engine, "1500m")
        .with(json!({"engine": engine, "deletionProtection": false, "storage": ["ssd"], "members": members, "labels": {"team": "a"}}))
        .with_namespace(json!({"network": network}));
    let created = outcome(app, app.admin.create(&first).await).await.succeeded();
    assert!(created["checks"].mentions("quota-enforced") && created["checks"].mentions("members-have-their-rights"));
    let writer = if engine == "native" { "tenantry" } else { domain::PROVIDER_MANAGER };
    assert_eq!(managers(app, &format!("{name}:rolebindings/tenantry-admin")).await, json!([writer]));
    seen.push(objects(app, engine).await);

    // One change that relabels, replaces the class, shrinks, prunes, adds a namespace and adopts another. A hot fix
    // that it has nothing to do with stays.
    app.cluster.make_namespace(&format!("{name}-c"), json!({"theirs": "yes"})).await;
    let fence = format!("{name}:networkpolicies/tenantry-deny-all");
    let viewer = format!("{name}:rolebindings/tenantry-viewer");
    let mut subjects = domain::items(&app.cluster.get(&viewer).await["subjects"]).to_vec();
    subjects.push(json!({"kind": "User", "name": "on-call"}));
    app.cluster.patch(&viewer, json!({"subjects": subjects})).await;
    eventually(1, async || app.drift(&name).await.len()).await;
    let adopted = namespace(&format!("{engine}-c"), 1).with(json!({"adopt": true}));
    let namespaces =
        [namespace(engine, 1).with(json!({"limits": {"max": {"cpu": "500m"}}})), namespace(&second, 1), adopted];
    let changed = first.clone().with(json!({"costCenter": "cc-2", "labels": null, "namespaces": namespaces}));
    approve(app, app.admin.put(&path, &changed).await).await;
    assert!(app.cluster.bound(&name, "viewer").await.mentions("on-call"));
    assert_eq!(managers(app, &format!("storageclasses/{name}-ssd")).await, json!([writer]));
    seen.push(objects(app, engine).await);

    // Drift of each kind: a changed field, an added one, and a missing object.
    app.cluster.edit_quota(&name, json!({"pods": "99", "secrets": "5"})).await;
    app.cluster.patch(&fence, json!({"spec": {"ingress": [{}]}})).await;
    app.cluster.delete(&format!("{name}:limitranges/tenantry")).await;
    eventually(4, async || app.drift(&name).await.len()).await;
    outcome(app, app.admin.post(&format!("{path}/drift/repair"), &Value::Null).await).await.succeeded();
    eventually(0, async || app.drift(&name).await.len()).await;
    seen.push(objects(app, engine).await);

    let removal = app.admin.patch(&path, &json!({"members": [members[0]]})).await.succeeded();
    assert_eq!(tofu::runs(app, &removal).await.0, [""; 0]);
    approve(app, app.admin.delete(&format!("{path}/namespaces/$-{second}")).await).await;
    seen.push(objects(app, engine).await);

    outcome(app, app.admin.put(&format!("{path}/members/Group/back"), &json!({"role": "viewer"})).await)
        .await
        .succeeded();
    seen.push(objects(app, engine).await);
    let other = if engine == "native" { "opentofu" } else { "native" };
    assert_eq!(
        app.admin.patch(&path, &json!({"engine": other})).await.refused(422, "invalid")["errors"][0]["pointer"],
        "/engine"
    );
    seen
}

#[tokio::test]
async fn both_engines_take_a_tenant_through_its_life_and_leave_equal_objects() {
    let Some(app) = tofu::app(json!({})).await else { return };
    let (native, opentofu) = tokio::join!(lifecycle(&app, "native"), lifecycle(&app, "opentofu"));
    for (step, (native, opentofu)) in native.iter().zip(&opentofu).enumerate() {
        assert!(native.mentions("tenantry-admin"));
        assert_eq!(native, opentofu, "after step {step}");
    }

    // The state has what the tenant has, is encrypted, and opens under a new key once it is rewritten.
    let id = app.tenant("$-opentofu").await["id"].take();
    let pull = async |app: &App| tofu::state(app, &["pull", id.as_str().unwrap()]).await;
    let state: Value = serde_json::from_str(&pull(&app).await.unwrap()).unwrap();
    let recorded = domain::items(&state["resources"]).iter().map(|stage| domain::items(&stage["instances"]).len());
    assert_eq!(recorded.sum::<usize>(), domain::items(&opentofu[4]).len());
    let stored = tofu::stored(&app).await;
    assert!(stored.contains("encrypted_data") && !stored.contains("force_conflicts"));
    let mut app = app;
    std::fs::write(app.dir.join("new.key"), sandbox::secret()).unwrap();
    app.write_config(json!({"opentofu": {"keyFiles": ["new.key"]}}));
    pull(&app).await.unwrap_err();
    app.write_config(json!({"opentofu": {"keyFiles": ["new.key", "states.key"]}}));
    assert_eq!(tofu::state(&app, &["rekey"]).await.unwrap().trim(), "All 1 states are under the first key.");
    app.write_config(json!({"opentofu": {"keyFiles": ["new.key"]}}));
    assert!(pull(&app).await.unwrap().contains("force_conflicts"));

    for engine in ["native", "opentofu"] {
        approve(&app, app.admin.delete(&format!("/v1/tenants/$-{engine}")).await).await;
        assert_eq!(objects(&app, engine).await, json!([]));
    }
    assert_eq!(tofu::state_count(&app).await, 0);
}

/// Holds up the creation of a tenant's RoleBindings, by an admission webhook that never answers.
struct Gate(TcpListener, String);

const WEBHOOKS: &str = "/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations";

impl Gate {
    async fn close(app: &App, tenant: &str) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let webhook = json!({
            "name": "gate.example.com",
            "clientConfig": {"url": format!("https://{}/", listener.local_addr().unwrap())},
            "rules": [{"apiGroups": ["*"], "apiVersions": ["*"], "resources": ["rolebindings"], "operations": ["CREATE"]}],
            "objectSelector": {"matchLabels": {"tenantry.dev/tenant": tenant}},
            "matchConditions": [{"name": "real", "expression": "!request.dryRun"}],
            "admissionReviewVersions": ["v1"], "sideEffects": "None", "timeoutSeconds": 30,
        });
        app.cluster.create(WEBHOOKS, &json!({"metadata": {"name": tenant}, "webhooks": [webhook]})).await;
        Self(listener, tenant.into())
    }

    async fn open(self, app: &App) {
        app.cluster.delete(&format!("{WEBHOOKS}/{}", self.1)).await;
    }
}

#[tokio::test]
async fn a_run_goes_on_by_itself_after_tofu_or_the_worker_is_killed_in_the_middle_of_an_apply() {
    let Some(mut app) = tofu::app(json!({})).await else { return };
    for victim in ["tofu", "worker"] {
        let name = format!("$-{victim}");
        let gate = Gate::close(&app, &name).await;
        let asked = app.admin.post("/v1/tenants?wait=0", &spec(victim, 1).with(json!({"engine": "opentofu"}))).await;
        let held = gate.0.accept().await.unwrap();
        // The bindings come only once the fences are in force.
        assert_eq!(app.cluster.get(&format!("{name}:resourcequotas/tenantry")).await["status"]["hard"]["pods"], "10");
        let before = app.cluster.get(&format!("namespaces/{name}")).await["metadata"]["uid"].take();
        if victim == "tofu" {
            tofu::kill_apply(&app);
        } else {
            app.kill_worker().await;
            app.start_worker();
        }
        gate.open(&app).await;
        drop(held);

        let done = outcome(&app, asked).await.succeeded();
        let runs = tofu::runs(&app, &done).await.0;
        assert_eq!(
            [&runs[1], &runs[runs.len() - 1]],
            [if victim == "tofu" { "apply killed" } else { "apply open" }, "apply succeeded"]
        );
        assert_eq!(app.cluster.get(&format!("namespaces/{name}")).await["metadata"]["uid"], before);
        let state = tofu::state(&app, &["pull", &name]).await.unwrap();
        assert!(state.contains(&format!("\"Namespace {name}\"")) && state.contains("RoleBinding"));
    }
    assert!(!tofu::commands(&app).iter().any(|(_, arguments)| arguments.contains("force-unlock")));
}

#[tokio::test]
async fn without_tofu_only_what_needs_it_is_refused() {
    let (engine, addon) = (json!({"engine": "opentofu"}), json!({"addons": [{"name": "db", "type": "database"}]}));
    let app = App::start().await;
    let refusal = app.admin.create(&spec("a", 1).with(engine.clone())).await.refused(422, "invalid");
    assert_eq!(
        refusal["errors"],
        json!([{"pointer": "/engine", "detail": "needs OpenTofu, and the configuration has no `opentofu`"}])
    );

    let Some(app) = tofu::app(json!({"opentofu": {"program": "no-such-program"}})).await else { return };
    eventually(422, async || {
        app.admin.post("/v1/tenants?dryRun=true", &spec("a", 1).with(engine.clone())).await.status
    })
    .await;
    let refusal = app.admin.create(&spec("a", 1).with_namespace(addon)).await.refused(422, "invalid");
    assert_eq!(refusal["errors"][0]["pointer"], "/namespaces/0/addons/0/type");
    assert!(refusal.mentions("the worker can't run `tofu`"), "{refusal}");
    app.onboard(spec("a", 1)).await;
}
