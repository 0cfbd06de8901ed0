mod deliveries;
mod subscriptions;

pub use deliveries::{Batch, Due};
