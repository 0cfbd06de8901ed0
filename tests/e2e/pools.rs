//! Pools as they really are, and the answers for those who plan them.

use serde_json::{Value, json};

use crate::support::*;

async fn with_pool(settings: Value) -> App {
    App::with(json!({"clusters": {"local": {"pools": {"$": settings}}}})).await
}

/// Makes the app's second node a small one, and adds a third and a fourth like it.
async fn mix_sizes(app: &App) {
    let size = |cpu: &str| json!({"cpu": cpu, "memory": "8Gi", "pods": "110"});
    app.cluster.add_pool("$", 4, size("4")).await;
    app.cluster.add_pool("$", 1, size("20")).await;
}

async fn run_daemons(app: &App, nodes: u32, cpu: &str) {
    app.cluster.make_namespace("$-system", json!({})).await;
    let labels = json!({"app": "agent"});
    let template = pod_of("", cpu).with(json!({"metadata": {"name": null, "labels": labels}}));
    let daemons =
        json!({"metadata": {"name": "agent"}, "spec": {"selector": {"matchLabels": labels}, "template": template}});
    app.cluster.create("/apis/apps/v1/namespaces/$-system/daemonsets", &daemons).await;
    eventually(nodes.to_string(), async || app.pool_named("$").await["unmanaged"]["pods"].take()).await;
}

#[tokio::test]
async fn headroom_a_ceiling_on_nodes_and_overcommit_shape_what_a_mixed_pool_grants() {
    let mut app = App::start().await;
    mix_sizes(&app).await;
    for (settings, allocatable, headroom) in [
        (json!({"headroom": {"percent": 10}}), "32", "3200m"),
        (json!({"headroom": {"nodes": 2, "percent": 10}}), "32", "24"),
        (json!({"maxNodes": 3}), "12", "0"),
        (json!({"overcommitPercent": {"cpu": 150}, "headroom": {"nodes": 1}}), "48", "30"),
    ] {
        app.config["clusters"]["local"]["pools"] = json!({"$": settings});
        app.reconfigure(json!({})).await;
        assert_eq!([app.cpu("allocatable").await, app.cpu("headroom").await], [allocatable, headroom], "{settings}");
    }
    app.admin.create(&spec("a", "18001m")).await.refused(409, "capacity-exceeded");
    app.onboard(spec("a", 18)).await;
}

#[tokio::test]
async fn gpus_are_counted_and_a_pool_can_be_kept_for_some_groups() {
    let app = with_pool(json!({"groups": ["research"]})).await;
    app.cluster.add_pool("$", 2, json!({"cpu": "20", "memory": "40Gi", "pods": "110", "nvidia.com/gpu": "4"})).await;
    eventually("8", async || app.pool_named("$").await["available"]["nvidia.com/gpu"].take()).await;
    let gpus =
        |name, count: u32| spec(name, 1).with_namespace(json!({"quota": {"extended": {"nvidia.com/gpu": count}}}));
    assert_eq!(
        app.lead.create(&gpus("a", 2)).await.refused(422, "policy-denied")["errors"][0]["pointer"],
        "/namespaces/0/pool"
    );
    app.caller("lead", "requester", &["research"]).create(&gpus("a", 2)).await.succeeded();
    app.lead.put("/v1/tenants/$-a/members/Group/crew", &json!({"role": "viewer"})).await.succeeded();

    let problem = app.admin.create(&gpus("b", 15)).await.refused(409, "capacity-exceeded");
    assert_eq!(
        [&problem["shortfalls"][0]["resource"], &problem["shortfalls"][0]["available"]],
        ["nvidia.com/gpu", "6"]
    );
    assert_eq!(problem["nodesNeeded"], json!([{"cluster": "local", "pool": "$", "nodes": 3}]));
}

#[tokio::test]
async fn what_if_and_the_nodes_needed_allow_for_daemon_sets_and_mixed_sizes() {
    let app = App::start().await;
    mix_sizes(&app).await;
    run_daemons(&app, 4, "1").await;
    let what_if = async |nodes: i32| {
        app.lead.read(&format!("/v1/clusters/local/pools/$/what-if?nodes={nodes}")).await["available"]["cpu"].take()
    };
    assert_eq!([what_if(0).await, what_if(2).await, what_if(-1).await, what_if(-9).await], ["28", "34", "9", "0"]);
    app.terminal(&app.lead, "what-if $ -1", "").await.ends(0, &["3 nodes", "9 available"]);
    app.terminal(&app.admin, "apply -f -", &spec("a", 35).to_string()).await.ends(1, &["if local/$ had 3 nodes more"]);

    app.cluster.add_pool("$", 7, json!({"cpu": "4", "memory": "8Gi", "pods": "110"})).await;
    app.cluster.add_pool("$", 1, json!({"cpu": "20", "memory": "8Gi", "pods": "110"})).await;
    eventually("37", async || app.cpu("available").await).await;
}

