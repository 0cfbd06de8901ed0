//! Programs that a test starts by itself, beside those of its [`App`].

use std::path::PathBuf;

use serde_json::Value;
use tokio::net::TcpSocket;
use tokio::process::{Child, Command};

use crate::support::*;

pub struct Process {
    pub child: Child,
    log: PathBuf,
}

impl Process {
    pub fn start(app: &App, command: &mut Command) -> Self {
        let log = app.dir.join(format!("{}.log", uuid::Uuid::new_v4()));
        let file = std::fs::File::create(&log).unwrap();
        command.current_dir(&app.dir).stdout(file.try_clone().unwrap()).stderr(file);
        Self { child: command.spawn().unwrap(), log }
    }

    pub fn text(&self) -> String {
        std::fs::read_to_string(&self.log).unwrap()
    }

    /// The first value of a field in its JSON log, once there is one.
    pub async fn logged(&self, field: &str) -> String {
        let find = || {
            let text = self.text();
            let mut lines = text.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok());
            lines.find_map(|line| line["fields"][field].as_str().map(String::from)).ok_or(text)
        };
        eventually(None, async || find().err()).await;
        find().unwrap()
    }
}

impl Drop for Process {
    /// Not SIGKILL, which buildah couldn't pass on to its container.
    fn drop(&mut self) {
        if self.child.id().is_some() {
            signal(&self.child, rustix::process::Signal::TERM);
        }
    }
}

/// One of Tenantry's commands, under the app's configuration and on ports of its own.
pub fn tenantry(app: &App, line: &str) -> Command {
    let mut command = Command::new(BINARY);
    command.args(line.split(' ')).env_clear().current_dir(&app.dir).env("TENANTRY_CONFIG", "tenantry.yaml");
    command.env("TENANTRY_LISTEN", "127.0.0.1:0");
    command
}

pub async fn run(command: &mut Command) -> Output {
    let output = command.output().await.unwrap();
    let [out, errors] = [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    Output { code: output.status.code().unwrap(), all: format!("{out}{errors}"), out }
}

/// For programs that can't be told to pick a port by themselves.
pub fn free_port() -> u16 {
    std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port()
}

/// A URL that refuses every call for as long as the socket is kept, since that is bound but doesn't listen.
pub fn refusing() -> (TcpSocket, String) {
    let socket = TcpSocket::new_v4().unwrap();
    socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let url = format!("http://{}", socket.local_addr().unwrap());
    (socket, url)
}

/// A client that trusts no certificate, and uses no proxy.
pub fn client() -> reqwest::ClientBuilder {
    reqwest::Client::builder().tls_certs_only([]).no_proxy()
}

/// The body at a URL, or why there is none.
pub async fn fetch(url: &str) -> String {
    let asked = async { client().build()?.get(url).send().await?.text().await };
    asked.await.unwrap_or_else(|error| error.to_string())
}
