//! Rounds of requests and decisions that don't wait for each other. A seed fixes the dice but not the races, so a
//! failure prints what was asked and answered.

use rand::rngs::StdRng;
use rand::{Rng, SeedableRng};
use serde_json::json;

use super::expectations::fields_of;
use super::round::Round;
use crate::support::{App, Json, spec};

const ROUNDS: usize = 6;
const MOVES: usize = 12;

#[tokio::test]
async fn after_each_round_of_overlapping_operations_the_tenant_has_what_succeeded_and_nothing_that_was_withdrawn() {
    tokio::join!(play(1), play(2), play(3));
}

async fn play(seed: u64) {
    let mut app = App::start().await;
    app.onboard(spec("a", 2).with(json!({"deletionProtection": false}))).await;
    let mut random = StdRng::seed_from_u64(seed);
    for number in 0..ROUNDS {
        let before = fields_of(&app.tenant("$-a").await["spec"]);
        let mut round = Round { name: format!("seed {seed}, round {number}"), requests: Vec::new(), is_edited: false };
        let stop_at = random.random_bool(0.6).then(|| random.random_range(0..MOVES / 2));
        for step in 0..MOVES {
            if stop_at == Some(step) {
                app.stop_worker().await;
            }
            match random.random_range(0..10) {
                0 => round.edit_by_hand(&app, &mut random).await,
                1..=3 if !round.requests.is_empty() => round.decide(&app, &mut random).await,
                _ => round.change(&app, &mut random, number * MOVES + step).await,
            }
        }
        if stop_at.is_some() {
            app.start_worker();
        }
        round.drain(&app, &mut random).await;
        round.check(&app, &before).await;
    }
}
