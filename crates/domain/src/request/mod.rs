//! A tenant as a request describes it.

mod addon;
mod network;
mod spec;

pub use self::addon::*;
pub use self::network::*;
pub use self::spec::*;
