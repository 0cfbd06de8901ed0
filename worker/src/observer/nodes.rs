//! Nodes and pods, held in memory. Only their totals reach the database, and only when they change.

use std::collections::{BTreeMap, BTreeSet};

use cluster::{Collection, Seen};
use domain::*;
use planner::supply::{self, Node, Pod};
use serde_json::Value;
use store::{Store, Tx};

type Pods = BTreeMap<NamespaceName, BTreeMap<String, Pod>>;

/// A collection, and the list that will replace it while one is being read.
#[derive(Default)]
struct Known<T> {
    current: Option<T>,
    listing: T,
}

pub struct Machines<'a> {
    cluster: &'a ClusterName,
    settings: &'a config::Cluster,
    nodes: Known<BTreeMap<String, Node>>,
    pods: Known<Pods>,
    /// What has to be added up again.
    all_stale: bool,
    stale: BTreeSet<NamespaceName>,
    /// What the database has.
    supplies: BTreeMap<PoolName, Supply>,
    usage: BTreeMap<NamespaceName, BTreeMap<PoolName, Usage>>,
}

#[derive(Default)]
pub struct News {
    pub supplies: BTreeMap<PoolKey, Supply>,
    pub usage: BTreeMap<ChargeKey, Usage>,
    /// The namespaces whose pods changed.
    pub busy: BTreeSet<ObjectKey>,
}

impl<'a> Machines<'a> {
    pub async fn new(
        cluster: &'a ClusterName,
        settings: &'a config::Cluster,
        store: &Store,
    ) -> Result<Self, store::Error> {
        let pools = store.pools().await?.into_iter().filter(|(key, _)| key.cluster == *cluster);
        let supplies = pools.map(|(key, balance)| (key.pool, balance.supply)).collect();
        let mut usage = BTreeMap::<_, BTreeMap<_, _>>::new();
        for (key, used) in store.usage(cluster).await? {
            usage.entry(key.namespace).or_default().insert(key.pool.pool, used);
        }
        Ok(Self {
            cluster,
            settings,
            nodes: Known::default(),
            pods: Known::default(),
            all_stale: false,
            stale: BTreeSet::new(),
            supplies,
            usage,
        })
    }

    pub fn take(&mut self, collection: Collection, seen: Seen) {
        if collection == Collection::Nodes { self.take_node(seen) } else { self.take_pod(seen) }
    }

    fn take_node(&mut self, seen: Seen) {
        let read = |node: &Value| (node.name().to_owned(), Node::read(node, &self.settings.pool_label));
        match (seen, &mut self.nodes.current) {
            (Seen::Listing, _) => self.nodes.listing.clear(),
            (Seen::Item(node), _) => self.nodes.listing.extend([read(&node)]),
            (Seen::Listed { .. }, current) => {
                (*current, self.all_stale) = (Some(std::mem::take(&mut self.nodes.listing)), true)
            }
            (Seen::Changed(node), Some(nodes)) => {
                let (name, node) = read(&node);
                self.all_stale |= nodes.get(&name) != Some(&node);
                nodes.insert(name, node);
            }
            (Seen::Deleted(node), Some(nodes)) => self.all_stale |= nodes.remove(node.name()).is_some(),
            _ => {}
        }
    }

    fn take_pod(&mut self, seen: Seen) {
        let (object, pods, exists) = match (seen, &mut self.pods.current) {
            (Seen::Listing, _) => return self.pods.listing.clear(),
            (Seen::Listed { .. }, current) => {
                return (*current, self.all_stale) = (Some(std::mem::take(&mut self.pods.listing)), true);
            }
            (Seen::Item(pod), _) => (pod, &mut self.pods.listing, true),
            (Seen::Changed(pod), Some(pods)) => (pod, pods, true),
            (Seen::Deleted(pod), Some(pods)) => (pod, pods, false),
            _ => return,
        };
        let Some(namespace) =
            object["metadata"]["namespace"].as_str().and_then(|name| name.parse::<NamespaceName>().ok())
        else {
            return;
        };
        let pod = exists.then(|| Pod::read(&object, &self.settings.pool_label));
        let inside = pods.entry(namespace.clone()).or_default();
        if inside.get(object.name()) != pod.as_ref() {
            self.stale.insert(namespace.clone());
        }
        inside.remove(object.name());
        inside.extend(pod.map(|pod| (object.name().into(), pod)));
        if inside.is_empty() {
            pods.remove(&namespace);
        }
    }

    /// Stores the pods' names, and answers with the totals that differ from the database's. It takes them as written.
    pub async fn news(&mut self, tx: &mut Tx) -> Result<News, store::Error> {
        let mut news = News::default();
        let (Some(nodes), Some(pods)) = (&self.nodes.current, &self.pods.current) else { return Ok(news) };
        let (all, mut stale) = (std::mem::take(&mut self.all_stale), std::mem::take(&mut self.stale));
        let pool_key = |pool: PoolName| PoolKey { cluster: self.cluster.clone(), pool };
        if all {
            let mut supplies = supply::supplies(nodes.values());
            supplies.iter_mut().for_each(|(pool, supply)| supply.headroom = self.settings.headroom(pool));
            news.supplies = differences(&self.supplies, &supplies)
                .into_iter()
                .map(|(pool, supply)| (pool_key(pool), supply))
                .collect();
            self.supplies = supplies;
            stale.extend(pods.keys().chain(self.usage.keys()).cloned());
        }
        let inside = |namespace: &NamespaceName| pods.get(namespace).into_iter().flatten();
        for namespace in &stale {
            let now = supply::usage(inside(namespace).map(|(_, pod)| pod), nodes, &self.supplies);
            for (pool, usage) in differences(&self.usage.remove(namespace).unwrap_or_default(), &now) {
                let key = ChargeKey { pool: pool_key(pool), namespace: namespace.clone() };
                news.busy.insert(key.place().key());
                news.usage.insert(key, usage);
            }
            self.usage.extend((!now.is_empty()).then(|| (namespace.clone(), now)));
        }
        if all || !stale.is_empty() {
            let names = stale.iter().map(|namespace| {
                (namespace, inside(namespace).map(|(name, _)| name).take(Change::MOST_PODS).collect())
            });
            tx.mirror_pods(self.cluster, &names.collect(), all).await?;
        }
        Ok(news)
    }
}

/// The entries of `now` that differ from `before`, with a default for each that is no longer there.
fn differences<T: Clone + Default + PartialEq>(
    before: &BTreeMap<PoolName, T>,
    now: &BTreeMap<PoolName, T>,
) -> BTreeMap<PoolName, T> {
    let changed = before.keys().chain(now.keys()).filter(|pool| before.get(*pool) != now.get(*pool));
    changed.map(|pool| (pool.clone(), now.get(pool).cloned().unwrap_or_default())).collect()
}
