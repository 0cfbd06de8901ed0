//! Tickets that ask for changes.
