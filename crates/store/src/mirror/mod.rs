//! The copy of each cluster that its observer keeps, and that the API plans against.

mod objects;
mod strays;

pub use objects::{Mirrored, WatchPosition};
