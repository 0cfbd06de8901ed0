//! The admission policies, tried as those whom they bind.

use serde_json::{Value, json};

use crate::support::*;

const WORKER: &str = "system:serviceaccount:tenantry-system:tenantry-worker";

fn ingress(spec: Value) -> Value {
    json!({"metadata": {"name": "web"}, "spec": {"ingressClassName": "nginx", "rules": [{"host": "a.$.example.com"}]}})
        .with(spec)
}

fn with_hosts(name: &str, hosts: &[&str]) -> Value {
    spec(name, 2)
        .with(json!({"storage": ["ssd", "standard"]}))
        .with_namespace(json!({"ingress": {"classes": ["nginx"], "hosts": hosts}}))
}

#[tokio::test]
async fn each_fence_holds_where_pods_are_pinned_by_mutation() {
    let app = App::start().await;
    let default = json!({"name": "$-default", "annotations": {"storageclass.kubernetes.io/is-default-class": "true"}});
    app.cluster.create("storageclasses", &json!({"metadata": default, "provisioner": "example.com/other"})).await;
    try_the_fences(&app).await;
    let lead = app.cluster.as_user("lead");
    let pinned = lead
        .create("$-a:pods", &pod("plain").with(json!({"spec": {"nodeSelector": {"kubernetes.io/os": "linux"}}})))
        .await;
    assert_eq!(pinned["spec"]["nodeSelector"], json!({"workload": "$", "kubernetes.io/os": "linux"}));
    eventually(true, async || app.cluster.get("$-a:pods/plain").await["spec"]["nodeName"].mentions("$-")).await;
    let classless = claim("plain", "").with(json!({"spec": {"storageClassName": null}}));
    assert_eq!(lead.create("$-a:persistentvolumeclaims", &classless).await["spec"]["storageClassName"], "$-a-ssd");
}

#[tokio::test]
async fn each_fence_holds_without_mutation_and_a_refusal_has_the_lines_to_add() {
    let settings = json!({"pinning": "refuse"});
    let shared = Box::leak(Box::new(Shared::start("unmutated", settings.clone()).await));
    let mut app = App::prepare(shared).await.launch(json!({"clusters": {"local": settings}})).await;
    try_the_fences(&app).await;
    let lead = app.cluster.as_user("lead");
    let refusal = lead.try_create("$-a:pods", &pod("plain")).await.is(403)["message"].take();
    let lines = refusal.as_str().unwrap().split_once("Add to its spec: ").unwrap().1;
    let lines = domain::document::one_yaml(format!("{{{lines}}}").as_bytes()).unwrap();
    lead.create("$-a:pods", &pod("plain").with(json!({"spec": lines}))).await;
    eventually(true, async || app.cluster.get("$-a:pods/plain").await["spec"]["nodeName"].mentions("$-")).await;
    let classless = claim("plain", "").with(json!({"spec": {"storageClassName": null}}));
    assert!(
        lead.try_create("$-a:persistentvolumeclaims", &classless).await.is(403).mentions("storageClassName: $-a-ssd")
    );

    // The configuration now promises mutation, which the cluster doesn't do.
    app.reconfigure(json!({"clusters": {"local": {"pinning": null}}})).await;
    app.terminal(&app.admin, "cluster check --config tenantry.yaml", "")
        .await
        .ends(1, &["✗ policies", "tenantry-pool (mutating)"]);
    assert_eq!(app.admin.create(&spec("c", 1)).await.state("failed")["error"]["code"], "check-failed");
    assert_eq!(app.cluster.bound("$-c", "admin").await, json!([]));

    app.reconfigure(json!({"clusters": {"local": {"pinning": "warn"}}})).await;
    app.terminal(&app.admin, "cluster check --config tenantry.yaml", "")
        .await
        .ends(1, &["out of date: tenantry-unpinned"]);
    let bootstrap = "cluster bootstrap --config tenantry.yaml --kubeconfig ../kubeconfig";
    app.cluster
        .delete("/apis/admissionregistration.k8s.io/v1/validatingadmissionpolicybindings/tenantry-storage")
        .await;
    eventually(true, async || {
        app.admin.post("/v1/tenants?dryRun=true", &spec("d", 1)).await.body.mentions("cluster bootstrap")
    })
    .await;
    app.terminal(&app.admin, bootstrap, "").await.ends(0, &[]);
    app.onboard(spec("d", 1)).await;
    assert!(
        lead.try_create("$-d:pods", &pod("plain")).await.headers["warning"].to_str().unwrap().contains("nodeSelector")
    );
    app.terminal(&app.admin, "cluster check --config tenantry.yaml", "")
        .await
        .ends(0, &["✓ version", "✓ rights", "general (6)", "? storage", "? dns", "? network plugin"]);
}

