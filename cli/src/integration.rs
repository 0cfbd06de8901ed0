use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::{Context, Result, anyhow};
use domain::plan_text::plain;
use domain::{document, unknown};
use integrations::tickets::{TicketClient, named_ticket};

use crate::settings::ConfigFile;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Show what an event would do, without doing it. Exits 1 if the ticket would be refused
    Test {
        /// The integration's name in the configuration
        name: String,
        /// The body of a delivery, as JSON
        #[arg(long, value_name = "FILE")]
        event: PathBuf,
        /// Read the ticket from the ticket system, even though the event has its fields
        #[arg(long)]
        live: bool,
        #[command(flatten)]
        config: ConfigFile,
    },
}

impl Command {
    pub async fn run(self) -> Result<ExitCode> {
        let Self::Test { name, event: file, live, config } = self;
        let config = Arc::new(config.load()?);
        let found = config.integrations.get_key_value(name.as_str());
        let (name, settings) =
            found.ok_or_else(|| anyhow!(unknown("integration", &name, config.integrations.keys())))?;
        let in_file = || format!("in the event {}", file.display());
        let event = document::json(&std::fs::read(&file).with_context(in_file)?).with_context(in_file)?;
        let Some(id) = named_ticket(settings.system, &event).with_context(in_file)? else {
            println!("Nothing would be done: this sort of event can't change a request.");
            return Ok(ExitCode::SUCCESS);
        };

        let client = TicketClient::new(settings)?;
        let carried = client.carried_by(&id, &event).filter(|_| !live).transpose().with_context(in_file)?;
        let is_live = carried.is_none();
        let ticket = if let Some(ticket) = carried { ticket } else { client.read(&id).await? };
        let source = if is_live { &settings.url } else { "the event, with no groups, history or approvals" };
        println!("Ticket {}, from {source}", plain(&ticket.key));
        let mapping = settings.mapping(&ticket, true);
        for field in mapping.map_or_else(|| settings.fields(), |mapping| mapping.fields()) {
            let texts = if field == "reporter" { vec![ticket.reporter.account.clone()] } else { ticket.texts(&field) };
            println!("  {field}: {}", if texts.is_empty() { "(empty)".into() } else { plain(&texts.join(", ")) });
        }

        let app = app::App::open(config.clone()).await?;
        let dry_run = app.dry_run_ticket(name, &client, &ticket, is_live).await?;
        dry_run.lines.iter().for_each(|line| println!("{}", plain(line)));
        Ok(if dry_run.is_refused { ExitCode::FAILURE } else { ExitCode::SUCCESS })
    }
}
