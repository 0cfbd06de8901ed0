//! `tenantry apply`, which creates or updates the tenants that files describe.

mod batch;
mod columns;
mod command;
mod delivery;
mod entry;
mod faults;
mod order;
mod outcome;
mod overlay;
mod positions;
mod row;
mod sheet;
mod source;
mod totals;

pub use self::command::Apply;
