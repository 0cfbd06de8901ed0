use serde_json::{Value, json};

use crate::support::*;

#[tokio::test]
async fn a_plain_pod_gets_defaults_and_is_scheduled_and_one_over_the_quota_is_refused() {
    let app = App::start().await;
    let operation = app.lead.create(&spec("a", 2).with_namespace(json!({"pool": "general"}))).await.succeeded();
    assert!(operation["checks"].each("/name").mentions("quota-enforced"));
    assert!(!operation["checks"].each("/passed").mentions("false"));

    let lead = app.cluster.as_user("lead");
    let admitted = lead.create("$-a:pods", &pod("plain")).await;
    let resources = json!({"requests": {"cpu": "100m", "memory": "128Mi"}, "limits": {"cpu": "2", "memory": "1Gi"}});
    assert_eq!(admitted["spec"]["containers"][0]["resources"], resources);
    eventually(true, async || app.cluster.get("$-a:pods/plain").await["spec"]["nodeName"].mentions("general-")).await;

    let sized = |name, cpu| pod(name).with(json!({"spec": {"containers": pod_of(name, cpu)["spec"]["containers"]}}));
    lead.create("$-a:pods", &sized("large", "1500m")).await;
    assert!(lead.try_create("$-a:pods", &sized("over", "1")).await.is(403).mentions("exceeded quota"));
    let privileged = pod("host").with(json!({"spec": {"hostNetwork": true}}));
    assert!(lead.try_create("$-a:pods", &privileged).await.is(403).mentions("PodSecurity"));
}

#[tokio::test]
async fn each_role_can_do_what_it_should_and_no_more() {
    let app = App::start().await;
    let members =
        ["admin", "editor", "viewer"].map(|role| json!({"kind": "User", "name": format!("$-{role}"), "role": role}));
    app.onboard(spec("a", 1).with(json!({"members": members}))).await;
    app.onboard(spec("b", 1)).await;

    let users = ["$-viewer", "$-editor", "$-admin", "system:serviceaccount:$-a:deployer"];
    // How many of the users above, from the left, are refused.
    let actions = [
        (0, "list pods"),
        (0, "watch deployments apps"),
        (0, "get resourcequotas"),
        (1, "get secrets"),
        (1, "create pods"),
        (1, "create pods/exec"),
        (1, "update deployments apps"),
        (2, "create serviceaccounts"),
        (2, "create serviceaccounts/token"),
        (4, "update resourcequotas"),
        (4, "delete limitranges"),
        (4, "create networkpolicies networking.k8s.io"),
        (4, "delete networkpolicies networking.k8s.io"),
        (4, "patch namespaces"),
        (4, "delete namespaces"),
        (4, "create endpoints"),
        (4, "impersonate serviceaccounts"),
    ];
    for (refused, action) in actions {
        for (index, user) in users.iter().enumerate() {
            assert_eq!(app.cluster.can(user, action, "$-a").await, index >= refused, "{user}: {action}");
            assert!(!app.cluster.can(user, action, "$-b").await, "{user}: {action} in another tenant");
        }
    }
    let friend = binding("friend", "tenantry-viewer", json!({"kind": "User", "name": "friend"}));
    app.cluster.as_user("$-admin").try_create("$-a:rolebindings", &friend).await.is(403);
    assert!(!app.cluster.can("system:serviceaccount:tenantry-system:tenantry-worker", "get secrets", "$-a").await);
}

