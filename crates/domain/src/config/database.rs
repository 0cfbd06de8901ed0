//! The connection to PostgreSQL.

use serde::Deserialize;
use utoipa::ToSchema;

#[derive(Clone, Deserialize, ToSchema)]
pub struct Database {
    pub url: String,
    #[serde(default = "default_connections")]
    #[schema(minimum = 4, maximum = 1000)]
    pub connections: u32,
}

fn default_connections() -> u32 {
    10
}

impl std::fmt::Debug for Database {
    /// Leaves out the URL, which holds a password.
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.debug_struct("Database").finish_non_exhaustive()
    }
}
