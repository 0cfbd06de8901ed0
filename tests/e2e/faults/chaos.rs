//! The processes, and what is done to them.

use std::collections::BTreeMap;
use std::time::Duration;

use rand::rngs::StdRng;
use rand::seq::SliceRandom;
use rand::{Rng, SeedableRng};
use rustix::process::Signal;
use tokio::net::TcpSocket;
use tokio::process::Child;
use tokio::sync::Semaphore;
use tokio::time::sleep;

use super::team::Team;
use super::{ROUND, until};
use crate::support::*;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fault {
    KillApi,
    PauseApi,
    KillWorker,
    PauseWorker,
    CrashPostgres,
    CrashApiServer,
}
use Fault::*;

pub const FAULTS: [Fault; 6] = [KillApi, PauseApi, KillWorker, PauseWorker, CrashPostgres, CrashApiServer];

pub struct Chaos<'a> {
    app: &'a App,
    proxy: &'a Proxy,
    random: StdRng,
    apis: [(TcpSocket, Child); 2],
    workers: Vec<Child>,
}

fn api(app: &App, port: &TcpSocket) -> Child {
    app.command("api").env("TENANTRY_LISTEN", port.local_addr().unwrap().to_string()).spawn().unwrap()
}

fn worker(app: &App) -> Child {
    app.command("worker").spawn().unwrap()
}

impl<'a> Chaos<'a> {
    /// With one worker so far.
    pub fn start(app: &'a App, proxy: &'a Proxy, random: StdRng) -> Self {
        let apis = [held_port(), held_port()].map(|port| (api(app, &port), port)).map(|(api, port)| (port, api));
        Self { app, proxy, random, apis, workers: vec![worker(app)] }
    }

    pub fn urls(&self) -> [String; 2] {
        self.apis.each_ref().map(|(port, _)| format!("http://{}", port.local_addr().unwrap()))
    }

    /// Kills the only worker in the middle of a call, starts three, and measures how soon one of them goes on.
    pub async fn kill_at_work(&mut self, team: &mut Team<'_>) -> Duration {
        self.proxy.decide(|call| if call.is_write() { Fate::LandAndHang } else { Fate::Pass });
        team.step().await;
        until("a write", async || self.proxy.calls().into_iter().find(Call::is_write)).await;
        self.workers[0].kill().await.unwrap();
        let mut database = self.app.database().await;
        let left = "SELECT now(), attempts, extract(epoch FROM lease_until - now())::float8
            FROM operations JOIN tasks ON (tasks.kind, key) = ('operations', tenant)";
        let (killed, attempts, left): (domain::Timestamp, i32, f64) =
            sqlx::query_as(left).fetch_one(&mut database).await.unwrap();
        // The rest of the 15 seconds is for the sweep and the queue, which a loaded machine can stretch.
        assert!(left <= 13.0, "its lease runs for another {left} seconds");
        self.proxy.heal();
        self.workers = (0..3).map(|_| worker(self.app)).collect();
        let resumed = until("the job", async || {
            let now = sqlx::query_scalar("SELECT now() FROM operations WHERE attempts > $1").bind(attempts);
            now.fetch_optional(&mut database).await.unwrap()
        });
        let resumed: domain::Timestamp = resumed.await;
        (resumed - killed).to_std().unwrap()
    }

    /// Lets the teams go on by one round for each fault, and strikes while they do. Answers with the faults' counts.
    pub async fn rage(&mut self, rounds: usize, turns: &Semaphore) -> BTreeMap<Fault, usize> {
        let mut dice = StdRng::from_rng(&mut self.random);
        self.proxy.decide(move |call| match (dice.random_range(0..200), call.is_watch()) {
            (0, _) => Fate::LandAndCut,
            (1, _) => Fate::Status(500),
            (2, true) => Fate::FallSilent,
            (2, false) => Fate::LandAndFail,
            (3..=6, _) => Fate::Status(429),
            _ => Fate::Pass,
        });
        let (mut faults, mut counts) = (FAULTS, BTreeMap::new());
        for round in 0..rounds {
            if round % faults.len() == 0 {
                faults.shuffle(&mut self.random);
            }
            turns.add_permits(ROUND);
            until("a turn", async || (turns.available_permits() < ROUND).then_some(())).await;
            sleep(Duration::from_millis(self.random.random_range(0..200))).await;
            let fault = faults[round % faults.len()];
            self.strike(fault).await;
            *counts.entry(fault).or_default() += 1;
            until("a round", async || (turns.available_permits() == 0).then_some(())).await;
            self.proxy.calls();
        }
        turns.close();
        counts
    }

    async fn strike(&mut self, fault: Fault) {
        let (port, an_api) = &mut self.apis[self.random.random_range(0..2)];
        let a_worker = &mut self.workers[self.random.random_range(0..3)];
        // The longer one outlasts a lease, and the time that a transaction may stand idle.
        let pause = Duration::from_secs(if self.random.random() { 2 } else { 14 });
        let freeze = async |child: &Child| {
            signal(child, Signal::STOP);
            sleep(pause).await;
            signal(child, Signal::CONT);
        };
        match fault {
            KillApi => {
                an_api.kill().await.unwrap();
                *an_api = api(self.app, port);
                let address = port.local_addr().unwrap();
                until("the API", async || tokio::net::TcpStream::connect(address).await.ok()).await;
            }
            KillWorker => {
                a_worker.kill().await.unwrap();
                *a_worker = worker(self.app);
                // A process that finds no database as it starts gives up, so it gets a moment.
                sleep(Duration::from_secs(2)).await;
            }
            PauseApi => freeze(an_api).await,
            PauseWorker => freeze(a_worker).await,
            CrashPostgres => self.app.shared.sandbox.crash_postgres().await.unwrap(),
            CrashApiServer => self.app.shared.sandbox.crash_api_server().await.unwrap(),
        }
    }

    /// No process has given up by itself.
    pub fn calm(&mut self) {
        self.proxy.heal();
        for child in self.apis.iter_mut().map(|(_, api)| api).chain(&mut self.workers) {
            assert_eq!(child.try_wait().unwrap(), None);
        }
    }
}