async fn try_the_fences(app: &App) {
    app.onboard(with_hosts("a", &["*.$.example.com", "$.example.org"])).await;
    app.onboard(spec("b", 1).with(json!({"storage": ["ssd"]}))).await;
    app.cluster.make_namespace("$-plain", json!({})).await;
    app.cluster
        .create("storageclasses", &json!({"metadata": {"name": "$-later"}, "provisioner": "example.com/other"}))
        .await;
    let in_spec = |object: Value, spec: Value| object.with(json!({"spec": spec}));
    let annotated =
        |object: Value, key: &str, value: &str| object.with(json!({"metadata": {"annotations": {key: value}}}));
    let service = |spec| in_spec(json!({"metadata": {"name": "web"}, "spec": {"ports": [{"port": 80}]}}), spec);
    let account = |namespace: &str| json!({"kind": "ServiceAccount", "name": "default", "namespace": namespace});
    let (own_claim, hosts) = (claim("data", "$-a-standard"), "must have a host within");
    // What is created, and the words of its refusal.
    let attempts = [
        ("pods", pod_of("web", "1"), None),
        (
            "pods",
            in_spec(pod_of("web", "1"), json!({"nodeSelector": {"workload": "general"}})),
            Some("selects another"),
        ),
        ("pods", in_spec(pod_of("web", "1"), json!({"nodeName": "general-1"})), Some("nodeName")),
        ("persistentvolumeclaims", own_claim.clone(), None),
        ("persistentvolumeclaims", claim("data", "$-b-ssd"), Some("only its tenant's classes")),
        ("persistentvolumeclaims", claim("data", "$-default"), Some("only its tenant's classes")),
        ("persistentvolumeclaims", claim("data", "$-later"), Some("only its tenant's classes")),
        ("persistentvolumeclaims", claim("data", ""), Some("only its tenant's classes")),
        (
            "persistentvolumeclaims",
            annotated(own_claim.clone(), "volume.beta.kubernetes.io/storage-class", "$-b-ssd"),
            Some("classes"),
        ),
        ("persistentvolumeclaims", in_spec(own_claim.clone(), json!({"volumeName": "theirs"})), Some("volumeName")),
        ("services", service(json!({})), None),
        ("services", service(json!({"externalIPs": ["192.0.2.1"]})), Some("externalIPs")),
        ("services", service(json!({"type": "NodePort"})), Some("node ports")),
        ("ingresses", ingress(json!({"spec": {"tls": [{"hosts": ["$.example.org", "*.$.example.com"]}]}})), None),
        ("ingresses", ingress(json!({"spec": {"rules": [{"host": "a$.example.com"}]}})), Some(hosts)),
        ("ingresses", ingress(json!({"spec": {"rules": [{}]}})), Some(hosts)),
        ("ingresses", ingress(json!({"spec": {"tls": [{"hosts": ["bank.example.com"]}]}})), Some(hosts)),
        (
            "ingresses",
            ingress(json!({"spec": {"defaultBackend": {"service": {"name": "web", "port": {"number": 80}}}}})),
            Some("defaultBackend"),
        ),
        ("ingresses", ingress(json!({"spec": {"ingressClassName": "internal"}})), Some("ingressClassName")),
        (
            "ingresses",
            annotated(ingress(json!({"spec": {"ingressClassName": null}})), "kubernetes.io/ingress.class", "internal"),
            Some("ingressClassName"),
        ),
        ("rolebindings", binding("app", "view", account("$-a")), None),
        ("rolebindings", binding("app", "tenantry-viewer", account("$-b")), Some("own ServiceAccounts")),
        (
            "rolebindings",
            binding("app", "tenantry-viewer", json!({"kind": "Group", "name": "friends"})),
            Some("own ServiceAccounts"),
        ),
        ("rolebindings", binding("tenantry-editor", "tenantry-editor", account("$-a")), Some("is Tenantry's")),
    ];
    app.cluster.as_user("lead").create("$-a:ingresses", &ingress(json!({"metadata": {"name": "live"}}))).await;
    app.cluster.as_user("lead").create("$-a:persistentvolumeclaims", &claim("live", "$-a-ssd")).await;
    let changes = [
        ("PATCH", "ingresses/live", json!({"metadata": {"annotations": {"kubernetes.io/ingress.class": "internal"}}})),
        ("PATCH", "persistentvolumeclaims/live", json!({"spec": {"volumeName": "theirs"}})),
        ("PATCH", "rolebindings/tenantry-admin", json!({"metadata": {"labels": null}})),
        ("DELETE", "rolebindings/tenantry-admin", Value::Null),
        ("DELETE", "serviceaccounts/deployer", Value::Null),
    ];
    for user in ["lead", "system:serviceaccount:$-a:deployer"].map(|user| app.cluster.as_user(user)) {
        for (list, object, refusal) in &attempts {
            let answer = user.try_create(&format!("$-a:{list}?dryRun=All"), object).await;
            assert!(
                refusal.map_or(answer.status == 201, |words| answer.status == 403 && answer.body.mentions(words)),
                "{object}: {}",
                answer.body
            );
        }
        for (method, path, body) in &changes {
            assert!(
                user.send(method, &format!("$-a:{path}"), body)
                    .await
                    .is(403)
                    .mentions("ValidatingAdmissionPolicy 'tenantry-"),
                "{path}"
            );
        }
    }
    assert!(
        app.cluster
            .as_user("lead")
            .try_create("$-b:ingresses", &ingress(json!({})))
            .await
            .is(403)
            .mentions("has no Ingresses")
    );

    // Elsewhere nothing is refused, and an administrator is bound only by deletion protection.
    app.cluster
        .create("$-plain:rolebindings", &binding("owner", "admin", json!({"kind": "User", "name": "owner"})))
        .await;
    eventually(true, async || app.cluster.can("owner", "create pods", "$-plain").await).await;
    for (list, object, _) in
        attempts.iter().filter(|(list, object, _)| *list != "rolebindings" && !object.mentions("NodePort"))
    {
        app.cluster.as_user("owner").create(&format!("$-plain:{list}?dryRun=All"), object).await;
        app.cluster.create(&format!("$-a:{list}?dryRun=All"), object).await;
    }
    assert!(app.cluster.send("DELETE", "namespaces/$-a", &Value::Null).await.is(403).mentions("deletion protection"));
}

