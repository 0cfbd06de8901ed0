//! Pools, their capacity ledger, and reports on it.

mod ledger;
mod pool;
mod report;

pub use self::ledger::*;
pub use self::pool::*;
pub use self::report::*;
