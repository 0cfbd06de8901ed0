//! The words that the rest of Tenantry speaks. Nothing here does I/O.

mod addon;
mod amount;
mod approval;
mod books;
mod caller;
pub mod config;
pub mod document;
mod drift;
mod event;
mod fault;
mod handover;
mod inventory;
pub mod labels;
mod names;
mod network;
mod object;
mod operation;
pub mod pairs;
mod plan;
pub mod plan_text;
mod pool;
mod problem;
mod quantity;
mod report;
mod resources;
pub mod schema;
mod selector;
mod spec;
mod target;
mod tenant;
pub mod tickets;
mod values;
pub mod webhooks;

pub use addon::*;
pub use amount::*;
pub use approval::*;
pub use books::*;
pub use caller::*;
pub use drift::*;
pub use event::*;
pub use fault::*;
pub use handover::*;
pub use inventory::*;
pub use names::*;
pub use network::*;
pub use object::*;
pub use operation::*;
pub use plan::*;
pub use pool::*;
pub use problem::*;
pub use quantity::*;
pub use report::*;
pub use resources::*;
pub use selector::*;
pub use spec::*;
pub use target::*;
pub use tenant::*;
pub use values::*;

pub type Timestamp = chrono::DateTime<chrono::Utc>;

/// One page of a list.
#[derive(Debug, serde::Serialize, serde::Deserialize, utoipa::ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Page<T> {
    pub items: Vec<T>,
    /// Pass this as `cursor` to get what follows.
    pub next_cursor: Option<String>,
}

impl<T> From<Vec<T>> for Page<T> {
    fn from(items: Vec<T>) -> Self {
        Self { items, next_cursor: None }
    }
}

impl<T> Page<T> {
    /// Cuts a page from rows that were fetched with one to spare.
    pub fn cut(mut items: Vec<T>, limit: usize, cursor: impl Fn(&T) -> String) -> Self {
        let more = items.len() > limit;
        items.truncate(limit);
        Self { next_cursor: items.last().filter(|_| more).map(cursor), items }
    }
}