#[tokio::test]
async fn every_field_of_a_request_reaches_the_cluster() {
    let rules =
        json!({"metrics": {"always": true, "ingress": [{"namespace": "monitoring", "ports": [{"port": 9090}]}]}});
    let dns = json!({"to": [{"cidr": "169.254.20.10/32"}], "ports": [5353]});
    let local = json!({"networkRules": rules, "dns": dns, "namespaceLabels": {"zone": "a"}, "namespaceAnnotations": {"example.com/owner": "platform"}});
    let app = App::with(json!({"clusters": {"local": local}})).await;
    let example = std::fs::read_to_string(format!("{ROOT}/examples/vision.yaml")).unwrap();
    let example = example.replace("pool: general", "pool: $").replace(" vision", " $").replace('$', &app.prefix);
    let yaml = app.admin.with_header("content-type", "application/yaml");
    yaml.send(reqwest::Method::POST, "/v1/tenants?wait=60", Some(example.into())).await.succeeded();

    let tenant = app.tenant("$").await;
    let metadata = &app.cluster.get("namespaces/$-prod").await["metadata"];
    for (key, value) in [("tenant", "$"), ("cost-center", "cc-4096"), ("env", "prod"), ("team", "$"), ("zone", "a")] {
        assert_eq!(metadata["labels"][key], value);
    }
    assert_eq!(metadata["labels"]["pod-security.kubernetes.io/enforce"], "restricted");
    assert_eq!(metadata["annotations"]["example.com/owner"], "platform");
    let hard = json!({
        "requests.cpu": "6500m", "requests.memory": "13Gi", "pods": "40", "limits.cpu": "13", "limits.memory": "26Gi",
        "requests.storage": "200Gi", "$-ssd.storageclass.storage.k8s.io/requests.storage": "50Gi", "persistentvolumeclaims": "10",
        "services.loadbalancers": "1", "requests.nvidia.com/gpu": "0",
    });
    assert_eq!(app.cluster.quota("$-prod").await, hard);
    let train = app.cluster.quota("$-train").await;
    assert_eq!(
        [&train["requests.nvidia.com/gpu"], &train["requests.storage"], &train["services.nodeports"]],
        ["2", "50Gi", "0"]
    );
    assert_eq!(
        (app.cluster.bound("$-train", "editor").await, app.cluster.bound("$-prod", "editor").await),
        (json!(["$-interns"]), json!([]))
    );
    let class = app.cluster.get("storageclasses/$-ssd").await;
    assert_eq!(
        (&class["parameters"], &class["reclaimPolicy"]),
        (&json!({"tier": "ssd", "tenant": "$", "costCenter": "cc-4096"}), &json!("Retain"))
    );

    let policy = async |name| app.cluster.get(&format!("$-prod:networkpolicies/tenantry-{name}")).await["spec"].take();
    assert_eq!(policy("deny-all").await, json!({"podSelector": {}, "policyTypes": ["Ingress", "Egress"]}));
    let platform = policy("platform").await;
    let dns_ports = json!([{"port": 5353, "protocol": "UDP"}, {"port": 5353, "protocol": "TCP"}]);
    assert_eq!(platform["egress"][1], json!({"to": [{"ipBlock": {"cidr": "169.254.20.10/32"}}], "ports": dns_ports}));
    assert!(platform["ingress"].mentions("monitoring") && platform["egress"].mentions("10.0.0.1/32"));
    let controller = json!({
        "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": "ingress-nginx"}},
        "podSelector": {"matchLabels": {"app.kubernetes.io/name": "ingress-nginx"}},
    });
    let own = json!({"namespaceSelector": {"matchLabels": {"tenantry.dev/tenant-id": tenant["id"]}}});
    assert_eq!(policy("requested").await["ingress"].each("/from"), json!([[controller], [own]]));

    let again = app.admin.put("/v1/tenants/$", &tenant["spec"]).await.succeeded();
    assert_eq!((&again["plan"]["changes"], &app.tenant("$").await["revision"]), (&json!([]), &json!(1)));
    assert_eq!(
        app.admin.post("/v1/tenants/$/drift/repair?review=true&dryRun=true", &Value::Null).await.is(200)["plan"]["changes"],
        json!([])
    );
}

#[tokio::test]
async fn a_load_balancer_is_admitted_where_a_node_port_is_not() {
    let app = App::start().await;
    app.onboard(spec("a", 1).with_namespace(json!({"quota": {"loadBalancers": 1}}))).await;
    let service = |kind: &str| json!({"metadata": {"name": kind.to_lowercase()}, "spec": {"type": kind, "ports": [{"port": 80}, ]}});
    let lead = app.cluster.as_user("lead");
    lead.create("$-a:services", &service("LoadBalancer")).await;
    assert!(lead.try_create("$-a:services", &service("NodePort")).await.is(403).mentions("quota.nodePorts"));
}

