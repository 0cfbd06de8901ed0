//! Connections and transactions.

mod arguments;
pub(crate) mod connection;
mod error;
mod fair_queue;
mod handles;

pub(crate) use arguments::{rows, texts, values};
pub use connection::in_time;
pub use error::{Error, Result};
pub use fair_queue::FairQueue;
pub use handles::{Store, Tx};
