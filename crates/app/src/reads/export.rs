//! What was delivered for a tenant, in other tools' formats.

use std::collections::BTreeSet;

use domain::{Caller, ClusterName, Code, TenantName};
use planner::export;
pub use planner::export::{ArgoCd, Files};

use crate::app::App;
use crate::error::{Result, refuse};

pub enum Format<'a> {
    Yaml,
    Kustomize,
    ArgoCd(ArgoCd<'a>),
    OpenTofu,
}

impl App {
    /// An export is of one cluster, since the tools that read it talk to one.
    pub async fn export(
        &self,
        caller: &Caller,
        name: &TenantName,
        cluster: Option<&ClusterName>,
        format: Format<'_>,
    ) -> Result<Files> {
        let mut objects = self.store.delivered(&self.find_tenant(caller, name).await?, None).await?;
        let clusters: BTreeSet<_> = objects.keys().map(|key| key.cluster.clone()).collect();
        let listed = clusters.iter().map(|cluster| &**cluster).collect::<Vec<_>>().join(", ");
        let cluster = match (cluster, clusters.first()) {
            (_, None) => return refuse(Code::Conflict, format!("Nothing has been delivered for `{name}` yet.")),
            (None, Some(only)) if clusters.len() == 1 => only,
            (None, _) => return refuse(Code::Malformed, format!("The tenant is in {listed}; add `?cluster=`.")),
            (Some(named), _) if clusters.contains(named) => named,
            (Some(named), _) => {
                return refuse(Code::NotFound, format!("The tenant has nothing in `{named}`; it is in {listed}."));
            }
        };
        objects.retain(|key, object| key.cluster == *cluster && !key.kind.is_addon() && !planner::is_vacant(object));
        Ok(match format {
            Format::Yaml => export::yaml(name, &objects),
            Format::Kustomize => export::kustomize(&objects),
            Format::ArgoCd(argo) => export::argocd(name, cluster, &objects, &argo),
            Format::OpenTofu => export::opentofu(name, &objects),
        })
    }
}
