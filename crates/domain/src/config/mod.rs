//! The configuration file that the API and the workers share.

mod addon;
mod auth;
mod catalogue;
mod cluster;
mod database;
mod integration;
mod opentofu;
mod pool;
mod root;
mod serving;
mod webhooks;

pub use self::addon::*;
pub use self::auth::*;
pub use self::catalogue::*;
pub use self::cluster::*;
pub use self::database::*;
pub use self::integration::*;
pub use self::opentofu::*;
pub use self::pool::*;
pub use self::root::*;
pub use self::serving::*;
pub use self::webhooks::*;
pub use crate::Period;
