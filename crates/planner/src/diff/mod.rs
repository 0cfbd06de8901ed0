//! Compares the desired state with the observed state, which gives plans, their steps, and drift.

mod addons;
pub mod compare;
mod drift;
pub mod observed;
pub mod opentofu;
pub mod plan;
pub mod revocation;
pub mod steps;
mod warnings;
