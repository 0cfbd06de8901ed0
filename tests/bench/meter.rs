//! Time, and the CPU time and memory of the processes that the benchmark has started, from Linux's /proc.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use tokio::time::sleep;

const TICK: Duration = Duration::from_millis(10);

pub async fn time<T>(work: impl Future<Output = T>) -> Duration {
    let started = Instant::now();
    work.await;
    started.elapsed()
}

/// The time that this share of them doesn't exceed.
pub fn percentile(times: &[Duration], percent: usize) -> Duration {
    let mut times = times.to_vec();
    times.sort();
    times[(times.len() * percent).div_ceil(100) - 1]
}

/// The first round warms up, and doesn't count.
pub async fn median(rounds: usize, round: impl AsyncFn() -> Duration) -> Duration {
    let mut times = Vec::new();
    for _ in 0..=rounds {
        times.push(round().await);
    }
    percentile(&times[1..], 50)
}

pub fn show(time: Duration) -> String {
    match time.as_secs_f64() {
        seconds @ 1.0.. => format!("{seconds:.2} s"),
        seconds @ 0.01.. => format!("{:.0} ms", seconds * 1000.0),
        seconds => format!("{:.2} ms", seconds * 1000.0),
    }
}

fn read(process: &str, file: &str) -> String {
    std::fs::read_to_string(format!("/proc/{process}/{file}")).unwrap_or_default()
}

/// The process's parent, and the ticks of itself and of the children that it has waited for.
fn stat(process: &str) -> Option<(String, u32, u32)> {
    let stat = read(process, "stat");
    let fields: Vec<_> = stat.rsplit_once(") ")?.1.split(' ').collect();
    let ticks = |range: std::ops::Range<usize>| fields[range].iter().map(|ticks| ticks.parse::<u32>().unwrap()).sum();
    Some((fields[1].into(), ticks(11..13), ticks(13..15)))
}

/// Each by its program's name, or by its command if it is Tenantry, with its ticks and those of its descendants.
fn children() -> Vec<(String, String, u32)> {
    let ids = std::fs::read_dir("/proc").unwrap().flatten().map(|entry| entry.file_name().into_string().unwrap());
    let all: BTreeMap<_, _> = ids.filter_map(|id| Some((id.clone(), stat(&id)?))).collect();
    fn ticks(all: &BTreeMap<String, (String, u32, u32)>, id: &str) -> u32 {
        let below = all.iter().filter(|(_, (parent, ..))| parent == id).map(|(child, _)| ticks(all, child));
        all[id].1 + all[id].2 + below.sum::<u32>()
    }
    let name = |id: &str| match read(id, "comm").trim() {
        "tenantry" => read(id, "cmdline").split('\0').nth(1).unwrap_or_default().into(),
        program => program.to_owned(),
    };
    let own = all.iter().filter(|(_, (parent, ..))| *parent == std::process::id().to_string());
    own.map(|(id, _)| (name(id), id.clone(), ticks(&all, id))).collect()
}

/// CPU time by program. `caller` is the benchmark itself, with the commands that it has run to their end.
#[derive(Clone, Default)]
pub struct Cpu(BTreeMap<String, Duration>);

impl Cpu {
    pub const TENANTRY: [&str; 3] = ["api", "worker", "postgres"];
    pub const CLUSTER: [&str; 4] = ["kube-apiserver", "etcd", "kube-controller", "kube-scheduler"];

    pub fn now() -> Self {
        let (_, own, ended) = stat("self").unwrap();
        let all = children().into_iter().map(|(name, _, ticks)| (name, ticks)).chain([("caller".into(), own + ended)]);
        Self(all.map(|(name, ticks)| (name, TICK * ticks)).collect())
    }

    /// What has been used since this was read.
    pub fn since(&self) -> Self {
        Self(
            Self::now()
                .0
                .into_iter()
                .map(|(name, now)| (name.clone(), now.saturating_sub(self.of(&[&name]))))
                .collect(),
        )
    }

    pub fn of(&self, programs: &[&str]) -> Duration {
        programs.iter().filter_map(|name| self.0.get(*name)).sum()
    }
}

/// Waits until what the last turn has left to do is done, so that it isn't counted against the next. Gives up after a
/// minute.
pub async fn settle() {
    for _ in 0..300 {
        let before = Cpu::now();
        sleep(TICK * 20).await;
        if before.since().of(&[&Cpu::TENANTRY[..], &Cpu::CLUSTER].concat()) <= TICK * 4 {
            return;
        }
    }
}

/// The most memory that one of Tenantry's commands has had so far, in MB.
pub fn peak_memory(command: &str) -> Option<u64> {
    let (_, id, _) = children().into_iter().find(|(name, ..)| name == command)?;
    let status = read(&id, "status");
    let kibibytes = status.lines().find_map(|line| line.strip_prefix("VmHWM:"))?.split_whitespace().next()?;
    Some(kibibytes.parse::<u64>().ok()? * 1024 / 1_000_000)
}
