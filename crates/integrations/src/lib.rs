//! Talks to ticket systems and to webhook receivers.

pub mod tickets;
pub mod webhooks;
