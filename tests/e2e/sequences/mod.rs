//! Seeded sequences of changes, decisions, hand edits and repairs. What must hold is asked of the cluster itself.

mod agreement;
mod expectations;
mod moves;
mod overlapping;
mod round;
mod serial;

use domain::items;
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;

use crate::support::{App, Json};

const TENANT: &str = "/v1/tenants/$-a";
const NONE: [&str; 0] = [];

async fn some_namespace(app: &App, random: &mut StdRng) -> String {
    let names = app.tenant("$-a").await["spec"]["namespaces"].each("/name");
    items(&names).choose(random).unwrap().as_str().unwrap().into()
}