#[tokio::test]
async fn sizing_remembers_the_peak_and_usage_sums_the_hours() {
    let app = App::start().await;
    app.onboard(spec("a", 10).with(json!({"costCenter": "0012"}))).await;
    app.onboard(spec("b", 1).with(json!({"members": []}))).await;
    app.admin.post("/v1/tenants?review=true", &spec("waiting", 5)).await.awaits();
    let sizing = async || app.lead.read("/v1/reports/sizing").await["items"].take();
    app.cluster.create("$-a:pods", &pod_of("busy", "4")).await;
    eventually(json!(["4"]), async || sizing().await.each("/peak/cpu")).await;
    app.cluster.delete("$-a:pods/busy").await;
    app.cluster.create("$-a:pods", &pod_of("calm", "1")).await;
    let calm = "SELECT count(*) FROM history WHERE ended = 'infinity' AND used ->> 'cpu' = '1000'";
    eventually(1, async || sqlx::query_scalar::<_, i64>(calm).fetch_one(&mut app.database().await).await.unwrap())
        .await;
    let row = sizing().await[0].take();
    assert_eq!(
        [&row["quota"]["cpu"], &row["peak"]["cpu"], &row["suggested"]["cpu"], &row["freed"]["cpu"]],
        ["10", "4", "5200m", "4800m"]
    );
    app.terminal(&app.lead, "report sizing", "").await.ends(0, &["5200m / 167Mi"]);

    // As if the present state had held since 2020, and nothing had come before it.
    let backdate = "DELETE FROM history WHERE ended < 'infinity'; UPDATE history SET began = '2020-01-01Z'";
    sqlx::raw_sql(backdate).execute(&mut app.database().await).await.unwrap();
    let usage =
        app.admin.read("/v1/reports/usage?from=2019-12-01&to=2020-01-02T12:00:00Z&by=pool").await["items"].take();
    assert_eq!((usage.each("/granted/cpu"), usage.each("/used/cpu")), (json!(["396.0000"]), json!(["36.0000"])));
    let csv = app.terminal(&app.lead, "report usage --from 2020-01-01 --to 2020-01-02 --csv", "").await.ends(0, &[]);
    assert_eq!(
        csv.lines().skip(1).collect::<Vec<_>>(),
        ["'0012,$-a,local,$,240.0000,24.0000,24.0000,3.0000,240.0000,24.0000"]
    );
}

/// Installs other projects' published CRDs. No controller stands behind them.
pub async fn install(app: &App, name: &str) -> Option<()> {
    let file = std::path::Path::new(ROOT).join(format!("../shared/crds/{name}.yaml"));
    let text = std::fs::read(outside(&format!("the CRD {name}"), Some(file).filter(|file| file.exists()))?).unwrap();
    // Their patterns are full of dollar signs, which the test's own client would take for its prefix.
    let cluster = app.shared.cluster("$").await;
    let crd = cluster
        .create("/apis/apiextensions.k8s.io/v1/customresourcedefinitions", &domain::document::one_yaml(&text).unwrap())
        .await;
    let path = format!("/apis/apiextensions.k8s.io/v1/customresourcedefinitions/{}", crd["metadata"]["name"].as_str()?);
    let is_established = |it: &Value| it["type"] == "Established" && it["status"] == "True";
    eventually(true, async || {
        domain::items(&cluster.get(&path).await["status"]["conditions"]).iter().any(is_established)
    })
    .await;
    Some(())
}

