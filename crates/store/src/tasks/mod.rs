//! All background work. A task is a row that says what is due and who holds its lease. A job in apalis's queue only
//! names a task, and may arrive twice.

mod leases;
mod queue;
mod scheduling;
mod task;

pub use leases::Lease;
pub(crate) use queue::push;
pub use task::{Queue, Task, TaskKind};