#[tokio::test]
async fn the_worker_can_neither_run_a_pod_nor_touch_what_is_not_a_tenants() {
    let app = App::start().await;
    app.onboard(spec("a", 1)).await;
    app.cluster.make_namespace("$-plain", json!({})).await;
    app.cluster
        .create("storageclasses", &json!({"metadata": {"name": "$-theirs"}, "provisioner": "example.com/other"}))
        .await;
    let marked = json!({"metadata": {"labels": {"tenantry.dev/tenant-id": "forged"}}});
    let privileged = json!({"metadata": {"labels": {"pod-security.kubernetes.io/enforce": "privileged"}}});
    for (method, path, body) in [
        ("POST", "$-a:pods", pod("real")),
        ("POST", "$-a:rolebindings", binding("self", "tenantry-admin", json!({"kind": "User", "name": WORKER}))),
        (
            "POST",
            "$-a:rolebindings",
            binding("all", "tenantry-admin", json!({"kind": "Group", "name": "system:authenticated"})),
        ),
        (
            "POST",
            "$-plain:rolebindings",
            binding("friend", "tenantry-admin", json!({"kind": "User", "name": "friend"})).with(marked.clone()),
        ),
        ("PUT", "namespaces/$-plain", app.cluster.get("namespaces/$-plain").await.with(privileged)),
        ("PUT", "namespaces/kube-system", app.cluster.get("namespaces/kube-system").await.with(marked.clone())),
        ("DELETE", "namespaces/$-plain", Value::Null),
        ("DELETE", "$-plain:serviceaccounts/default", Value::Null),
        ("DELETE", "storageclasses/$-theirs", Value::Null),
    ] {
        assert!(
            app.cluster.as_user(WORKER).send(method, path, &body).await.is(403).mentions("Policy 'tenantry-worker'"),
            "{method} {path}"
        );
    }
    for (list, spec) in [
        ("limitranges", json!({"limits": []})),
        ("networkpolicies", json!({"podSelector": {}})),
        ("resourcequotas", json!({})),
        ("serviceaccounts", Value::Null),
    ] {
        let body = json!({"metadata": {"name": "planted"}, "spec": spec}).with(marked.clone());
        let refusal = app.cluster.as_user(WORKER).send("POST", &format!("$-plain:{list}"), &body).await.is(403);
        assert!(refusal.mentions("isn't a tenant's"), "{list}");
    }
}

