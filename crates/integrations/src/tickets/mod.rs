//! Reads tickets, and writes to them. No call is retried here, because a write whose response is lost may have
//! succeeded.

mod client;
mod delivery;
mod error;
mod fields;
mod http;
mod jira;
mod markup;
mod servicenow;

pub use self::client::TicketClient;
pub use self::delivery::{Credentials, authenticate, named_ticket};
pub use self::error::{Error, Result};
