//! The one binary: wiring and commands.

mod clusters;
mod completions;
mod dev;
mod integration;
mod serve;
mod settings;
mod states;
mod terminal;

use std::process::ExitCode;

use clap::Parser;

use crate::settings::ConfigFile;

/// Gives teams their share of a Kubernetes platform.
#[derive(Parser)]
#[command(name = "tenantry", version)]
enum Command {
    /// Run everything on this machine, with a real PostgreSQL and a real Kubernetes control plane
    Dev(dev::Dev),
    /// Serve the REST API
    Api {
        #[command(flatten)]
        config: ConfigFile,
        /// The address to serve on, in place of the configuration's
        #[arg(long, value_name = "ADDR")]
        listen: Option<String>,
    },
    /// Run operations and watch the clusters
    Worker(ConfigFile),
    /// Bring the database up to date
    Migrate(ConfigFile),
    /// Prepare clusters for tenants
    #[command(subcommand)]
    Cluster(clusters::Command),
    /// Work with the configuration
    #[command(subcommand)]
    Config(settings::Command),
    /// Work with OpenTofu's states
    #[command(subcommand)]
    State(states::Command),
    /// Work with the ticket systems
    #[command(subcommand)]
    Integration(integration::Command),
    /// Print the script that completes commands in a shell
    Completions(completions::Completions),
    #[command(flatten)]
    Terminal(terminal::Command),
}

#[tokio::main]
async fn main() -> ExitCode {
    // clap would exit with 2, which here says that a dry run found changes.
    let command = match Command::try_parse() {
        Ok(command) => command,
        Err(usage) => {
            return if usage.print().is_err() || usage.use_stderr() { ExitCode::FAILURE } else { ExitCode::SUCCESS };
        }
    };
    run(command).await.unwrap_or_else(|error| {
        eprintln!("{} {}", console::style("error:").red().bold().for_stderr(), explain(&error));
        ExitCode::FAILURE
    })
}

async fn run(command: Command) -> anyhow::Result<ExitCode> {
    match command {
        Command::Terminal(command) => return Ok(command.run().await?.into()),
        Command::Dev(dev) => dev.run().await?,
        Command::Api { config, listen } => serve::api_process(config.load()?, listen).await?,
        Command::Worker(config) => serve::worker_process(config.load()?).await?,
        Command::Migrate(config) => app::migrate(config.load()?.into()).await?,
        Command::Cluster(command) => command.run().await?,
        Command::Config(command) => command.run().await?,
        Command::State(command) => command.run().await?,
        Command::Integration(command) => return command.run().await,
        Command::Completions(completions) => completions.print(<Command as clap::CommandFactory>::command()),
    }
    Ok(ExitCode::SUCCESS)
}

/// Formats an error with its causes, leaving out those that it already quotes.
fn explain(error: &anyhow::Error) -> String {
    let add = |text: String, cause: String| if text.contains(&cause) { text } else { format!("{text}: {cause}") };
    error.chain().map(ToString::to_string).reduce(add).unwrap_or_default()
}
