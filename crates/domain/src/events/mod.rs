//! The audit trail, and webhook subscriptions to it.

mod event;
pub mod webhooks;

pub use self::event::*;