#[tokio::test]
async fn a_host_overlaps_neither_another_tenants_nor_a_live_ingress_even_in_a_race() {
    let app = App::start().await;
    app.cluster.make_namespace("$-plain", json!({})).await;
    app.cluster
        .create("$-plain:ingresses", &ingress(json!({"spec": {"rules": [{"host": "old.$.example.org"}]}})))
        .await;
    eventually(409, async || {
        app.admin.post("/v1/tenants?dryRun=true", &with_hosts("a", &["*.$.example.org"])).await.status
    })
    .await;

    let rivals = ["*.$.example.com", "*.shop.$.example.com", "www.shop.$.example.com"].into_iter().zip(["a", "b", "c"]);
    let rivals: Vec<_> = rivals.map(|(host, name)| with_hosts(name, &[host])).collect();
    let answers = futures::future::join_all(rivals.iter().map(|spec| app.admin.create(spec))).await;
    let (mut won, lost): (Vec<_>, Vec<_>) = answers.into_iter().partition(|answer| answer.status == 202);
    assert_eq!(
        lost.into_iter()
            .map(|answer| answer.refused(409, "already-exists")["errors"][0]["pointer"].take())
            .collect::<Vec<_>>(),
        ["/namespaces/0/ingress/hosts"; 2]
    );

    let winner = won.remove(0).succeeded()["tenant"].as_str().unwrap().to_owned();
    app.admin.patch(&format!("/v1/tenants/{winner}/namespaces/{winner}"), &json!({"ingress": null})).await.succeeded();
    app.onboard(with_hosts("d", &["*.$.example.com"])).await;
}

#[tokio::test]
async fn a_pool_full_of_full_quotas_leaves_no_pod_pending_or_astray() {
    let app = App::start().await;
    app.cluster.add_pool("$-small", 3, json!({"cpu": "2", "memory": "4Gi", "pods": "110"})).await;
    eventually(3, async || app.pool_named("$-small").await["nodes"].take()).await;
    let tenant = |name: usize| {
        spec(&name.to_string(), "1500m")
            .with_namespace(json!({"pool": "$-small", "quota": {"memory": "2Gi", "pods": 20}}))
    };
    let labels = json!({"app": "filler"});
    let deployment = json!({"replicas": 20, "selector": {"matchLabels": labels}, "template": pod("").with(json!({"metadata": {"name": null, "labels": labels}}))});
    for name in 0..4 {
        app.onboard(tenant(name)).await;
        let path = format!("/apis/apps/v1/namespaces/$-{name}/deployments");
        app.cluster.as_user("lead").create(&path, &json!({"metadata": {"name": "filler"}, "spec": deployment})).await;
    }
    app.admin.create(&tenant(4)).await.refused(409, "capacity-exceeded");
    for name in 0..4 {
        let on_pool = async || {
            let nodes = app.cluster.get(&format!("$-{name}:pods")).await["items"].each("/spec/nodeName");
            domain::items(&nodes).iter().map(|node| node.mentions("$-small-")).collect::<Vec<_>>()
        };
        eventually([true; 15], on_pool).await;
    }
    let full = app.lead.patch("/v1/tenants/$-0", &json!({"labels": {"team": "red"}})).await.succeeded();
    assert!(full["checks"].mentions("but for a full quota"));
}

#[tokio::test]
async fn pods_of_the_pool_of_unlabelled_nodes_keep_off_the_others() {
    let app = App::start().await;
    app.cluster.add_pool("$-bare", 1, json!({"cpu": "4", "memory": "4Gi", "pods": "110"})).await;
    app.cluster.patch("nodes/$-bare-1", json!({"metadata": {"labels": {"workload": null}}})).await;
    eventually(1, async || app.pool_named("default").await["nodes"].take()).await;
    app.onboard(spec("a", 2).with_namespace(json!({"pool": "default"}))).await;
    let terms =
        json!({"nodeSelectorTerms": [{"matchExpressions": [{"key": "kubernetes.io/os", "operator": "Exists"}]}]});
    let choosy = pod("choosy").with(
        json!({"spec": {"affinity": {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": terms}}}}),
    );
    for pod in [pod("plain"), choosy] {
        app.cluster.as_user("lead").create("$-a:pods", &pod).await;
    }
    eventually(json!(["$-bare-1", "$-bare-1"]), async || {
        app.cluster.get("$-a:pods").await["items"].each("/spec/nodeName")
    })
    .await;
    app.cluster.as_user("lead").try_create("$-a:pods", &pod_of("other", "1")).await.is(403);
}
