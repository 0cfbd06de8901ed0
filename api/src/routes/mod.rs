mod addons;
mod changes;
mod context;
pub mod documents;
mod drift;
mod events;
mod export;
mod integrations;
mod operations;
mod platform;
mod reports;
mod table;
mod tenants;
mod webhooks;

pub use table::all;
