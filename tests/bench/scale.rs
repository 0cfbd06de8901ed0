//! The same measures at 100 namespaces and at 10,000 with 1,000 nodes and 30,000 pods. `NAMESPACES` sets another size.

use std::time::Duration;

use cluster::{Collection, Credentials};
use domain::Kind;
use futures::future::join_all;
use futures::{StreamExt, stream};
use serde_json::{Value, json};
use tokio::time::sleep;

use crate::bench::Bench;
use crate::calls;
use crate::meter::{Cpu, median, peak_memory, percentile, settle, show, time};
use crate::support::{Json, eventually, pod_of, spec};

const ONBOARDINGS: u32 = 50;
const REST: Duration = Duration::from_secs(20);

pub async fn run() {
    let size: usize = std::env::var("NAMESPACES").map_or(10_000, |size| size.parse().unwrap());
    let blueprint = |pods| json!({"pool": "$", "quota": {"cpu": 1, "memory": "1Gi", "pods": pods}});
    let blueprints = |pods| json!({"blueprints": {"few": blueprint(pods), "many": blueprint(pods)}});
    let mut bench = Bench::start(|_| blueprints(10)).await;
    let own = spec("own", 1);
    bench.app.lead.create(&own).await.succeeded();

    println!("\nA small platform");
    file(&bench, 10, "few", 10).await;
    file(&bench, 100, "few", 0).await;
    measure(&bench, &own).await;
    bench.app.reconfigure(blueprints(11)).await;
    println!("  A rollout over 10 tenants: {}", show(bench.terminal("rollout --yes --blueprint few", "", 0).await));
    reports(&bench).await;

    println!("\nA platform of {size} namespaces");
    let namespaces = file(&bench, size, "many", size / 10).await;
    add_workloads(&bench, &namespaces).await;
    measure(&bench, &own).await;
    restart(&mut bench).await;
    bench.app.reconfigure(blueprints(12)).await;
    settle().await;
    let rollout = bench.terminal("rollout --yes --blueprint many", "", 0).await;
    println!("  A rollout over {} tenants: {}", size / 10, show(rollout));
    age(&bench, size as i64 * 100).await;
    reports(&bench).await;
}

/// Applies a sheet of tenants, of which the first have this blueprint, and answers with their namespaces.
async fn file(bench: &Bench, count: usize, blueprint: &str, with_blueprint: usize) -> Vec<String> {
    let names: Vec<_> = (0..count).map(|_| format!("{}-{}", bench.app.prefix, bench.name())).collect();
    let row = |(index, name): (usize, &String)| {
        let size = if index < with_blueprint { format!("{blueprint},,,,") } else { ",$,1,1Gi,10".into() };
        format!("{name},cc-{},{name},dev,{name}-admins,{size}\n", index % 20).replace('$', &bench.app.prefix)
    };
    let rows: String = names.iter().enumerate().map(row).collect();
    let header = "tenant,costCenter,namespace,env,admins,blueprint,pool,cpu,memory,pods";
    std::fs::write(bench.app.dir.join("tenants.csv"), format!("{header}\n{rows}")).unwrap();
    let mut memory = 0;
    let watching = async {
        loop {
            memory = memory.max(peak_memory("apply").unwrap_or_default());
            sleep(Duration::from_millis(count as u64 / 4)).await;
        }
    };
    let taken =
        tokio::select! { taken = bench.terminal("apply -f tenants.csv", "", 0) => taken, never = watching => never };
    println!("  A sheet of {count} tenants: {}, {} each, in {memory} MB", show(taken), show(taken / count as u32));
    println!("  The same sheet again: {}", show(bench.terminal("apply -f tenants.csv", "", 0).await));
    names
}

/// A node for every ten namespaces, and three pods on it for each.
async fn add_workloads(bench: &Bench, namespaces: &[String]) {
    let cluster = &bench.app.cluster;
    cluster.add_pool("$", namespaces.len() as u32 / 10, json!({"cpu": "200", "memory": "200Gi", "pods": "2000"})).await;
    let fill = async |(index, namespace): (usize, &String)| {
        for name in ["a", "b", "c"] {
            let pod = pod_of(name, "100m").with(json!({"spec": {"nodeName": format!("$-{}", index / 10 + 1)}}));
            cluster.create(&format!("{namespace}:pods"), &pod).await;
        }
    };
    stream::iter(namespaces.iter().enumerate()).for_each_concurrent(8, fill).await;
}

