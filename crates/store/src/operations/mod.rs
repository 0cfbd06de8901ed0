mod idempotency;
mod reading;
mod row;

pub use reading::OperationFilter;
pub(crate) use row::OperationRow;
