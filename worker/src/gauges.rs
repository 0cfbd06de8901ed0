//! The metrics of the whole installation. They come from the database, so every worker reports the same.

use std::time::Duration;

use chrono::Utc;
use domain::{Pool, State, Timestamp};
use store::Store;
use store::gauges::Mark;
use telemetry::metrics::{Counter, Durations, Gauge, Panel, Readings};

use crate::worker::Worker;

const EVERY: Duration = Duration::from_secs(5);

const DATABASE: Gauge = Gauge("tenantry.database.up", "", "Whether this worker could read these metrics");
const OPEN: Gauge = Gauge("tenantry.operations.open", "", "Operations that haven't ended");
const OLDEST: Gauge = Gauge("tenantry.operations.oldest", "s", "Age of the oldest operation that hasn't ended");
const TENANTS: Gauge = Gauge("tenantry.tenants", "", "Tenants");
const DRIFTED: Gauge = Gauge("tenantry.tenants.drifted", "", "Tenants with drift");
const DELIVERIES: Gauge = Gauge("tenantry.deliveries.pending", "", "Webhook deliveries that haven't arrived");
const LAG: Gauge = Gauge("tenantry.deliveries.lag", "s", "How overdue the next attempt at a delivery is");
const GIVEN_UP: Gauge =
    Gauge("tenantry.deliveries.given_up", "", "Deliveries whose last retry failed in the past hour");
const TICKETS: Gauge = Gauge("tenantry.tickets.pending", "", "Tickets that are to be read or written to");
const OBSERVED: Gauge =
    Gauge("tenantry.cluster.observation_age", "s", "Age of what is known of a cluster and its pools");
const UNFENCED: Gauge = Gauge("tenantry.cluster.missing_policies", "", "Admission policies that a cluster lacks");
const NODES: Gauge = Gauge("tenantry.pool.nodes", "", "Nodes that count in a pool");
const ALLOCATABLE: Gauge = Gauge("tenantry.pool.allocatable", "", "What a pool offers");
const UNMANAGED: Gauge = Gauge("tenantry.pool.unmanaged", "", "What pods outside tenants take from a pool");
const HEADROOM: Gauge = Gauge("tenantry.pool.headroom", "", "What a pool never grants");
const RESERVED: Gauge = Gauge("tenantry.pool.reserved", "", "What tenants take from a pool");
const AVAILABLE: Gauge = Gauge("tenantry.pool.available", "", "What a pool can still grant; negative when it is short");

pub async fn measure(worker: &Worker) {
    let (store, started) = (&worker.store, Utc::now());
    let (mut panel, mut endings) = (Panel::default(), Endings::new());
    loop {
        let mut readings = Readings::default();
        let read = async {
            endings.count(store).await?;
            read_work(store, &mut readings).await?;
            read_outgoing(worker, &mut readings).await?;
            read_clusters(worker, started, &mut readings).await
        };
        let result = tokio::time::timeout(2 * EVERY, read).await;
        match &result {
            Ok(Ok(())) => {}
            Ok(Err(error)) => tracing::warn!(%error, "the metrics can't be read"),
            Err(_) => tracing::warn!("the metrics can't be read in time"),
        }
        readings.add(DATABASE, matches!(result, Ok(Ok(()))).into(), &[]);
        panel.show(readings);
        tokio::time::sleep(EVERY).await;
    }
}

async fn read_work(store: &Store, readings: &mut Readings) -> store::Result<()> {
    for open in store.open_operations().await? {
        readings.add(OPEN, open.count as f64, &[("state", &open.state)]);
        readings.add(OLDEST, open.oldest_seconds, &[("state", &open.state)]);
    }
    let tenants = store.count_tenants().await?;
    readings.add(TENANTS, tenants.all as f64, &[]);
    readings.add(DRIFTED, tenants.drifted as f64, &[]);
    Ok(())
}

async fn read_outgoing(worker: &Worker, readings: &mut Readings) -> store::Result<()> {
    let deliveries = worker.store.count_deliveries().await?;
    readings.add(DELIVERIES, deliveries.new as f64, &[("state", "new")]);
    readings.add(DELIVERIES, deliveries.retrying as f64, &[("state", "retrying")]);
    readings.add(LAG, deliveries.lag_seconds, &[]);
    readings.add(GIVEN_UP, deliveries.given_up as f64, &[]);
    for tickets in worker.store.count_tickets(worker.app.config.integrations.keys()).await? {
        for (state, count) in [("new", tickets.new), ("retrying", tickets.retrying)] {
            readings.add(TICKETS, count as f64, &[("integration", &tickets.integration), ("state", state)]);
        }
    }
    Ok(())
}

/// A cluster that has never been seen is as stale as this worker is old.
async fn read_clusters(worker: &Worker, started: Timestamp, readings: &mut Readings) -> store::Result<()> {
    let store::Overview { pools, observations } = worker.store.overview().await?;
    for cluster in worker.clusters.keys() {
        let (time, missing) =
            observations.get(cluster).map_or((started, 0), |seen| (seen.time, seen.missing_policies.len()));
        readings.add(OBSERVED, (Utc::now() - time).as_seconds_f64().max(0.0), &[("cluster", cluster)]);
        readings.add(UNFENCED, missing as f64, &[("cluster", cluster)]);
    }
    for (key, balance) in pools {
        let pool = Pool::new(key.pool, &balance, None);
        let (cluster, name) = (("cluster", &*key.cluster), ("pool", &*pool.name));
        readings.add(NODES, pool.nodes.into(), &[cluster, name]);
        for (gauge, amounts) in [
            (ALLOCATABLE, &pool.allocatable),
            (UNMANAGED, &pool.unmanaged),
            (HEADROOM, &pool.headroom),
            (RESERVED, &pool.reserved),
            (AVAILABLE, &pool.available),
        ] {
            for (resource, amount) in amounts.iter() {
                readings.add(gauge, amount.millis() as f64 / 1000.0, &[cluster, name, ("resource", resource)]);
            }
        }
    }
    Ok(())
}

/// The operations that have ended since this worker started, whichever process ended them.
struct Endings {
    ended: Counter,
    durations: Durations,
    mark: Option<Mark>,
}

impl Endings {
    fn new() -> Self {
        let ended = Counter::new("tenantry.operations.ended", "Operations that have ended");
        // Prometheus sees no increase in a series that begins at one.
        for state in [State::Succeeded, State::Failed, State::Rejected, State::Cancelled] {
            ended.add(0, &[("state", state.into())]);
        }
        let durations =
            Durations::new("tenantry.operation.duration", "Time from request to success, where no approval was needed");
        Self { ended, durations, mark: None }
    }

    async fn count(&mut self, store: &Store) -> store::Result<()> {
        let (endings, mark) = store.endings(self.mark).await?;
        self.mark = Some(mark);
        for ending in endings {
            self.ended.add(1, &[("state", ending.state.into())]);
            if let Some(seconds) = ending.seconds.filter(|_| ending.state == State::Succeeded) {
                self.durations.record(seconds, &[("kind", &ending.kind)]);
            }
        }
        Ok(())
    }
}
