//! The real binary against real PostgreSQL and a real Kubernetes control plane.
#![allow(clippy::unwrap_used)]

#[path = "../support/mod.rs"]
mod support;

mod access;
mod addons;
mod adoption;
mod approvals;
mod capacity;
mod clients;
mod clusters;
mod counts;
mod deletion;
mod deploy;
mod dev;
mod drift;
mod engines;
mod events;
mod export;
mod faults;
mod fences;
mod files;
mod limits;
mod metrics;
mod onboarding;
mod outside_tools;
mod overlaps;
mod policies;
mod pools;
mod recovery;
mod refusals;
mod revocation;
mod sequences;
mod storage;
mod terminal;
mod tickets;
mod tofu;
mod tokens;
mod traces;
mod transport;
mod turns;
mod updates;
mod upgrade;
mod verification;
mod webhooks;
