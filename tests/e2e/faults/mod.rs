//! Mixed operations on two APIs and three workers, while everything around them fails. `FAULT_SEED` picks the
//! operations and the faults; their timing is the machine's.

mod chaos;
mod team;
mod verdict;
mod witness;

use std::time::{Duration, Instant};

use futures::future::join_all;
use rand::SeedableRng;
use rand::rngs::StdRng;
use serde_json::json;
use tokio::sync::Semaphore;

use self::chaos::{Chaos, FAULTS};
use self::team::Team;
use self::witness::Witness;
use crate::support::*;

const TEAMS: usize = 8;
/// Of the app's pool.
const CPUS: u32 = 40;
/// The operations that each fault meets.
const ROUND: usize = 10;

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn short() {
    play(FAULTS.len() * ROUND).await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "takes about ten minutes"]
async fn long() {
    play(500).await;
}

async fn play(operations: usize) {
    let seed = std::env::var("FAULT_SEED").map_or(1, |seed| seed.parse().unwrap());
    let mut seeds = StdRng::seed_from_u64(seed);
    let shared = Box::leak(Box::new(Shared::start(&format!("faults-{operations}"), json!({})).await));
    let mut app = App::prepare(shared).await;
    let proxy = Proxy::before(&mut app).await;
    app.write_config(json!({"capacity": {"maxAge": "20s"}, "approvals": {"poolSharePercent": 100}}));
    assert!(app.command("migrate").status().await.unwrap().success());
    let witness = Witness::start(&app).await;
    let mut chaos = Chaos::start(&app, &proxy, StdRng::from_rng(&mut seeds));
    let urls = chaos.urls();

    let (turns, began) = (Semaphore::new(0), Instant::now());
    let mut teams: Vec<_> =
        (0..TEAMS).map(|index| Team::new(&app, &urls, index, StdRng::from_rng(&mut seeds))).collect();
    let resumed = chaos.kill_at_work(&mut teams[0]).await;
    let work = join_all(teams.iter_mut().map(|team| team.work(&turns)));
    let (_, faults) = tokio::join!(work, chaos.rage(operations / ROUND, &turns));
    chaos.calm();

    let mut admin = app.caller("admin", "platform-admin", &[]);
    admin.url = urls[0].clone();
    verdict::each_request_took_effect_once(&app, &teams).await;
    verdict::the_cluster_matches_the_database(&app, &admin, &teams).await;
    let moments = witness.testify(&app).await;
    let (refusals, retries) = teams.iter().fold((0, 0), |sum, team| (sum.0 + team.refusals, sum.1 + team.retries));
    assert!(refusals > 0 && retries > 0, "the pool was never full, or no request met a fault");
    println!(
        "seed {seed}: {operations} operations in {:.0?}, {refusals} refusals for capacity, {retries} retries, \
        {moments} moments checked, faults {faults:?}; a killed worker's job resumed after {resumed:.1?}",
        began.elapsed()
    );
}

/// Asks until there is an answer. Faults can follow each other, so it is more patient than [`eventually`].
async fn until<T>(what: &str, mut ask: impl AsyncFnMut() -> Option<T>) -> T {
    let began = Instant::now();
    loop {
        if let Some(answer) = ask().await {
            return answer;
        }
        assert!(began.elapsed() < Duration::from_mins(4), "gave up on {what}");
        tokio::time::sleep(Duration::from_millis(200)).await;
    }
}
