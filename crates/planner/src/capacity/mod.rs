//! Computes what pools offer and what tenants reserve.

pub mod allocatable;
pub mod autoscalers;
mod node;
mod reservations;
pub mod supply;

pub use self::reservations::*;
