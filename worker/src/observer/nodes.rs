//! Nodes, pods, autoscalers and policies, held in memory. Only their totals reach the database, and only when they change.

use std::collections::{BTreeMap, BTreeSet};

use cluster::{Collection, Seen};
use domain::{
    Change, ChargeKey, ClusterName, Metadata, NamespaceName, ObjectKey, PoolKey, PoolName, Supply, Usage, config,
};
use planner::capacity::autoscalers::Autoscalers;
use planner::capacity::supply::{self, Node, Pod};
use serde_json::{Value, json};
use store::{Store, Tx};

type Pods = BTreeMap<NamespaceName, BTreeMap<String, Pod>>;

/// A collection, and the list that will replace it while one is being read.
#[derive(Default)]
struct Known<T> {
    current: Option<T>,
    listing: T,
}

impl<T: PartialEq> Known<BTreeMap<String, T>> {
    /// Returns whether anything changed.
    fn take(&mut self, seen: Seen, read: impl Fn(&Value) -> T) -> bool {
        match (seen, &mut self.current) {
            (Seen::Listing, _) => self.listing.clear(),
            (Seen::Item(object), _) => drop(self.listing.insert(object.name().into(), read(&object))),
            (Seen::Listed { .. }, current) => {
                *current = Some(std::mem::take(&mut self.listing));
                return true;
            }
            (Seen::Changed(object), Some(all)) => {
                return all.insert(object.name().into(), read(&object)).as_ref() != all.get(object.name());
            }
            (Seen::Deleted(object), Some(all)) => return all.remove(object.name()).is_some(),
            _ => {}
        }
        false
    }
}

pub struct Machines<'a> {
    cluster: &'a ClusterName,
    settings: &'a config::Cluster,
    nodes: Known<BTreeMap<String, Node>>,
    pods: Known<Pods>,
    /// The small collections, whole.
    others: BTreeMap<Collection, Known<BTreeMap<String, Value>>>,
    disregarded: BTreeSet<Collection>,
    /// What has to be added up again.
    all_stale: bool,
    pods_listed: bool,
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
        let pools = store.overview().await?.pools.into_iter().filter(|(key, _)| key.cluster == *cluster);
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
            others: BTreeMap::new(),
            disregarded: BTreeSet::new(),
            all_stale: false,
            pods_listed: false,
            stale: BTreeSet::new(),
            supplies,
            usage,
        })
    }

    pub fn take(&mut self, collection: Collection, seen: Seen) {
        match collection {
            Collection::Pods => self.take_pod(seen),
            Collection::Nodes => {
                self.all_stale |= self.nodes.take(seen, |node| Node::read(node, self.settings.pool_label()))
            }
            other => {
                let essence = |object: &Value| {
                    let metadata = json!({"name": object.name(), "annotations": object["metadata"]["annotations"]});
                    json!({"metadata": metadata, "spec": object["spec"], "data": object["data"]})
                };
                self.all_stale |= self.others.entry(other).or_default().take(seen, essence);
            }
        }
    }

    fn other(&self, which: impl Fn(&Collection) -> bool) -> &BTreeMap<String, Value> {
        static NONE: BTreeMap<String, Value> = BTreeMap::new();
        self.others
            .iter()
            .find(|(collection, _)| which(collection) && !self.disregarded.contains(collection))
            .and_then(|(_, known)| known.current.as_ref())
            .unwrap_or(&NONE)
    }

    pub fn disregard(&mut self, collections: BTreeSet<Collection>) {
        self.all_stale |= self.disregarded != collections;
        self.disregarded = collections;
    }

    pub fn missing_policies(&self, config: &config::Config) -> Vec<String> {
        let has = |name: &str| {
            [Collection::Policies, Collection::PolicyBindings]
                .iter()
                .all(|kind| self.other(|it| it == kind).contains_key(name))
        };
        cluster::manifests::policies(config).filter(|name| !has(name)).map(Into::into).collect()
    }

    fn take_pod(&mut self, seen: Seen) {
        let (object, pods, exists) = match (seen, &mut self.pods.current) {
            (Seen::Listing, _) => return self.pods.listing.clear(),
            (Seen::Listed { .. }, current) => {
                (self.all_stale, self.pods_listed) = (true, true);
                return *current = Some(std::mem::take(&mut self.pods.listing));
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
        let pod = exists.then(|| Pod::read(&object, self.settings.pool_label()));
        let inside = pods.entry(namespace.clone()).or_default();
        if inside.get(object.name()) != pod.as_ref() {
            self.stale.insert(namespace.clone());
            self.all_stale |= pod.iter().chain(inside.get(object.name())).any(|pod| pod.is_daemon);
        }
        inside.remove(object.name());
        inside.extend(pod.map(|pod| (object.name().into(), pod)));
        if inside.is_empty() {
            pods.remove(&namespace);
        }
    }

    /// Stores the pods' names, and returns the totals that differ from the database's. It takes them as written.
    pub async fn news(&mut self, tx: &mut Tx) -> Result<News, store::Error> {
        let mut news = News::default();
        let is_listed = |collection| {
            self.disregarded.contains(&collection)
                || self.others.get(&collection).is_some_and(|known| known.current.is_some())
        };
        let (Some(nodes), Some(pods), true) =
            (&self.nodes.current, &self.pods.current, Collection::autoscalers(self.settings).all(is_listed))
        else {
            return Ok(news);
        };
        let (all, mut stale) = (std::mem::take(&mut self.all_stale), std::mem::take(&mut self.stale));
        let inside = |namespace: &NamespaceName| pods.get(namespace).into_iter().flatten();
        let listed = std::mem::take(&mut self.pods_listed);
        if listed || !stale.is_empty() {
            let changed = stale.iter().chain(pods.keys().filter(|_| listed));
            let names = |namespace| inside(namespace).map(|(name, _)| name).take(Change::MOST_PODS).collect();
            tx.mirror_pods(self.cluster, &changed.map(|it| (it, names(it))).collect(), listed).await?;
        }
        let pool_key = |pool: PoolName| PoolKey { cluster: self.cluster.clone(), pool };
        if all {
            let autoscalers = Autoscalers {
                node_pools: self.other(|it| *it == Collection::NodePools),
                machine_deployments: self.other(|it| matches!(it, Collection::MachineDeployments { .. })),
                status: self.other(|it| *it == Collection::AutoscalerStatus).values().next(),
            };
            let supplies =
                supply::supplies(nodes, pods.values().flat_map(BTreeMap::values), &autoscalers, self.settings);
            news.supplies = differences(&self.supplies, &supplies)
                .into_iter()
                .map(|(pool, supply)| (pool_key(pool), supply))
                .collect();
            self.supplies = supplies;
            stale.extend(pods.keys().chain(self.usage.keys()).cloned());
        }
        for namespace in &stale {
            let now = supply::usage(inside(namespace).map(|(_, pod)| pod), nodes, &self.supplies);
            for (pool, usage) in differences(&self.usage.remove(namespace).unwrap_or_default(), &now) {
                let key = ChargeKey { pool: pool_key(pool), namespace: namespace.clone() };
                news.busy.insert(key.place().key());
                news.usage.insert(key, usage);
            }
            self.usage.extend((!now.is_empty()).then(|| (namespace.clone(), now)));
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
