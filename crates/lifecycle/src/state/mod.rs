//! All that the rules know of a tenant, and what follows from it.

mod ordering;
mod phase;
mod record;
mod rights;
mod tenant;

pub use record::{OperationRecord, Purpose};
pub use rights::Rights;
pub use tenant::{Condition, TenantState, Version};
