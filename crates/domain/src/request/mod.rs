//! A tenant as a request describes it.

mod network;
mod spec;

pub use self::network::*;
pub use self::spec::*;
