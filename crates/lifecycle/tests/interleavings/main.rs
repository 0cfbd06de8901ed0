//! Plays seeded interleavings of every command against a model cluster, and checks after each step that
//!
//! - a tenant is `ready` only while the cluster holds its `spec`,
//! - what was approved is what runs, and what was rejected or cancelled leaves no trace, and
//! - no accepted request is lost, and nothing is deleted or overwritten without an approval.
//!
//! `INTERLEAVINGS=first..last` plays other seeds. A failure prints its seed and its steps.
#![allow(clippy::unwrap_used)]

mod actions;
mod cluster;
mod oracle;
mod requests;
mod shape;
mod worker;
mod world;

use std::collections::BTreeMap;
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};

use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};

use crate::world::World;

const STEPS: usize = 14;

/// What the interleavings must have reached, for the checks to mean anything.
const SITUATIONS: [&str; 13] = [
    "approved",
    "sent back",
    "ended part-way",
    "superseded",
    "expired",
    "replanned",
    "given up",
    "revocation cancelled",
    "revocation failed",
    "retried",
    "writes recovered",
    "tenant removed",
    "several await approval",
];

fn play(seeds: impl Iterator<Item = u64>) -> BTreeMap<&'static str, usize> {
    let (delivered, mut reached) = (World::with_a_delivered_tenant(), BTreeMap::new());
    for seed in seeds {
        let mut random = SmallRng::seed_from_u64(seed);
        let mut world = if random.random_ratio(1, 6) { World::default() } else { delivered.clone() };
        let mut steps = Vec::new();
        let played = catch_unwind(AssertUnwindSafe(|| {
            for _ in 0..STEPS {
                let action = world.random_action(&mut random);
                steps.push(action.clone());
                world.take(action);
            }
            world.drain();
        }));
        assert!(
            played.is_ok(),
            "the seed {seed} fails after these steps:{}",
            steps.iter().map(|step| format!("\n  {step:?}")).collect::<String>()
        );
        for situation in world.oracle.reached {
            *reached.entry(situation).or_default() += 1;
        }
    }
    reached
}

fn seeds() -> Range<u64> {
    let Ok(range) = std::env::var("INTERLEAVINGS") else { return 0..100_000 };
    let (first, last) = range.split_once("..").expect("INTERLEAVINGS is like 0..1000");
    first.parse().unwrap()..last.parse().unwrap()
}

#[test]
fn the_promises_hold_after_every_step_of_every_interleaving() {
    let threads = std::thread::available_parallelism().unwrap().get();
    let reached: Vec<_> = std::thread::scope(|scope| {
        let shares = (0..threads).map(|thread| scope.spawn(move || play(seeds().skip(thread).step_by(threads))));
        shares.collect::<Vec<_>>().into_iter().map(|share| share.join().unwrap()).collect()
    });
    for situation in SITUATIONS {
        let count: usize = reached.iter().filter_map(|counts| counts.get(situation)).sum();
        println!("{situation}: {count}");
        assert!(count >= seeds().count() / 1000, "only {count} interleavings reach `{situation}`");
    }
}
