//! Add-ons: what a request asks for, what is delivered, and the runs of OpenTofu.

mod recipe;
mod values;

pub use self::recipe::*;
pub use self::values::*;
