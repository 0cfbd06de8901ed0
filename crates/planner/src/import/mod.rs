//! Derives requests from live objects.

pub mod accept;
pub mod drafts;
