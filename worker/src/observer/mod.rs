//! Keeps a cluster's mirror and its pools' books true. One worker at a time does so for each cluster.

mod nodes;
mod objects;
mod strays;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use chrono::Utc;
use cluster::{Collection, Seen};
use domain::*;
use intake::Intake;
use store::{WatchPosition, in_time};
use tokio::sync::mpsc;
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep, timeout_at};
use uuid::Uuid;

use self::nodes::Machines;
use self::objects::Pending;
use self::strays::Strays;
use crate::Worker;

/// Changes are gathered for this long, so that a burst makes few transactions.
const GATHER: Duration = Duration::from_millis(50);
/// How often the lease is renewed when nothing happens.
const HEARTBEAT: Duration = Duration::from_millis(1500);
/// How long the books wait for a first look at an autoscaler.
const FIRST_LIST: Duration = Duration::from_secs(5);

pub async fn observe(worker: Arc<Worker>, name: ClusterName, token: Uuid) {
    let intake = &worker.intake;
    loop {
        let watched = async {
            if in_time(intake.store.become_observer(&name, token)).await? {
                tracing::info!(cluster = %name, "observing");
                in_time(Observer::new(intake, &name, token)).await?.follow(&worker).await?;
            }
            Ok::<_, store::Error>(())
        };
        if let Err(error) = watched.await {
            tracing::warn!(cluster = %name, %error, "observing stopped, and starts anew");
        }
        sleep(Duration::from_secs(1)).await;
    }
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
    intake: &'a Intake,
    name: &'a ClusterName,
    token: Uuid,
    server: Option<String>,
    started: Instant,
    watches: BTreeMap<Collection, Watch>,
    machines: Machines<'a>,
    pending: Pending<'a>,
    strays: Strays,
    progress: BTreeMap<Kind, WatchPosition>,
}

impl<'a> Observer<'a> {
    async fn new(intake: &'a Intake, name: &'a ClusterName, token: Uuid) -> Result<Self, store::Error> {
        let collections = Kind::ALL
            .map(Collection::Of)
            .into_iter()
            .chain([Collection::Nodes, Collection::Pods, Collection::Policies, Collection::PolicyBindings])
            .chain(Collection::autoscalers(&intake.config.clusters[name]));
        Ok(Self {
            intake,
            name,
            token,
            server: None,
            started: Instant::now(),
            watches: collections.map(|collection| (collection, Watch::default())).collect(),
            machines: Machines::new(name, &intake.config.clusters[name], &intake.store).await?,
            pending: Pending::new(name),
            strays: Strays::default(),
            progress: BTreeMap::new(),
        })
    }

    /// Goes on until the database fails or the lease is lost.
    async fn follow(mut self, worker: &Arc<Worker>) -> Result<(), store::Error> {
        let link = &worker.clusters[self.name];
        let lifetime = (self.intake.config.capacity.max_age.0 / 4).min(Duration::from_mins(1));
        self.server = self.intake.config.clusters[self.name].kubeconfig.as_ref().map(|_| link.cluster.server());
        let (sender, mut reports) = mpsc::channel(1000);
        let mut watchers = JoinSet::new();
        for collection in self.watches.keys() {
            let cluster = if matches!(collection, Collection::MachineDeployments { .. }) {
                &link.management
            } else {
                &link.cluster
            };
            let (worker, name, watched) = (worker.clone(), self.name.clone(), collection.clone());
            let glance = move |seen: &Seen| {
                if let Collection::Of(kind) = watched {
                    worker.watch_cache.note(&name, kind, seen);
                }
            };
            watchers.spawn(cluster.clone().follow(collection.clone(), lifetime, glance, sender.clone()));
        }
        loop {
            let mut deadline = Instant::now() + HEARTBEAT;
            while let Ok(Some((collection, seen))) = timeout_at(deadline, reports.recv()).await {
                if let Collection::Of(kind) = collection
                    && self.pending.begins_list(kind, &seen)
                {
                    in_time(self.flush()).await?;
                    in_time(self.pending.begin_list(&self.intake.store, kind)).await?;
                }
                self.take(collection, seen);
                deadline = deadline.min(Instant::now() + GATHER);
                if Instant::now() >= deadline || self.pending.is_full() {
                    break;
                }
            }
            in_time(self.flush()).await?;
        }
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
        let config = &self.intake.config;
        let is_silent = |collection: &Collection| match &self.watches[collection].alive {
            Some((time, _)) => *time + config.capacity.max_age.0 * 3 / 4 < Utc::now(),
            None => self.started.elapsed() > FIRST_LIST,
        };
        Collection::autoscalers(&config.clusters[self.name]).filter(is_silent).collect()
    }

    /// Writes all that was gathered in one transaction, so that `observedAt` never runs ahead of the books.
    async fn flush(&mut self) -> Result<(), store::Error> {
        let blind = self.silent_autoscalers();
        let heeded = self.watches.iter().filter(|(collection, _)| !blind.contains(collection));
        let oldest = heeded.map(|(_, watch)| watch.alive.as_ref().map(|(time, _)| *time)).min().flatten();
        self.machines.disregard(blind);
        let mut tx = self.intake.store.begin().await?;
        let observation = oldest.map(|time| Observation {
            time,
            server: self.server.clone(),
            missing_policies: self.machines.missing_policies(&self.intake.config),
        });
        tx.observe(self.name, self.token, observation).await?;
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
            Some(_) => self.strays.news(&mut tx, self.intake.store.installation(), self.name).await?,
            None => Vec::new(),
        };
        charges.extend(news.usage.keys().chain(strays.iter().map(|(key, _)| key)).cloned());
        if !charges.is_empty() || !news.supplies.is_empty() {
            let mut ledger =
                tx.open_books(news.supplies.keys().cloned().collect(), &charges.into_iter().collect(), None).await?;
            for (pool, supply) in news.supplies {
                ledger.books.balances.entry(pool).or_default().supply = supply;
            }
            for (key, usage) in news.usage {
                ledger.books.change(&key, |charge| charge.usage = usage);
            }
            for (key, is_stray) in strays {
                ledger.books.change(&key, |charge| charge.stray = is_stray);
            }
            tx.close_books(&ledger).await?;
        }
        if !changed.is_empty() || !news.busy.is_empty() {
            let roots = changed.into_iter().map(|key| key.place().map_or(key, |place| place.key())).collect();
            tx.ask_reviews(&roots, &news.busy).await?;
        }
        tx.commit().await
    }
}
