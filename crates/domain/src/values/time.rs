//! Points in time and durations.

pub type Timestamp = chrono::DateTime<chrono::Utc>;
