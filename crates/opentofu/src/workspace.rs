//! A private folder with a root module in it, and the commands that run there.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use serde_json::{Map, Value};
use tempfile::TempDir;
use tokio::process::Command;
use tokio::sync::mpsc::UnboundedSender;
use tokio_util::sync::CancellationToken;
use tracing::Instrument;

use crate::report::{self, Progress, Proposal};
use crate::runner::absolute;
use crate::secrets::Secrets;
use crate::{Error, OpenTofu, Result, Root, process};

/// All that a run gets of the worker's own environment.
const INHERITED: [&str; 11] = [
    "HTTPS_PROXY",
    "HTTP_PROXY",
    "NO_PROXY",
    "PATH",
    "SSL_CERT_DIR",
    "SSL_CERT_FILE",
    "TF_CLI_CONFIG_FILE",
    "TMPDIR",
    "http_proxy",
    "https_proxy",
    "no_proxy",
];
const LOCK_TIMEOUT: &str = "-lock-timeout=5s";
/// Where `tofu` leaves a state that the database didn't take.
const UNSAVED: &str = "errored.tfstate";
const MAX_LOG_BYTES: usize = 256 << 10;

/// Dropping it removes the folder. A command that is dropped is interrupted.
pub struct Workspace<'a> {
    tofu: &'a OpenTofu,
    folder: TempDir,
    env: Vec<(String, OsString)>,
    stop: CancellationToken,
    secrets: Secrets,
    log: Vec<String>,
    is_initialized: bool,
}

impl OpenTofu {
    /// `stop` interrupts the command that is running.
    pub async fn open(&self, root: impl FnOnce(&Self) -> Root, stop: CancellationToken) -> Result<Workspace<'_>> {
        // A root names its providers as the mirror has them, so that is installed first.
        self.find().await?;
        let root = root(self);
        let parent = self.settings.work_dir.as_deref().map_or_else(std::env::temp_dir, absolute);
        fs::create_dir_all(&parent)?;
        let private = fs::Permissions::from_mode(0o700);
        let folder = tempfile::Builder::new().prefix("tenantry-run-").permissions(private).tempdir_in(&parent)?;
        let write = |name: &str, content: &str| {
            let path = folder.path().join(name);
            fs::create_dir_all(path.parent().unwrap_or(&path)).and_then(|()| fs::write(&path, content)).map(|()| path)
        };
        for (name, content) in root.files.iter().chain(&self.storage(root.state.as_ref())?) {
            write(name, content)?;
        }
        let mut env: Vec<_> =
            INHERITED.iter().filter_map(|name| Some((name.to_string(), std::env::var_os(name)?))).collect();
        env.extend(
            [("HOME", folder.path().into()), ("TF_IN_AUTOMATION", "1".into())].map(|(name, it)| (name.into(), it)),
        );
        if self.settings.plugin_dir.is_none() {
            env.push(("TF_PLUGIN_CACHE_DIR".into(), self.cache()?.into()));
            env.push(("TF_PLUGIN_CACHE_MAY_BREAK_DEPENDENCY_LOCK_FILE".into(), "1".into()));
        }
        env.extend(root.granted.env.into_iter().map(|(name, value)| (name, value.into())));
        for (name, content) in root.granted.files {
            env.push((name.clone(), write(&format!("credentials/{name}"), &content)?.into()));
        }
        let mut secrets = Secrets::default();
        root.granted.secrets.iter().chain([&self.url]).for_each(|secret| secrets.add(secret));
        Ok(Workspace { tofu: self, folder, env, stop, secrets, log: Vec::new(), is_initialized: false })
    }

    /// Providers are programs, so they aren't kept under a known name in a folder that others can write to.
    fn cache(&self) -> Result<PathBuf> {
        let parent = self.settings.work_dir.clone().or_else(|| Some(std::env::home_dir()?.join(".cache/tenantry")));
        let parent = parent.ok_or(Error::Missing("there is no place for providers; set `opentofu.workDir`".into()))?;
        let cache = absolute(&parent.join("providers"));
        fs::create_dir_all(&cache)?;
        Ok(cache)
    }
}

