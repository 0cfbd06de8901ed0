//! Renders a tenant's Kubernetes objects, spelled as the API server stores them.

pub mod access;
mod addons;
pub mod network;
mod objects;
mod renderer;

pub(crate) use self::renderer::Renderer;
