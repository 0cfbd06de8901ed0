//! From a ticket to an operation.
