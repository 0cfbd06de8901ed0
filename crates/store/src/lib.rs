//! All of Tenantry's SQL.
//!
//! Locks are taken in one order: a tenant, a cost centre, claims, hosts, pools, tickets, tasks.

pub mod addons;
mod capacity;
mod commit;
mod database;
mod events;
pub mod gauges;
mod mirror;
mod operations;
pub mod tasks;
mod tenants;
pub mod tickets;
pub mod upgrade;
pub mod webhooks;

pub use capacity::{Grouping, LockedLedger, Overview};
pub use database::{Error, FairQueue, Result, Store, Tx, in_time};
pub use events::{EventCursor, EventFilter};
pub use mirror::{Mirrored, WatchPosition};
pub use operations::OperationFilter;
pub use tenants::{RunProgress, TenantChanges, TenantFilter};