async fn measure(bench: &Bench, own: &Value) {
    calls::measure(bench, own).await;
    bench.http(&[bench.tenant()]).await;
    settle().await;
    let before = Cpu::now();
    let taken = median(ONBOARDINGS as usize - 1, async || bench.http(&[bench.tenant()]).await).await;
    let cpu = before.since().of(&Cpu::TENANTRY) / ONBOARDINGS;
    println!("  One onboarding: {}, with {} of CPU in Tenantry and PostgreSQL", show(taken), show(cpu));

    eventually(0, async || bench.count("SELECT count(*) FROM tasks WHERE kind = 'drift-check'").await).await;
    let before = Cpu::now();
    sleep(REST).await;
    let used = before.since();
    let share = |name| format!("{name} {:.2}%", used.of(&[name]).div_duration_f64(REST) * 100.0);
    println!("  Share of a core at rest: {}", Cpu::TENANTRY.map(share).join(", "));
    println!("  Most memory: API {} MB, worker {} MB", peak_memory("api").unwrap(), peak_memory("worker").unwrap());
}

/// From a worker's start until it has seen the whole cluster, in turn with listing the same objects and dropping them.
async fn restart(bench: &mut Bench) {
    let kubeconfig = bench.app.shared.sandbox.dir().join("worker.kubeconfig");
    let cluster = Credentials::load(Some(&kubeconfig), None).await.unwrap().connect();
    let list = async |collection: Collection| {
        let (sender, mut reports) = tokio::sync::mpsc::channel(1000);
        let following = tokio::spawn(cluster.clone().follow(collection, Duration::from_mins(1), |_| (), sender));
        while !matches!(reports.recv().await.unwrap().1, cluster::Seen::Listed { .. }) {}
        following.abort();
    };
    let (mut listings, mut restarts) = (Vec::new(), Vec::new());
    let spent = |before: Cpu| {
        let used = before.since();
        ["caller", "worker", "postgres", "kube-apiserver", "etcd"]
            .map(|name| format!("{name} {}", show(used.of(&[name]))))
    };
    for _ in 0..3 {
        bench.app.stop_worker().await;
        settle().await;
        let all = Kind::ALL.map(Collection::Of).into_iter().chain([Collection::Nodes, Collection::Pods]);
        let before = Cpu::now();
        listings.push(time(join_all(all.map(list))).await);
        println!("  CPU of a listing: {}", spent(before).join(", "));
        settle().await;
        let (since, before) = (chrono::Utc::now(), Cpu::now());
        bench.app.start_worker();
        restarts.push(time(bench.app.seen_since(since)).await);
        println!("  CPU of a restart: {}", spent(before).join(", "));
    }
    let (seen, listing) = (percentile(&restarts, 50), percentile(&listings, 50));
    println!(
        "  A worker's restart: {}; listing: {}; {:.2} ×, in {} MB",
        show(seen),
        show(listing),
        seen.div_duration_f64(listing),
        peak_memory("worker").unwrap()
    );
}

/// Repeats the events until there are this many, and each namespace's stretch of history ten times.
async fn age(bench: &Bench, events: i64) {
    let mut database = bench.app.database().await;
    let repeat = "INSERT INTO events (type, actor, tenant_id, tenant, operation_id, data)
        SELECT type, actor, tenant_id, tenant, operation_id, data FROM generate_series(1, 100), events
        WHERE tenant NOT LIKE '%-own' LIMIT $1 - (SELECT count(*) FROM events)";
    sqlx::query(repeat).bind(events).execute(&mut database).await.unwrap();
    let stretch = "INSERT INTO history SELECT cluster, namespace, pool, tenant_id, tenant, cost_center, granted, used,
            began - make_interval(hours => back), began - make_interval(hours => back - 1)
        FROM history, generate_series(1, 10) AS back WHERE ended = 'infinity'; ANALYZE events, history";
    sqlx::raw_sql(stretch).execute(&mut database).await.unwrap();
}

async fn reports(bench: &Bench) {
    let (app, events) = (&bench.app, bench.count("SELECT count(*) FROM events").await);
    println!("  With {events} events and {} stretches of history:", bench.count("SELECT count(*) FROM history").await);
    settle().await;
    for (title, caller, path) in [
        ("A page of events", &app.admin, "/v1/events"),
        ("One tenant's events", &app.admin, "/v1/events?tenant=$-own"),
        ("A requester's events", &app.lead, "/v1/events"),
        ("A page of sizing", &app.admin, "/v1/reports/sizing"),
        ("The cost report", &app.admin, "/v1/reports/usage?by=costCenter"),
        ("A requester's cost report", &app.lead, "/v1/reports/usage"),
    ] {
        println!("    {title:<28}{:>10}", show(median(7, async || time(caller.read(path)).await).await));
    }
    for line in ["get tenants", "report usage --csv", "export --all"] {
        println!("    tenantry {line:<19}{:>10}", show(bench.terminal(line, "", 0).await));
    }
}
