//! Add-ons: what a request asks for, what is delivered, and the runs of OpenTofu.

mod recipe;
mod run;
mod unfinished;
mod values;

pub use self::recipe::*;
pub use self::run::*;
pub use self::unfinished::*;
pub use self::values::*;
