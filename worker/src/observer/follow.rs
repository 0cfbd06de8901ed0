//! Follows a cluster's watches, and writes what they show to the database.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use chrono::Utc;
use cluster::{Collection, Seen};
use domain::{ClusterName, Kind, Metadata, Observation, Timestamp};
use store::tasks::Lease;
use store::{WatchPosition, in_time};
use tokio::sync::mpsc;
use tokio::task::JoinSet;
use tokio::time::{Instant, timeout_at};

use super::nodes::Machines;
use super::objects::Pending;
use super::strays::Strays;
use crate::runtime::{HeldLease, TaskResult};
use crate::worker::Worker;

/// Changes are gathered for this long, so that a burst makes few transactions.
const GATHER: Duration = Duration::from_millis(50);
/// How often the observation is written when nothing happens.
const HEARTBEAT: Duration = Duration::from_millis(1500);
/// How long the pools' totals wait for a first look at an autoscaler.
const FIRST_LIST: Duration = Duration::from_secs(5);

pub async fn observe(worker: &Arc<Worker>, lease: &HeldLease, name: &ClusterName) -> TaskResult {
    if !worker.clusters.contains_key(name) {
        // A worker that has the cluster makes the task again.
        return Ok(None);
    }
    tracing::info!(cluster = %name, "observing");
    in_time(Observer::new(worker, name, lease)).await?.follow().await
}

/// How far one watch has come.
#[derive(Default)]
struct Watch {
    /// When the list that is being read, or was read last, began.
    listing: Option<Timestamp>,
    /// Its last sign of life, and its resource version then.
    alive: Option<(Timestamp, String)>,
}

struct Observer<'a> {
    worker: &'a Arc<Worker>,
    name: &'a ClusterName,
    lease: &'a Lease,
    server: Option<String>,
    started: Instant,
    watches: BTreeMap<Collection, Watch>,
    machines: Machines<'a>,
    pending: Pending<'a>,
    strays: Strays,
    progress: BTreeMap<Kind, WatchPosition>,
}

impl<'a> Observer<'a> {
    async fn new(worker: &'a Arc<Worker>, name: &'a ClusterName, lease: &'a Lease) -> Result<Self, store::Error> {
        let collections = Kind::ALL
            .map(Collection::Of)
            .into_iter()
            .chain([Collection::Nodes, Collection::Pods, Collection::Policies, Collection::PolicyBindings])
            .chain(Collection::autoscalers(&worker.app.config.clusters[name]));
        Ok(Self {
            worker,
            name,
            lease,
            server: None,
            started: Instant::now(),
            watches: collections.map(|collection| (collection, Watch::default())).collect(),
            machines: Machines::new(name, &worker.app.config.clusters[name], &worker.store).await?,
            pending: Pending::new(name),
            strays: Strays::default(),
            progress: BTreeMap::new(),
        })
    }

    /// Goes on until the database fails, the lease is lost, or a watch dies.
    async fn follow(mut self) -> TaskResult {
        let worker = self.worker;
        let link = &worker.clusters[self.name];
        let lifetime = (self.worker.app.config.capacity.max_age.0 / 4).min(Duration::from_mins(1));
        self.server = self.worker.app.config.clusters[self.name].kubeconfig.as_ref().map(|_| link.cluster.server());
        let (sender, mut reports) = mpsc::channel(1000);
        let mut watchers = JoinSet::new();
        for collection in self.watches.keys() {
            let cluster = if matches!(collection, Collection::MachineDeployments { .. }) {
                &link.management
            } else {
                &link.cluster
            };
            let (worker, name, watched) = (worker.clone(), self.name.clone(), collection.clone());
            let to_cache = move |seen: &Seen| {
                if let Collection::Of(kind) = watched {
                    worker.watch_cache.record(&name, kind, seen);
                }
            };
            watchers.spawn(cluster.clone().follow(collection.clone(), lifetime, to_cache, sender.clone()));
        }
        while watchers.try_join_next().is_none() {
            let mut deadline = Instant::now() + HEARTBEAT;
            while let Ok(Some((collection, seen))) = timeout_at(deadline, reports.recv()).await {
                if let Collection::Of(kind) = collection
                    && self.pending.begins_list(kind, &seen)
                {
                    in_time(self.flush()).await?;
                    in_time(self.pending.begin_list(&self.worker.store, kind)).await?;
                }
                self.take(collection, seen);
                deadline = deadline.min(Instant::now() + GATHER);
                if Instant::now() >= deadline || self.pending.is_full() {
                    break;
                }
            }
            in_time(self.flush()).await?;
        }
        telemetry::report_death("watch");
        Err("a watch has ended".into())
    }

