//! The one mechanism for all background work. The dispatcher makes a job for each task that is due, a consumer takes the
//! job from apalis, and the runner holds the task's lease while the task's code runs.

mod consumer;
mod dispatcher;
mod lease;
mod retry;
mod runner;

pub use consumer::consume;
pub use dispatcher::dispatch;
pub use lease::HeldLease;
pub use retry::{TaskResult, backoff};