#[tokio::test]
async fn what_someone_else_owns_is_left_untouched() {
    let mut app = App::start().await;
    let class = |name: &str| json!({"metadata": {"name": name}, "provisioner": "example.com/theirs"});
    app.cluster.make_namespace("$-seen", json!({"tenant": "$-seen"})).await;
    app.cluster.create("storageclasses", &class("$-a-ssd")).await;
    eventually(409, async || {
        app.admin.post("/v1/tenants?dryRun=true", &spec("a", 1).with(json!({"storage": ["ssd"]}))).await.status
    })
    .await;
    assert!(app.admin.create(&spec("seen", 1)).await.refused(409, "already-exists").mentions("adopt: true"));

    // With no worker the mirror misses these, so only the look at the live cluster can find them.
    app.stop_worker().await;
    app.cluster.make_namespace("$-unseen", json!({})).await;
    app.cluster.create("storageclasses", &class("$-b-ssd")).await;
    let paths = ["namespaces/$-seen", "namespaces/$-unseen", "storageclasses/$-a-ssd", "storageclasses/$-b-ssd"];
    let before = futures::future::join_all(paths.map(|path| app.cluster.get(path))).await;
    let mut operations = Vec::new();
    for spec in [spec("unseen", 1), spec("b", 1).with(json!({"storage": ["ssd"]}))] {
        operations.push(app.admin.post("/v1/tenants?wait=0", &spec).await.state("queued"));
    }
    app.start_worker();
    for operation in &operations {
        assert_eq!(app.admin.outcome(operation).await.state("failed")["error"]["code"], "already-exists");
    }
    assert_eq!(futures::future::join_all(paths.map(|path| app.cluster.get(path))).await, before);
    assert!(!app.cluster.has("$-unseen:resourcequotas/tenantry").await && !app.cluster.has("namespaces/$-b").await);
    assert_eq!(
        (app.admin.read("/v1/tenants").await["items"].take(), app.cpu("reserved").await),
        (json!([]), json!("0"))
    );
}

#[tokio::test]
async fn a_dry_run_keeps_nothing_and_a_repeated_request_makes_one_operation() {
    let app = App::start().await;
    let planned = app.lead.post("/v1/tenants?dryRun=true", &spec("a", 2)).await.is(200);
    assert_eq!((&planned["state"], &planned["plan"]["changes"][0]["kind"]), (&json!("planned"), &json!("Namespace")));
    app.lead.post("/v1/tenants?dryrun=true", &spec("a", 2)).await.refused(400, "malformed");
    for list in ["tenants", "operations", "events"] {
        assert_eq!(app.admin.read(&format!("/v1/{list}")).await["items"], json!([]));
    }
    assert_eq!(app.cpu("reserved").await, "0");

    let (keyed, request) = (app.lead.with_header("idempotency-key", "first"), spec("a", 2));
    let answers = futures::future::join_all((0..5).map(|_| keyed.create(&request))).await;
    assert_eq!(answers[0].headers["location"], format!("/v1/operations/{}", answers[0].body["id"].as_str().unwrap()));
    let ids: Vec<_> = answers.into_iter().map(|answer| answer.succeeded()["id"].take()).collect();
    assert!(ids.iter().all(|id| *id == ids[0]));
    keyed.create(&spec("a", 3)).await.refused(422, "invalid");
    app.admin.with_header("idempotency-key", "first").create(&request).await.refused(409, "already-exists");
    assert_eq!(app.cpu("reserved").await, "2");
}

#[tokio::test]
async fn lists_are_filtered_and_paged_and_the_reference_needs_no_token() {
    let app = App::start().await;
    app.onboard(spec("a", 1).with(json!({"labels": {"team": "red"}, "costCenter": "cc-2"}))).await;
    app.onboard(spec("a-b", 1).with(json!({"members": [{"kind": "Group", "name": "crew", "role": "viewer"}]}))).await;
    app.onboard(spec("b", 1).with_namespace(json!({"pool": "memory"}))).await;
    let names =
        async |caller: &Caller, query: &str| caller.read(&format!("/v1/tenants?{query}")).await["items"].each("/name");
    for (query, expected) in [
        ("label=team=red", json!(["$-a"])),
        ("costCenter=cc-1&pool=$", json!(["$-a-b"])),
        ("member=User:lead&cluster=local", json!(["$-a", "$-b"])),
        ("member=crew&phase=ready", json!(["$-a-b"])),
        ("phase=failed", json!([])),
        ("limit=1&cursor=$-a", json!(["$-a-b"])),
    ] {
        assert_eq!(names(&app.admin, query).await, expected, "{query}");
    }
    assert_eq!(app.admin.read("/v1/tenants?limit=2").await["nextCursor"], "$-a-b");
    assert_eq!(names(&app.caller("someone", "requester", &["crew"]), "").await, json!(["$-a-b"]));
    assert_eq!(app.lead.read("/v1/blueprints").await["items"].each("/name"), json!(["large", "medium", "small"]));

    let nobody = app.bearer("");
    assert_eq!(nobody.read("/openapi.json").await, api::document());
    assert!(nobody.read("/docs").await.mentions("swagger-ui-bundle.js"));
    assert!(nobody.read("/docs/swagger-initializer.js").await.as_str().unwrap().contains(r#""validatorUrl": "none""#));
}
