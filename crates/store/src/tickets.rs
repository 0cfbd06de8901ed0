//! What each ticket asked for, and what it has been told.