    fn take(&mut self, collection: Collection, seen: Seen) {
        let (watch, now) = (self.watches.entry(collection.clone()).or_default(), Utc::now());
        match &seen {
            Seen::Listing => watch.listing = Some(now),
            Seen::Item(_) => {}
            Seen::Listed { version } => watch.alive = watch.listing.map(|began| (began, version.clone())),
            Seen::Alive { version } => watch.alive = Some((now, version.clone())),
            Seen::Changed(object) | Seen::Deleted(object) => {
                watch.alive = object.version().map(|version| (now, version.into()))
            }
        }
        let Collection::Of(kind) = collection else { return self.machines.take(collection, seen) };
        if let (Some((_, version)), Some(listed_at), false) =
            (&watch.alive, watch.listing, matches!(seen, Seen::Listing | Seen::Item(_)))
        {
            self.progress.insert(kind, WatchPosition { kind, version: version.clone(), listed_at });
        }
        self.pending.take(kind, seen);
    }

    /// An autoscaler that can't be seen costs only its own pools their growth: they count the nodes that they have.
    fn silent_autoscalers(&self) -> BTreeSet<Collection> {
        let config = &self.worker.app.config;
        let is_silent = |collection: &Collection| match &self.watches[collection].alive {
            Some((time, _)) => *time + config.capacity.max_age.0 * 3 / 4 < Utc::now(),
            None => self.started.elapsed() > FIRST_LIST,
        };
        Collection::autoscalers(&config.clusters[self.name]).filter(is_silent).collect()
    }

    /// Writes all that was gathered in one transaction, so that `observedAt` never runs ahead of the pools' totals.
    async fn flush(&mut self) -> Result<(), store::Error> {
        let blind = self.silent_autoscalers();
        let heeded = self.watches.iter().filter(|(collection, _)| !blind.contains(collection));
        let oldest = heeded.map(|(_, watch)| watch.alive.as_ref().map(|(time, _)| *time)).min().flatten();
        self.machines.disregard(blind);
        let mut tx = self.worker.store.begin().await?;
        let observation = oldest.map(|time| Observation {
            time,
            server: self.server.clone(),
            missing_policies: self.machines.missing_policies(&self.worker.app.config),
        });
        tx.observe(self.lease, self.name, observation.as_ref()).await?;
        let changed = self.pending.write(&mut tx).await?;
        if !self.progress.is_empty() {
            tx.advance(self.name, &std::mem::take(&mut self.progress).into_values().collect::<Vec<_>>()).await?;
        }

        let news = self.machines.news(&mut tx).await?;
        let quotas: Vec<_> = changed
            .iter()
            .filter(|key| key.kind == Kind::ResourceQuota)
            .filter_map(|key| key.namespace.as_ref())
            .collect();
        let mut charges = if quotas.is_empty() { Vec::new() } else { tx.charges_in(self.name, &quotas).await? };
        self.strays.note(&changed);
        let strays = match oldest {
            Some(_) => self.strays.news(&mut tx, self.worker.store.installation(), self.name).await?,
            None => Vec::new(),
        };
        charges.extend(news.usage.keys().chain(strays.iter().map(|(key, _)| key)).cloned());
        if !charges.is_empty() || !news.supplies.is_empty() {
            let mut locked =
                tx.lock_ledger(news.supplies.keys().cloned().collect(), &charges.into_iter().collect(), None).await?;
            for (pool, supply) in news.supplies {
                locked.ledger.balances.entry(pool).or_default().supply = supply;
            }
            for (key, usage) in news.usage {
                locked.ledger.change(&key, |charge| charge.usage = usage);
            }
            for (key, is_stray) in strays {
                locked.ledger.change(&key, |charge| charge.stray = is_stray);
            }
            tx.save_ledger(&locked).await?;
        }
        if !changed.is_empty() || !news.busy.is_empty() {
            let roots = changed.into_iter().map(|key| key.place().map_or(key, |place| place.key())).collect();
            tx.schedule_drift_checks(&roots, &news.busy).await?;
        }
        tx.commit().await
    }
}
