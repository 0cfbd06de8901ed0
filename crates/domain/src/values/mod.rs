//! Validated names, quantities and times.

mod amount;
mod names;
pub mod pairs;
mod quantity;
mod resources;
mod time;

pub use self::amount::*;
pub use self::names::*;
pub use self::quantity::*;
pub use self::resources::*;
pub use self::time::*;
