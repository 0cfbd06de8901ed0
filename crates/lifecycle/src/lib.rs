//! The rules of an operation's life, as one function with no I/O: [`step`] takes a tenant's state and a command, and
//! returns the new state with its effects, or a refusal.
//!
//! An operation stores its [`Intent`], and its target is derived from that. The tenant's `spec` is the *base*, which is
//! all that has been written, with the intents of the queued and running operations applied in order. Whenever
//! something ahead of an operation changes, its target and plan are derived again, and judged again.
//!
//! Planning needs the mirror, the pools and the policies. So a step that needs a plan ends with [`Effect::Plan`], and the
//! caller answers with [`Command::Planned`] in the same transaction, until a step asks for no more.

mod command;
mod effect;
mod intent;
mod rules;
mod state;

pub use command::{Command, Context, Evaluation, Outcome, RunReport};
pub use effect::{Effect, PlanRequest};
pub use intent::{Edit, Intent, NamespaceKey};
pub use rules::step;
pub use state::{Condition, OperationRecord, Purpose, Rights, TenantState, Version};
