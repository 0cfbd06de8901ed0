//! Tenantry, the floor and the peers take turns on one cluster.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use futures::future::join_all;
use serde_json::json;

use crate::bench::Bench;
use crate::meter::{Cpu, median, percentile, settle, show, time};
use crate::peers::{self, Peers};
use crate::support::eventually;
use crate::{chart, engine};

const ROUNDS: usize = 3;
const BURST: usize = 100;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, strum::Display)]
pub enum Contender {
    Tenantry,
    #[strum(to_string = "tenantry apply")]
    Apply,
    #[strum(to_string = "Bare writes (the floor)")]
    Floor,
    #[strum(to_string = "Four kubectls")]
    FourKubectls,
    #[strum(to_string = "kubectl")]
    Kubectl,
    Helm,
    OpenTofu,
}

/// Each contender's times, and the CPU time of its last turn.
#[derive(Default)]
pub struct Heat(BTreeMap<Contender, (Vec<Duration>, Cpu)>);

impl Heat {
    async fn turn(&mut self, contender: Contender, turn: impl Future<Output = Duration>) {
        settle().await;
        let (before, (times, cpu)) = (Cpu::now(), self.0.entry(contender).or_default());
        times.push(turn.await);
        *cpu = before.since();
    }

    pub fn medians(&self) -> impl Iterator<Item = (Contender, Duration)> {
        self.0.iter().map(|(contender, (times, _))| (*contender, percentile(times, 50)))
    }

    fn print(&self, title: &str) {
        println!("\n{title}");
        let ours = percentile(&self.0[&Contender::Tenantry].0, 50);
        for (contender, median) in self.medians() {
            println!("  {contender:<26}{:>10}{:>8.2} ×", show(median), median.div_duration_f64(ours));
        }
    }

    fn print_cpu(&self, tenants: u32) {
        let programs = [&["caller"][..], &Cpu::TENANTRY, &Cpu::CLUSTER[..3]].concat();
        println!("\nCPU for each tenant of a burst, in ms: {}", programs.join(", "));
        for (contender, (_, cpu)) in &self.0 {
            let each = |name: &&str| format!("{:>7.1}", (cpu.of(&[name]) / tenants).as_secs_f64() * 1000.0);
            println!("  {contender:<26}{}", programs.iter().map(each).collect::<String>());
        }
    }
}

pub async fn run() {
    let mut bench = Bench::start(|_| json!({})).await;
    let (model, large_model) = (bench.tenant(), bench.tenants(1, 100).remove(0));
    bench.http(&[model.clone(), large_model.clone()]).await;
    let [mut one, mut burst, mut large, mut slowed] = <[Heat; 4]>::default();
    let mut state = PathBuf::new();
    for round in 0..ROUNDS {
        // Connections and prepared statements are warm in a service that has been running.
        bench.http(&bench.tenants(30, 1)).await;
        for _ in 0..11 {
            one.turn(Contender::Tenantry, bench.http(&[bench.tenant()])).await;
            one.turn(Contender::Apply, bench.apply(&[bench.tenant()])).await;
        }
        burst.turn(Contender::Tenantry, bench.http(&bench.tenants(BURST, 1))).await;
        burst.turn(Contender::Apply, bench.apply(&bench.tenants(BURST, 1))).await;
        large.turn(Contender::Tenantry, bench.http(&bench.tenants(1, 100))).await;

        // The peers don't pay for a worker that mirrors their objects.
        bench.app.stop_worker().await;
        let (peers, large_peers) = (Peers::copying(&bench, &model).await, Peers::copying(&bench, &large_model).await);
        tokio::join!(peers.floor(30), peers.kubectl(1, 1), peers.helm(1));
        for _ in 0..5 {
            one.turn(Contender::Floor, peers.floor(1)).await;
            one.turn(Contender::Kubectl, peers.kubectl(1, 1)).await;
            one.turn(Contender::Helm, peers.helm(1)).await;
            one.turn(Contender::OpenTofu, async { peers.tofu(1).await.0 }).await;
        }
        burst.turn(Contender::Floor, peers.floor(BURST)).await;
        burst.turn(Contender::FourKubectls, peers.kubectl(BURST, 4)).await;
        burst.turn(Contender::Kubectl, peers.kubectl(BURST, 1)).await;
        burst.turn(Contender::Helm, peers.helm(BURST)).await;
        large.turn(Contender::Kubectl, large_peers.kubectl(1, 1)).await;
        if round == ROUNDS / 2 {
            let turn = async {
                let taken;
                (taken, state) = peers.tofu(BURST).await;
                taken
            };
            burst.turn(Contender::OpenTofu, turn).await;
        }
        bench.app.reconfigure(json!({})).await;
    }
    one.print("One tenant");
    burst.print("A burst of 100 tenants");
    burst.print_cpu(BURST as u32);
    large.print("One tenant of 100 namespaces");
    chart::draw(&[("One tenant", &one), ("A burst of 100 tenants", &burst)]);

    drift(&bench, &state).await;
    engine::compare(&bench).await;

    bench.app.shared.sandbox.slow_controllers().await.unwrap();
    bench.http(&bench.tenants(30, 1)).await;
    tokio::time::sleep(Duration::from_secs(5)).await;
    slowed.turn(Contender::Tenantry, bench.http(&bench.tenants(BURST, 1))).await;
    bench.app.stop_worker().await;
    slowed.turn(Contender::FourKubectls, Peers::copying(&bench, &model).await.kubectl(BURST, 4)).await;
    slowed.print("A burst of 100, with the controller manager at its default rate limit");
}

/// Tenantry reports on 100 tenants that have all drifted, and `tofu` plans a state of 100.
async fn drift(bench: &Bench, state: &std::path::Path) {
    let (app, tenants) = (&bench.app, bench.tenants(BURST, 1));
    bench.http(&tenants).await;
    settle().await;
    let names: Vec<_> = tenants.iter().map(|tenant| tenant["namespaces"][0]["name"].as_str().unwrap()).collect();
    join_all(names.iter().map(|name| app.cluster.edit_quota(name, json!({"pods": "11"})))).await;
    let report = async || domain::items(&app.admin.read("/v1/drift?limit=100").await["items"]).len();
    let seen = time(eventually(BURST, report)).await;
    settle().await;
    let (http, terminal) = (
        median(11, async || time(report()).await).await,
        median(11, async || bench.terminal("drift", "", 0).await).await,
    );
    let plan = time(peers::run(bench, &bench.tofu, state, ["plan"])).await;
    println!("\nDrift of 100 tenants, all seen {} after the last edit", show(seen));
    for (name, taken) in [("GET /v1/drift", http), ("tenantry drift", terminal), ("tofu plan", plan)] {
        println!("  {name:<26}{:>10}{:>8.0} ×", show(taken), taken.div_duration_f64(http));
    }
}
