//! Rendering, planning, comparing and the approval rules, with objects in memory in place of a cluster.
#![allow(clippy::unwrap_used)]

mod approvals;
mod comparing;
mod plans;
mod rendering;
mod support;
