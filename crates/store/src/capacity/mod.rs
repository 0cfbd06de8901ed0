mod history;
mod ledger;
mod overview;
mod reports;

pub use ledger::LockedLedger;
pub use overview::Overview;
pub use reports::Grouping;
