//! Tickets: the requests that they carry, and the comments that Tenantry writes on them.

mod mapping;
mod notes;
mod progress;
mod standing;
pub mod template;
mod ticket;

pub use self::mapping::*;
pub use self::notes::*;
pub use self::progress::*;
pub use self::standing::*;
pub use self::ticket::*;
