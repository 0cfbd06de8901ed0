//! The result of resolving one namespace, which the renderer reads.

use domain::{AddonName, ClusterNamespace, Fences, NamespaceSpec, PoolName, Recipe};

use crate::resolve::sizing::Sizing;

/// A namespace with every default filled in.
pub(crate) struct ResolvedNamespace {
    pub spec: NamespaceSpec,
    pub place: ClusterNamespace,
    pub pool: PoolName,
    pub fences: Fences,
    pub sizing: Sizing,
    pub addons: Vec<(AddonName, Recipe)>,
}
