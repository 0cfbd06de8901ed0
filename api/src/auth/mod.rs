//! Authenticates requests and limits their rate.

mod authenticator;
mod error;
mod keys;
mod middleware;
mod rate;

pub use self::authenticator::Authenticator;
pub use self::keys::{KeyError, check_keys};
pub use self::middleware::guard;
pub use self::rate::Rates;
