//! Keeps a cluster's mirror and its pools' totals true. One worker at a time does so for each cluster.

mod follow;
mod nodes;
mod objects;
mod strays;

pub use follow::observe;