impl Workspace<'_> {
    /// Makes and saves a plan. `options` are those of `tofu plan`.
    pub async fn plan(&mut self, options: &[String]) -> Result<Proposal> {
        self.initialize().await?;
        let options = options.iter().map(String::as_str);
        let arguments: Vec<_> =
            ["plan", "-json", "-input=false", LOCK_TIMEOUT, "-out=plan"].into_iter().chain(options).collect();
        let planned = self.run(&arguments, None).await;
        self.redact_result(planned).await?;
        Ok(report::proposal(&self.show(&["plan"]).await?))
    }

    /// Applies the saved plan, and no other.
    pub async fn apply(&mut self, progress: UnboundedSender<Progress>) -> Result<()> {
        let applied = self.run(&["apply", "-json", "-input=false", LOCK_TIMEOUT, "plan"], Some(progress)).await;
        if self.folder.path().join(UNSAVED).exists() {
            self.push_unsaved_state().await.map_err(|_| Error::Unsaved)?;
            return self.redact_result(Err(Error::Failed("the database took its state only later".into()))).await;
        }
        self.redact_result(applied).await
    }

    /// Returns an add-on's outputs.
    pub async fn outputs(&mut self) -> Result<Map<String, Value>> {
        Ok(report::outputs(&self.show(&[]).await?))
    }

    /// Removes resources from the state without destroying them.
    pub async fn forget(&mut self, addresses: &[&str]) -> Result<()> {
        self.run_redacted(&[&["state", "rm", LOCK_TIMEOUT], addresses].concat()).await
    }

    /// Brings the state up to what exists, and changes nothing else.
    pub async fn refresh(&mut self) -> Result<()> {
        self.initialize().await?;
        self.run_redacted(&["apply", "-json", "-input=false", LOCK_TIMEOUT, "-refresh-only", "-auto-approve"]).await
    }

    /// Writes the state again under the first key.
    pub async fn rekey(&mut self) -> Result<()> {
        let mut state = self.pull().await?;
        // A state that is the same isn't written, and one that a run has written meanwhile isn't written over.
        state["serial"] = (state["serial"].as_u64().unwrap_or_default() + 1).into();
        self.push(&state).await
    }

    /// Returns the decrypted state.
    pub async fn pull(&mut self) -> Result<Value> {
        // The backend is ready before `init` looks for the state's providers, which this has no use for.
        match self.run_redacted(&["init", "-json", "-input=false", LOCK_TIMEOUT, "-plugin-dir=."]).await {
            Err(Error::Failed(cause)) if cause.contains("was not found in any of the search locations") => {}
            other => other?,
        }
        self.read(&["state", "pull"]).await
    }

    async fn push(&mut self, state: &Value) -> Result<()> {
        fs::write(self.folder.path().join("pushed"), state.to_string())?;
        self.run_redacted(&["state", "push", LOCK_TIMEOUT, "pushed"]).await
    }

    /// Returns the redacted output of `tofu` since the last call.
    pub fn take_log(&mut self) -> String {
        let log = self.redact(&self.log.join("\n"));
        self.log.clear();
        log[log.ceil_char_boundary(log.len().saturating_sub(MAX_LOG_BYTES))..].into()
    }

    fn redact(&self, text: &str) -> String {
        self.secrets.redact(text).replace(&*self.folder.path().to_string_lossy(), ".")
    }

    async fn initialize(&mut self) -> Result<()> {
        if !self.is_initialized {
            let mirror =
                self.tofu.settings.plugin_dir.as_deref().map(|it| format!("-plugin-dir={}", absolute(it).display()));
            let arguments: Vec<_> =
                ["init", "-json", "-input=false", LOCK_TIMEOUT].into_iter().chain(mirror.as_deref()).collect();
            self.run_redacted(&arguments).await?;
            self.log.clear();
            self.is_initialized = true;
        }
        Ok(())
    }

    /// Retries for 15 minutes to push a state that couldn't be saved to the database. The folder has the only copy.
    async fn push_unsaved_state(&mut self) -> Result<()> {
        let inside = |name: &str| self.folder.path().join(name);
        // `tofu` wrote it encrypted, and pushes only what isn't. As a local state, it can be read.
        fs::create_dir_all(inside("local"))?;
        fs::copy(inside("encryption.tf"), inside("local/encryption.tf"))?;
        fs::rename(inside(UNSAVED), inside("local/terraform.tfstate"))?;
        self.stop = CancellationToken::new();
        let (state, began) = (self.read(&["-chdir=local", "state", "pull"]).await?, Instant::now());
        while let Err(error) = self.push(&state).await {
            if began.elapsed() > Duration::from_mins(15) || error.to_string().contains("Failed to write state") {
                return Err(Error::Unsaved);
            }
            tokio::time::sleep(Duration::from_secs(1)).await;
        }
        Ok(())
    }

    /// An error may quote a secret that the run has just created, so this reads the state's secrets before it redacts
    /// the error.
    async fn redact_result(&mut self, result: Result<()>) -> Result<()> {
        if matches!(result, Err(Error::Failed(_) | Error::TimedOut | Error::Killed | Error::Interrupted)) {
            self.stop = CancellationToken::new();
            let _ = self.show(&[]).await;
        }
        result.map_err(|error| self.without_secrets(error))
    }

    fn without_secrets(&self, error: Error) -> Error {
        match error {
            Error::Failed(cause) => Error::Failed(self.redact(&cause).chars().take(2000).collect()),
            other => other,
        }
    }

    async fn show(&mut self, plan: &[&str]) -> Result<Value> {
        let shown = self.read(&[&["show", "-json"], plan].concat()).await?;
        self.secrets.learn(&shown);
        Ok(shown)
    }

    /// Runs a command whose output is a document, which has secrets and so isn't logged.
    async fn read(&mut self, arguments: &[&str]) -> Result<Value> {
        if !self.start(arguments, "document")?.await? {
            return Err(self.without_secrets(Error::Failed(fs::read_to_string(self.folder.path().join("errors"))?)));
        }
        Ok(serde_json::from_slice(&fs::read(self.folder.path().join("document"))?).unwrap_or_default())
    }

    async fn run_redacted(&mut self, arguments: &[&str]) -> Result<()> {
        self.run(arguments, None).await.map_err(|error| self.without_secrets(error))
    }

    /// Runs a command and logs its output. The error that it returns isn't redacted yet.
    async fn run(&mut self, arguments: &[&str], progress: Option<UnboundedSender<Progress>>) -> Result<()> {
        let mut running = Box::pin(self.start(arguments, "output")?);
        let mut output = BufReader::new(File::open(self.folder.path().join("output"))?);
        let (mut line, mut errors, mut ended) = (Vec::new(), Vec::new(), None);
        while ended.is_none() {
            ended = tokio::time::timeout(Duration::from_millis(100), &mut running).await.ok();
            while output.read_until(b'\n', &mut line)? > 0 && line.ends_with(b"\n") {
                let text = String::from_utf8_lossy(&std::mem::take(&mut line)).trim_end().to_owned();
                if let Some((progress, event)) =
                    progress.as_ref().zip(serde_json::from_str(&text).ok().and_then(|it| report::progress(&it)))
                {
                    // Nobody listens once the run's worker has given it up.
                    let _ = progress.send(event);
                }
                let (message, is_error) = report::message(&text);
                errors.extend(is_error.then(|| message.clone()));
                self.log.push(message);
            }
        }
        let crash = String::from_utf8_lossy(&fs::read(self.folder.path().join("errors"))?).trim().to_owned();
        self.log.extend(Some(crash.clone()).filter(|crash| !crash.is_empty()));
        let cause = if errors.is_empty() { crash } else { errors.join("\n") };
        match ended.transpose()? {
            Some(true) => Ok(()),
            _ if cause.contains("Error acquiring the state lock") => Err(Error::Locked),
            _ => Err(Error::Failed(cause)),
        }
    }

    fn start(&self, arguments: &[&str], output: &str) -> Result<impl Future<Output = Result<bool>> + use<>> {
        let (folder, stop, limit) = (self.folder.path().to_owned(), self.stop.clone(), self.tofu.settings.timeout.0);
        let mut command = Command::new(self.tofu.program());
        command
            .args(arguments)
            .current_dir(&folder)
            .env_clear()
            .env("TF_CLI_ARGS", "-no-color")
            .envs(self.env.iter().cloned());
        command.stdout(File::create(folder.join(output))?).stderr(File::create(folder.join("errors"))?);
        let span = tracing::info_span!("tofu", otel.name = format!("tofu {}", arguments[0]), otel.kind = "client");
        Ok(async move { process::run(command, &folder, limit, &stop).await }.instrument(span))
    }
}
