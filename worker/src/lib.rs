//! Runs operations and all other background work, and keeps the mirror of each cluster.

mod addons;
mod gauges;
mod observer;
mod opentofu;
mod reconcile;
mod runtime;
mod service;
mod tasks;
mod worker;

pub use crate::opentofu::Tofu;
pub use crate::worker::{StartError, Worker};
