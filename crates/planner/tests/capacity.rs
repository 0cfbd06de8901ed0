//! Seeded properties of the capacity ledger, against a model in plain integers.
#![allow(clippy::unwrap_used)]

use domain::{CPU, CapacityLedger, ChargeKey, Hold, Quantity, Resources, Usage};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::json;
use tenantry_planner::capacity::{self, supply};
use uuid::Uuid;

const NAMESPACES: usize = 5;

#[derive(Clone, Debug)]
enum Step {
    ChangeRequest(usize, i128),
    Release(usize),
    /// Requests of all its pods, and of those on nodes that count.
    Run(usize, i128, i128),
    EditQuota(usize, i128),
    Resize(i128),
}

#[derive(Clone, Copy, Default)]
struct Model {
    granted: Option<i128>,
    quota: i128,
    pods: i128,
    counted: i128,
}

impl Model {
    fn takes(self) -> i128 {
        self.granted.map_or(self.counted, |granted| granted.max(self.quota).max(self.pods))
    }
}

fn cpu(millis: i128) -> Resources {
    [(CPU, Quantity::from_millis(millis))].into_iter().collect()
}

fn key(index: usize) -> ChargeKey {
    serde_json::from_value(json!({"cluster": "local", "pool": "general", "namespace": format!("n{index}")})).unwrap()
}

fn step() -> impl Strategy<Value = Step> {
    let (which, amount) = (0..NAMESPACES, 0_i128..20_000);
    prop_oneof![
        4 => (which.clone(), amount.clone()).prop_map(|(which, amount)| Step::ChangeRequest(which, amount)),
        1 => which.clone().prop_map(Step::Release),
        1 => (which.clone(), amount.clone(), amount.clone()).prop_map(|(which, a, b)| Step::Run(which, a.max(b), a.min(b))),
        1 => (which, amount).prop_map(|(which, amount)| Step::EditQuota(which, amount)),
        1 => (0_i128..60_000).prop_map(Step::Resize),
    ]
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn exactly_the_growth_that_fits_is_granted_and_the_totals_follow_the_charges(steps in prop::collection::vec(step(), 1..60)) {
        let (mut ledger, mut models, mut allocatable) = (CapacityLedger::default(), [Model::default(); NAMESPACES], 0);
        for step in [Step::Resize(39_000)].into_iter().chain(steps) {
            match step {
                Step::ChangeRequest(which, amount) => {
                    let (tenant, mut trial, mut after) = (Uuid::from_u128(which as u128), ledger.clone(), models);
                    let growth = capacity::replace_holds(&mut trial, tenant, &[(key(which), Hold { tenant, granted: cpu(amount), home: true, billed: None })].into());
                    after[which].granted = Some(amount);
                    let fits = amount <= models[which].granted.unwrap_or(0) || after.map(Model::takes).iter().sum::<i128>() <= allocatable;
                    prop_assert_eq!(capacity::shortfalls(&trial, &growth).is_empty(), fits);
                    if fits {
                        (ledger, models) = (trial, after);
                    }
                }
                Step::Release(which) => {
                    capacity::replace_holds(&mut ledger, Uuid::from_u128(which as u128), &[].into());
                    models[which].granted = None;
                }
                Step::Run(which, pods, counted) => {
                    ledger.change(&key(which), |charge| charge.usage = Usage { all: cpu(pods), counted: cpu(counted) });
                    (models[which].pods, models[which].counted) = (pods, counted);
                }
                Step::EditQuota(which, amount) => {
                    ledger.change(&key(which), |charge| charge.quota = cpu(amount));
                    models[which].quota = amount;
                }
                Step::Resize(amount) => {
                    ledger.balances.entry(key(0).pool).or_default().supply.allocatable = cpu(amount);
                    allocatable = amount;
                }
            }
            prop_assert_eq!(ledger.balances[&key(0).pool].available(), cpu(allocatable - models.map(Model::takes).iter().sum::<i128>()));
        }
    }

    /// The model starts the containers one by one, and notes the most that is ever running.
    #[test]
    fn a_pod_requests_the_most_that_it_ever_runs_at_once(
        inits in prop::collection::vec((0_i128..4000, any::<bool>()), 0..5),
        containers in prop::collection::vec(0_i128..4000, 1..4),
        whole_pod in prop::option::of(0_i128..9000),
        overhead in 0_i128..300,
    ) {
        let (mut running, mut most) = (0, 0);
        for (amount, stays) in inits.iter().copied().chain(containers.iter().map(|amount| (*amount, true))) {
            most = most.max(running + amount);
            running += if stays { amount } else { 0 };
        }
        let container = |amount: i128, stays: bool| json!({"resources": {"requests": cpu(amount)}, "restartPolicy": stays.then_some("Always")});
        let spec = json!({
            "initContainers": inits.iter().map(|(amount, stays)| container(*amount, *stays)).collect::<Vec<_>>(),
            "containers": containers.iter().map(|amount| container(*amount, false)).collect::<Vec<_>>(),
            "resources": {"requests": whole_pod.map(cpu)},
            "overhead": cpu(overhead),
        });
        prop_assert_eq!(supply::requests(&spec).get(CPU).millis(), whole_pod.unwrap_or(most) + overhead);
    }
}
