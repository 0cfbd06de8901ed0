//! Deliveries by Standard Webhooks.

mod guard;
mod secrets;
mod sender;

pub use guard::Guard;
pub use secrets::{KeyError, Keys, Secret};
pub use sender::{Sender, TIMEOUT};
