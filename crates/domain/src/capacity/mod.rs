//! Pools, their capacity ledger, and reports on it.

mod ledger;
mod pool;
mod report;
mod status;

pub use self::ledger::*;
pub use self::pool::*;
pub use self::report::*;
pub use self::status::*;
