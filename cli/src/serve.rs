//! Runs the API and the worker until they are told to stop.

use std::net::TcpListener;
use std::sync::Arc;

use anyhow::{Context, Result};
use app::App;
use domain::config::Config;
use futures::FutureExt;
use tokio::signal::unix::{SignalKind, signal};
use tokio_util::sync::CancellationToken;
use worker::Worker;

pub async fn api_process(config: Config, listen: Option<String>) -> Result<()> {
    let (_telemetry, stop) = (telemetry::start("tenantry-api", "info")?, on_signal()?);
    let listener = bind(listen.as_ref().unwrap_or(&config.listen))?;
    let app = App::open(Arc::new(config)).await?;
    with_metrics(app.config.metrics.listen.clone(), api(app, listener, stop)).await
}

pub async fn worker_process(config: Config) -> Result<()> {
    let (_telemetry, stop) = (telemetry::start("tenantry-worker", "info")?, on_signal()?);
    worker(Arc::new(config), stop).await
}

pub fn bind(address: &str) -> Result<TcpListener> {
    TcpListener::bind(address).with_context(|| format!("can't listen on {address}"))
}

pub async fn api(app: App, listener: TcpListener, stop: CancellationToken) -> Result<()> {
    tracing::info!(address = %listener.local_addr()?, "listening");
    Ok(api::serve(app, listener, stop.cancelled_owned()).await?)
}

pub async fn worker(config: Arc<Config>, stop: CancellationToken) -> Result<()> {
    let (address, worker) = (config.metrics.listen.clone(), Worker::open(config).await?);
    with_metrics(address, worker.run(stop).map(Ok)).await
}

/// The port stays open while the process drains, so that it isn't taken for dead.
async fn with_metrics(address: Option<String>, work: impl Future<Output = Result<()>>) -> Result<()> {
    let Some(address) = address else { return work.await };
    let listener =
        bind(&address).context("`metrics.listen` must be free; TENANTRY_METRICS_LISTEN sets it for one process")?;
    tracing::info!(metrics = %listener.local_addr()?, "serving metrics");
    tokio::select! {
        result = work => result,
        result = api::serve_metrics(listener) => Ok(result?),
    }
}

/// Returns a token that SIGINT or SIGTERM cancels.
pub fn on_signal() -> Result<CancellationToken> {
    let (mut interrupt, mut terminate) = (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    let stop = CancellationToken::new();
    let guard = stop.clone().drop_guard();
    tokio::spawn(async move {
        tokio::select! { _ = interrupt.recv() => {}, _ = terminate.recv() => {} }
        drop(guard);
    });
    Ok(stop)
}
