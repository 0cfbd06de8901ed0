//! Helm and an independent analyser, against what Tenantry delivered.

use std::collections::BTreeSet;

use serde_json::{Value, json};
use tokio::process::Command;

use crate::support::*;

async fn output(command: &mut Command) -> String {
    let output = command.output().await.unwrap();
    assert!(
        output.status.success(),
        "{command:?}: {}{}",
        String::from_utf8_lossy(&output.stdout),
        String::from_utf8_lossy(&output.stderr)
    );
    String::from_utf8(output.stdout).unwrap()
}

#[tokio::test]
async fn as_deployer_helm_installs_upgrades_and_removes_an_ordinary_chart() {
    let Some(helm) = tool("helm") else { return };
    let app = App::start().await;
    let ingress = json!({"classes": ["nginx"], "hosts": ["*.$.example.com"]});
    app.onboard(spec("a", 2).with(json!({"storage": ["ssd"]})).with_namespace(json!({"ingress": ingress}))).await;
    let (namespace, kubeconfig) = (format!("{}-a", app.prefix), app.dir.join("deployer.kubeconfig"));
    app.shared.sandbox.write_kubeconfig_for(&namespace, "deployer", &kubeconfig).await.unwrap();
    let helm = async |line: &str| {
        let mut command = Command::new(&helm);
        command.args(line.replace('$', &app.prefix).split(' ')).args(["-n", &namespace]).current_dir(ROOT);
        output(command.env("KUBECONFIG", &kubeconfig).env("HOME", &app.dir)).await
    };
    let pools = async || app.cluster.get("$-a:pods").await["items"].each("/spec/nodeSelector/workload");

    helm("install shop tests/chart --set host=shop.$.example.com").await;
    eventually(json!(["$"]), pools).await;
    helm("upgrade shop tests/chart --set host=www.$.example.com,replicas=2").await;
    eventually(json!(["$", "$"]), pools).await;
    assert!(app.cluster.can("system:serviceaccount:$-a:shop", "update leases coordination.k8s.io", "$-a").await);
    // One real edit shows that the review has caught up, and has found nothing else.
    app.cluster.edit_quota("$-a", json!({"pods": "11"})).await;
    eventually(["changed ResourceQuota/tenantry"], async || app.drift("$-a").await).await;
    helm("uninstall shop").await;
    eventually(json!([]), pools).await;
    eventually(false, async || app.cluster.has("$-a:persistentvolumeclaims/shop").await).await;
}

#[tokio::test]
async fn an_analyser_finds_exactly_the_requested_flows_open() {
    let Some(analyser) = tool("nca") else { return };
    let app = App::with(json!({"clusters": {"local": {"dns": {"to": [{"namespace": "$-dns"}]}}}})).await;
    let tenant = |name, network: Value| spec(name, 1).with_namespace(json!({"network": network}));
    let port = |port: u16| json!([{"port": port}]);
    app.cluster.make_namespace("$-dns", json!({})).await;
    app.cluster.make_namespace("$-edge", json!({})).await;
    app.onboard(tenant("db", json!({"egress": [{"cidr": "192.0.2.0/24", "ports": port(443)}]}))).await;
    let web = json!({"ingress": [{"namespace": "$-edge", "pods": {"app": "one"}, "ports": port(8080)}], "egress": [{"tenant": "$-db", "ports": port(5432)}]});
    app.onboard(tenant("web", web)).await;
    app.admin
        .patch("/v1/tenants/$-db/namespaces/$-db", &json!({"network": {"ingress": [{"tenant": "$-web"}]}}))
        .await
        .succeeded();
    // This one opens only its own side, so nothing flows.
    app.onboard(tenant("lone", json!({"egress": [{"tenant": "$-db"}]}))).await;

    let mut live = Vec::new();
    for (namespace, pods) in
        [("db", 1), ("web", 2), ("lone", 1), ("dns", 1), ("edge", 2)].map(|(name, pods)| (format!("$-{name}"), pods))
    {
        // The analyser takes a namespace's labels only if it comes before its pods.
        live.push(app.cluster.get(&format!("namespaces/{namespace}")).await);
        for name in &["one", "two"][..pods] {
            live.push(
                app.cluster
                    .create(
                        &format!("{namespace}:pods"),
                        &pod(name).with(json!({"metadata": {"labels": {"app": name}}})),
                    )
                    .await,
            );
        }

        let policies = app.cluster.get(&format!("{namespace}:networkpolicies")).await;
        let typed = json!({"apiVersion": "networking.k8s.io/v1", "kind": "NetworkPolicy"});
        live.extend(domain::items(&policies["items"]).iter().map(|policy| policy.clone().with(typed.clone())));
    }
    let file = app.dir.join("live.yaml");
    std::fs::write(&file, live.iter().map(|object| format!("---\n{object}\n").replace("$-", "")).collect::<String>())
        .unwrap();
    let found =
        output(Command::new(analyser).args(["--connectivity", "--output_format", "txt_no_fw_rules", "-r"]).arg(file))
            .await;

    let flows = found.lines().filter(|line| line.contains(" => ")).map(|line| line.replace("[Pod]", ""));
    let flows: BTreeSet<_> =
        flows.filter(|flow| ["db/", "web/", "lone/"].iter().any(|tenant| flow.contains(tenant))).collect();
    let expected = [
        "db/one => 192.0.2.0-192.0.2.255 : {protocols:TCP,dst_ports:443}",
        "db/one => dns/one : {protocols:TCP, UDP,dst_ports:53}",
        "edge/one => web/one : {protocols:TCP,dst_ports:8080}",
        "edge/one => web/two : {protocols:TCP,dst_ports:8080}",
        "lone/one => dns/one : {protocols:TCP, UDP,dst_ports:53}",
        "web/one => db/one : {protocols:TCP,dst_ports:5432}",
        "web/one => dns/one : {protocols:TCP, UDP,dst_ports:53}",
        "web/one => web/two : All connections",
        "web/two => db/one : {protocols:TCP,dst_ports:5432}",
        "web/two => dns/one : {protocols:TCP, UDP,dst_ports:53}",
        "web/two => web/one : All connections",
    ];
    assert_eq!(Vec::from_iter(flows), expected, "{found}");
}

#[tokio::test]
async fn the_example_rules_and_role_extensions_work() {
    let read = |name: &str| {
        domain::document::yaml(&std::fs::read(format!("{ROOT}/examples/platform/{name}.yaml")).unwrap(), 1 << 20)
            .unwrap()
    };
    let app = App::with(json!({"clusters": {"local": {"networkRules": read("network-rules")[0]}}})).await;
    app.onboard(spec("a", 1).with_namespace(json!({"network": {"allow": ["kube-api", "cert-manager", "istio"]}})))
        .await;
    let policy = app.cluster.get("$-a:networkpolicies/tenantry-platform").await;
    assert!(["prometheus", "6443", "8089", "15012"].iter().all(|text| policy["spec"].mentions(text)));
    for role in read("roles") {
        app.cluster.create("clusterroles", &role).await;
    }
    for action in [
        "create servicemonitors monitoring.coreos.com",
        "create issuers cert-manager.io",
        "list virtualservices networking.istio.io",
    ] {
        eventually(true, async || app.cluster.can("lead", action, "$-a").await).await;
    }
}
