//! The figures of docs/performance.md. Name parts to run only those: `peers`, `features`, `scale`.
#![allow(clippy::unwrap_used)]

#[path = "../support/mod.rs"]
#[allow(dead_code, unused_imports, reason = "the tests use the rest")]
mod support;

mod bench;
mod calls;
mod chart;
mod engine;
mod features;
mod meter;
mod peers;
mod race;
mod scale;

const PARTS: [&str; 3] = ["peers", "features", "scale"];

#[tokio::main]
async fn main() {
    let named: Vec<_> = std::env::args().filter(|argument| PARTS.contains(&&**argument)).collect();
    match &named[..] {
        [part] if part == "peers" => race::run().await,
        [part] if part == "features" => features::run().await,
        [_] => scale::run().await,
        // Each part is a process of its own, so that it has a new cluster and database.
        _ => PARTS.into_iter().filter(|part| named.is_empty() || named.contains(&part.to_string())).for_each(|part| {
            assert!(std::process::Command::new(std::env::current_exe().unwrap()).arg(part).status().unwrap().success());
        }),
    }
}
