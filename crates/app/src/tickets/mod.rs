//! From a ticket to an operation, and back.

mod deliveries;
mod dry_run;
mod error;
mod request;
mod sync;

pub use integrations::tickets::Credentials;

pub use self::dry_run::TicketDryRun;
pub use self::error::Error;
pub use self::sync::TicketSync;
