//! Subscriptions and their deliveries.
