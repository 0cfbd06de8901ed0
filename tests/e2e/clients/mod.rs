//! The programs that other people write, made with their real tools. `.ci/clients` installs those.

mod documents;
mod generated;
mod portal;

use std::path::{Path, PathBuf};
use std::process::Stdio;

use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::{Child, Command};
use tokio::sync::OnceCell;

use crate::support::*;

/// The tools, and a folder to run them in.
#[derive(Clone)]
struct Workshop {
    tools: PathBuf,
    dir: PathBuf,
}

impl Workshop {
    fn at(dir: &Path) -> Option<Self> {
        let tools = Path::new(ROOT).join("target/tools/clients");
        let tools = outside("what .ci/clients installs", tools.join("node_modules").exists().then_some(tools))?;
        Some(Self { tools, dir: dir.into() })
    }

    /// With the client for a language, generated from a document that the app serves, and the programs that use it.
    async fn with_client(app: &App, language: &str, document: &str) -> Option<Self> {
        let (outer, dir) = (Self::at(&app.dir)?, app.dir.join(language));
        let document = download(app, document).await;
        run(outer.command(&format!("{ROOT}/tests/clients/build")).arg(language).arg(document).arg(&dir)).await;
        Some(Self { dir, ..outer })
    }

    /// Several tests share this one.
    async fn typescript(app: &App) -> Option<Self> {
        static BUILT: OnceCell<Option<Workshop>> = OnceCell::const_new();
        BUILT.get_or_init(|| Self::with_client(app, "typescript", "openapi.json")).await.clone()
    }

    fn command(&self, program: &str) -> Command {
        let own = ["bin", "node_modules/.bin", "../node/bin", "../java/bin"].map(|folder| self.tools.join(folder));
        let inherited = std::env::var_os("PATH").unwrap();
        let path = own.into_iter().chain(std::env::split_paths(&inherited));
        let mut command = Command::new(program);
        command.current_dir(&self.dir).kill_on_drop(true).env("PATH", std::env::join_paths(path).unwrap());
        command.envs([("REDOCLY_TELEMETRY", "off"), ("REDOCLY_SUPPRESS_UPDATE_NOTICE", "true"), ("NO_PROXY", "*")]);
        command
    }

    /// In a single process, so that killing it leaves nothing behind.
    fn node(&self, script: &str) -> Command {
        let mut command = self.command("node");
        command.args(["--import", "tsx", script]);
        command
    }
}

async fn download(app: &App, name: &str) -> PathBuf {
    let file = app.dir.join(name);
    std::fs::write(&file, app.bearer("").read(&format!("/{name}")).await.to_string()).unwrap();
    file
}

async fn run(command: &mut Command) -> String {
    let output = command.output().await.unwrap();
    let said = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert!(output.status.success(), "{said}");
    said
}

/// Starts a server that prints `… is ready at <url>`.
async fn serve(command: &mut Command) -> (Child, String) {
    let mut child = command.stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(child.stdout.as_mut().unwrap()).lines();
    loop {
        if let Some((_, url)) = lines.next_line().await.unwrap().unwrap().split_once(" is ready at ") {
            let url = url.to_owned();
            return (child, url);
        }
    }
}
