//! The PostgreSQL server.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use rand::distr::{Alphanumeric, SampleString};
use rustix::process::Signal;
use sqlx::{AssertSqlSafe, Connection, Executor, PgConnection};
use tokio::sync::Mutex;

use crate::files::{create_private_dir, read, remove_dir_if_present, write_private};
use crate::folder::{Folder, isolated};
use crate::ports::Port;
use crate::process::{Process, Signals};
use crate::programs::PostgresPrograms;
use crate::unprivileged;

const SUPERUSER: &str = "postgres";
/// Fast and immediate shutdown. Both free the shared memory, which SIGKILL would leave behind.
const SIGNALS: Signals = Signals { on_stop: Signal::INT, on_orphaned: "QUIT" };
const DUPLICATE_DATABASE: &str = "42P04";

pub struct Postgres {
    pub process: Process,
    /// The folder of the server's programs.
    pub bin: PathBuf,
    command: Mutex<Command>,
    port: Port,
    password: String,
}

impl Postgres {
    pub async fn start(folder: &Folder, programs: &PostgresPrograms) -> Result<Postgres> {
        let home = folder.private("postgres")?;
        let (data, password_file) = (home.join("data"), home.join("password"));
        if !data.exists() {
            write_private(&password_file, &Alphanumeric.sample_string(&mut rand::rng(), 32))?;
            initialize(folder, &programs.initdb, &data, &password_file).await?;
        }
        let password = read(&password_file)?;
        // The claim on the folder proves that no server runs on it, even if another process has the old one's id.
        let _ = fs::remove_file(data.join("postmaster.pid"));

        let port = Port::reserve(folder, "postgres")?;
        let mut command = isolated(&programs.postgres);
        command.arg("-D").arg(&data).arg(format!("--port={}", port.number));
        command.args(["--listen_addresses=127.0.0.1", "--unix_socket_directories=", "--max_connections=400"]);
        let process = unprivileged::spawn(&mut command, |command| folder.spawn("postgres", command, SIGNALS))?;

        let bin = programs.postgres.with_file_name("");
        let postgres = Postgres { process, bin, command: command.into(), port, password };
        postgres.process.ready(|| postgres.connect()).await?.close().await?;
        Ok(postgres)
    }

    pub async fn crash(&self) -> Result<()> {
        unprivileged::spawn(&mut *self.command.lock().await, |command| self.process.restart(Signal::QUIT, command))?;
        Ok(self.process.ready(|| self.connect()).await?.close().await?)
    }

    pub async fn database(&self, name: &str) -> Result<String> {
        ensure!(
            (1..=63).contains(&name.len()) && name.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c)),
            "{name:?} can't name a database: use 1 to 63 letters, digits, '_' and '-'"
        );
        let mut connection = self.connect().await?;
        if let Err(error) = connection.execute(AssertSqlSafe(format!(r#"CREATE DATABASE "{name}""#))).await
            && !already_exists(&error)
        {
            return Err(error).with_context(|| format!("can't create the database {name}"));
        }
        connection.close().await?;
        Ok(self.url(name))
    }

    async fn connect(&self) -> Result<PgConnection> {
        PgConnection::connect(&self.url("postgres")).await.context("can't connect to the sandbox's PostgreSQL")
    }

    fn url(&self, database: &str) -> String {
        format!("postgres://{SUPERUSER}:{}@127.0.0.1:{}/{database}?sslmode=disable", self.password, self.port.number)
    }
}

/// `data` appears only when it is complete, so an interrupted start leaves nothing in the next one's way.
async fn initialize(folder: &Folder, initdb: &Path, data: &Path, password_file: &Path) -> Result<()> {
    let draft = data.with_extension("new");
    remove_dir_if_present(&draft)?;
    create_private_dir(&draft)?;
    unprivileged::hand_over(&draft)?;

    let mut command = isolated(initdb);
    command.arg("--pgdata").arg(&draft).arg("--pwfile").arg(password_file);
    command.args(["--username", SUPERUSER, "--auth=scram-sha-256", "--encoding=UTF8", "--locale=C"]);
    command.env("TZ", "UTC");
    unprivileged::spawn(&mut command, |command| folder.spawn("initdb", command, SIGNALS))?.finish().await?;
    fs::rename(&draft, data).with_context(|| format!("can't create {}", data.display()))
}

/// The loser of two simultaneous attempts gets a unique violation in place of the usual error.
fn already_exists(error: &sqlx::Error) -> bool {
    error
        .as_database_error()
        .is_some_and(|error| error.is_unique_violation() || error.code().as_deref() == Some(DUPLICATE_DATABASE))
}
