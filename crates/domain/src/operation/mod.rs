//! Operations, their plans, and the reasons for an approval.

mod approval;
mod plan;
pub mod plan_text;
mod status;

pub use self::approval::*;
pub use self::plan::*;
pub use self::status::*;
