mod claims;
mod drift;
mod hosts;
mod inventory;
mod lists;
mod saving;
mod state;
pub(crate) mod tags;

pub use inventory::RunProgress;
pub use lists::TenantFilter;
pub use saving::TenantChanges;
