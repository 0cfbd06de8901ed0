//! Computes a pool's allocatable capacity and headroom, with its current nodes or with more or fewer.

use domain::config::PoolSettings;
use domain::{Balance, CPU, Compute, MEMORY, Quantity, Resources, Supply};

const MOST_NODES: u32 = 100_000;

/// Fills in `allocatable` and `headroom`. Under `maxNodes` it is the smallest nodes that count.
pub(crate) fn apply(supply: &mut Supply, PoolSettings { headroom, max_nodes, overcommit_percent, .. }: &PoolSettings) {
    let counted = first(supply.sizes.iter(), max_nodes.unwrap_or(u32::MAX));
    let offered = total(&counted).max(supply.ceiling.as_ref().unwrap_or(&Resources::default()));
    let stretched = |amounts: Resources| {
        amounts.map(|name, amount| {
            let percent = match name {
                CPU => overcommit_percent.cpu,
                MEMORY => overcommit_percent.memory,
                _ => None,
            };
            whole(name, amount.percent(percent.unwrap_or(100)))
        })
    };
    supply.allocatable = stretched(offered);
    let largest = supply.allocatable.map(|name, _| {
        let mut by_size: Vec<_> = counted.iter().collect();
        by_size.sort_by_key(|(size, _)| std::cmp::Reverse(size.get(name)));
        total(&first(by_size.into_iter(), headroom.nodes)).get(name)
    });
    let fixed = Compute { cpu: headroom.cpu.clone(), memory: headroom.memory.clone() };
    let fixed = [CPU, MEMORY].into_iter().filter_map(|name| Some((name, fixed.get(name)?))).collect();
    let share = supply.allocatable.map(|name, amount| {
        let share = whole(name, amount.percent(headroom.percent));
        if name == MEMORY { share.up_to(Quantity::MEBI) } else { share }
    });
    supply.headroom = stretched(largest).max(&share).max(&fixed);
}

/// Only CPU comes in fractions.
fn whole(resource: &str, amount: Quantity) -> Quantity {
    if resource == CPU { amount } else { amount.ceil() }
}

/// The first `count` nodes.
fn first<'a>(sizes: impl Iterator<Item = &'a (Resources, u32)>, mut count: u32) -> Vec<(Resources, u32)> {
    let take = |(size, alike): &(Resources, u32)| {
        let taken = count.min(*alike);
        count -= taken;
        (taken > 0).then(|| (size.clone(), taken))
    };
    sizes.filter_map(take).collect()
}

fn total(sizes: &[(Resources, u32)]) -> Resources {
    sizes.iter().fold(Resources::default(), |sum, (size, count)| sum + &size.times((*count).into()))
}

/// The pool after it has gained nodes of its most common size, or lost its largest. Their DaemonSets come and go with
/// them, and other pods move. For an autoscaled pool it is the limit that moves.
pub fn what_if(balance: &Balance, settings: &PoolSettings, change: i32) -> Balance {
    let mut after = balance.clone();
    let (supply, before) = (&mut after.supply, balance.supply.nodes());
    let common = supply.sizes.iter().enumerate().max_by_key(|(_, (_, count))| *count).map(|(index, _)| index);
    let usual = common.map_or(&supply.shape.largest, |index| &supply.sizes[index].0).clone();
    match (&mut supply.ceiling, common) {
        (Some(ceiling), _) => *ceiling += &usual.beyond(&supply.daemons).times(change.into()),
        _ if change < 0 => supply.sizes = first(supply.sizes.iter(), before.saturating_sub(change.unsigned_abs())),
        (_, Some(index)) => supply.sizes[index].1 += change.unsigned_abs(),
        (_, None) => supply.sizes.push((usual, change.unsigned_abs())),
    }
    let counted = |nodes: u32| i64::from(nodes.min(settings.max_nodes.unwrap_or(u32::MAX)));
    let daemons = supply.daemons.times(counted(supply.nodes()) - counted(before));
    apply(supply, settings);
    after.unmanaged = (after.unmanaged + &daemons).max(&daemons.times(0));
    after
}

/// The fewest nodes that would end a pool's shortage of these resources, if any number would.
pub fn nodes_needed(balance: &Balance, settings: &PoolSettings, resources: &[&str]) -> Option<u32> {
    let is_enough = |nodes: u32| {
        let left = what_if(balance, settings, nodes.cast_signed()).available();
        resources.iter().all(|resource| left.get(resource) >= Quantity::ZERO)
    };
    let (mut too_few, mut enough) = (0, Some(MOST_NODES).filter(|most| is_enough(*most))?);
    while enough - too_few > 1 {
        let middle = too_few.midpoint(enough);
        if is_enough(middle) { enough = middle } else { too_few = middle }
    }
    Some(enough)
}
