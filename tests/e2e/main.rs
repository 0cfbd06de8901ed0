//! The real binary against real PostgreSQL and a real Kubernetes control plane.
#![allow(clippy::unwrap_used)]

#[path = "../support/mod.rs"]
mod support;

mod access;
mod adoption;
mod approvals;
mod capacity;
mod clusters;
mod deletion;
mod dev;
mod drift;
mod events;
mod fences;
mod onboarding;
mod outside_tools;
mod policies;
mod pools;
mod recovery;
mod refusals;
mod revocation;
mod sequences;
mod terminal;
mod tokens;
mod traces;
mod updates;
