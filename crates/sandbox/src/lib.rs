//! Real PostgreSQL and a real Kubernetes control plane on loopback, for `tenantry dev` and the end-to-end tests.
//!
//! A [`Sandbox`] keeps its data in one folder and its programs in the user's cache. Only the user who started it
//! can get in, and none of its programs outlives the process that started it.

mod certificates;
mod control_plane;
mod files;
mod folder;
mod issuer;
mod kubeconfig;
mod lock;
mod pod_deletion;
mod pools;
mod ports;
mod postgres;
mod probes;
mod process;
mod programs;
mod provisioner;
mod sandbox;
mod unprivileged;

pub use files::write_private;
pub use issuer::Issuer;
pub use pools::{NodePool, POOL_LABEL, add_pool};
pub use programs::opentofu;
pub use provisioner::{provisioner, secret};
pub use sandbox::{Options, Sandbox};

const FIELD_OWNER: &str = "tenantry-sandbox";
