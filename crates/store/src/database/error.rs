#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("database: {0}")]
    Database(#[from] sqlx::Error),
    #[error("migration: {0}")]
    Migration(#[from] sqlx::migrate::MigrateError),
    #[error("queue: {0}")]
    Queue(#[from] apalis_postgres::Error),
    #[error("the database is behind this program; run `tenantry migrate`")]
    NotMigrated,
    #[error("the database was migrated by a newer Tenantry; upgrade this program")]
    TooNew,
    #[error("another worker holds the lease")]
    LeaseLost,
}

impl Error {
    /// Whether the database was away or busy, as opposed to asked for something wrong.
    pub fn is_temporary(&self) -> bool {
        match self {
            // Connection, rollback, resources, and operator intervention.
            Self::Database(sqlx::Error::Database(error)) => {
                error.code().is_some_and(|code| ["08", "40", "53", "57"].iter().any(|class| code.starts_with(class)))
            }
            Self::Database(error) => {
                matches!(error, sqlx::Error::Io(_) | sqlx::Error::PoolTimedOut | sqlx::Error::Protocol(_))
            }
            other => matches!(other, Self::Queue(_)),
        }
    }
}

pub type Result<T> = std::result::Result<T, Error>;