#[tokio::test]
async fn under_the_karpenter_preset_each_node_pool_counts_at_its_limits() {
    let mut app = App::start().await;
    let Some(()) = install(&app, "karpenter-nodepools").await else { return };
    let class = json!({"group": "example.com", "kind": "NodeClass", "name": "default"});
    for (name, limits) in [("$-burst", json!({"cpu": 100, "memory": "400Gi"})), ("$-open", Value::Null)] {
        let template = json!({"spec": {"nodeClassRef": class, "requirements": [], "taints": [{"key": "burst", "effect": "NoSchedule"}]}});
        let node_pool = json!({"apiVersion": "karpenter.sh/v1", "kind": "NodePool", "metadata": {"name": name}, "spec": {"template": template}});
        app.cluster
            .create("/apis/karpenter.sh/v1/nodepools", &node_pool.with(json!({"spec": {"limits": limits}})))
            .await;
    }
    app.reconfigure(json!({"clusters": {"local": {"platform": "karpenter", "poolLabel": null}}})).await;
    let pool = app.pool_named("$-burst").await;
    assert_eq!(
        (&pool["nodes"], &pool["available"]["cpu"], &pool["taints"][0]["key"]),
        (&json!(0), &json!("100"), &json!("burst"))
    );
    assert_eq!(app.pool_named("$-open").await, Value::Null);

    let ask = async |cpu: u32| {
        app.admin
            .post("/v1/tenants?dryRun=true", &spec("a", cpu).with_namespace(json!({"pool": "$-burst"})))
            .await
            .status
    };
    assert_eq!([ask(100).await, ask(101).await], [200, 409]);
    app.cluster.patch("/apis/karpenter.sh/v1/nodepools/$-burst", json!({"spec": {"limits": {"cpu": "101"}}})).await;
    eventually(200, async || ask(101).await).await;
}

#[tokio::test]
async fn machine_deployments_and_the_autoscalers_status_sum_over_a_pools_node_groups() {
    let mut app = App::start().await;
    let Some(()) = install(&app, "cluster-api-machinedeployments").await else { return };
    run_daemons(&app, 2, "1").await;
    app.cluster
        .patch("nodes/$-1", json!({"metadata": {"annotations": {"cluster.x-k8s.io/owner-name": "big-x7k2p"}}}))
        .await;
    let capacity = |key| format!("capacity.cluster-autoscaler.kubernetes.io/{key}");
    let from_zero = json!({capacity("cpu"): "8", capacity("memory"): "16Gi", capacity("gpu-count"): "1", capacity("taints"): "gpu=true:NoSchedule"});
    for (name, most, annotations) in [("big", "3", json!({})), ("empty", "2", from_zero)] {
        let annotations =
            annotations.with(json!({"cluster.x-k8s.io/cluster-api-autoscaler-node-group-max-size": most}));
        let machine = json!({"clusterName": "local", "bootstrap": {"dataSecretName": "join"}, "infrastructureRef": {"apiGroup": "example.com", "kind": "Machine", "name": name}});
        let spec = json!({"clusterName": "local", "selector": {}, "template": {"spec": machine}});
        let deployment = json!({"apiVersion": "cluster.x-k8s.io/v1beta2", "kind": "MachineDeployment", "metadata": {"name": name, "annotations": annotations}, "spec": spec});
        app.cluster.create("/apis/cluster.x-k8s.io/v1beta2/namespaces/$-system/machinedeployments", &deployment).await;
    }
    let status =
        "nodeGroups:\n- name: spot\n  health: {minSize: 0, maxSize: 5}\n- name: other\n  health: {maxSize: 99}\n";
    app.cluster
        .create(
            "kube-system:configmaps",
            &json!({"metadata": {"name": "cluster-autoscaler-status"}, "data": {"status": status}}),
        )
        .await;
    let pools = json!({
        "$": {"growth": {"machineDeployments": ["big", "empty"]}},
        "$-gpu": {"growth": {"machineDeployments": ["empty"]}},
        "$-spot": {"growth": {"nodeGroups": ["spot"], "node": {"cpu": 2, "memory": "4Gi", "pods": 30}}},
    });
    let management = json!({"namespace": "$-system", "kubeconfig": "../kubeconfig"});
    app.reconfigure(json!({"clusters": {"local": {"pools": pools, "clusterApi": management}}})).await;

    // Three nodes of 20 and two of 8, less a DaemonSet's pod on each of the five.
    assert_eq!(app.cpu("available").await, "71");
    assert_eq!(app.pool_named("$-spot").await["available"], json!({"cpu": "10", "memory": "20Gi", "pods": "150"}));
    app.onboard(spec("a", 16).with_namespace(json!({"pool": "$-gpu", "quota": {"extended": {"nvidia.com/gpu": 2}}})))
        .await;
    let admitted = app.cluster.as_user("lead").create("$-a:pods", &pod("plain")).await;
    assert!(
        admitted["spec"]["tolerations"].each("/key").mentions("gpu")
            && admitted["spec"]["nodeSelector"]["workload"] == "$-gpu"
    );

    // With the MachineDeployments out of sight, their pools count the nodes that they have, and the rest goes on.
    app.reconfigure(json!({"clusters": {"local": {"clusterApi": {"version": "v9"}}}})).await;
    assert_eq!([app.cpu("available").await, app.pool_named("$-spot").await["available"]["cpu"].take()], ["38", "10"]);
    app.onboard(spec("b", 1)).await;
}
