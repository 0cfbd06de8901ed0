//! Callers, problem documents and pagination.

mod caller;
mod page;
mod problem;

pub use self::caller::*;
pub use self::page::*;
pub use self::problem::*;
