use actix_web::web::{Path, Query};
use actix_web::{HttpResponse, get};
use app::export::{ArgoCd, Files, Format};
use domain::{ClusterName, Code, NamespaceName};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::context::{Routes, Service, TenantPath, Who};
use crate::problem::{Answer, refusal};

pub fn routes(config: &mut impl Routes) {
    config.service(export);
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
enum ExportFormat {
    #[default]
    Yaml,
    Kustomize,
    Argocd,
    Opentofu,
}

#[derive(Deserialize, IntoParams)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[into_params(parameter_in = Query)]
struct Choice {
    /// `yaml` by default.
    #[param(inline)]
    format: Option<ExportFormat>,
    /// Required if the tenant is in several.
    cluster: Option<ClusterName>,
    /// Answer with the files of a folder, as `kustomize` always does.
    folder: Option<bool>,
    /// For `argocd`: the Git repository that has a folder for each namespace. By default, a placeholder.
    repo: Option<String>,
    /// For `argocd`: Argo CD's namespace, `argocd` by default.
    argocd_namespace: Option<NamespaceName>,
    /// For `argocd`: the cluster's address in an Argo CD that runs elsewhere.
    server: Option<String>,
    /// For `argocd`: Argo CD syncs by impersonation, so the project can allow all that the tenant's admin may write.
    impersonation: Option<bool>,
}

/// An export as a folder.
#[derive(Serialize, ToSchema)]
struct ExportFolder {
    /// Each file's text, by its path.
    #[schema(value_type = std::collections::BTreeMap<String, String>)]
    files: Files,
}

/// Export a tenant
///
/// What was delivered to one cluster, without add-ons, for kubectl, Kustomize, Argo CD or OpenTofu.
#[utoipa::path(
    operation_id = "exportTenant",
    tag = "tenants",
    params(TenantPath, Choice),
    responses(
        (
            status = 200,
            description = "A folder, a stream of YAML documents, or HCL.",
            content((ExportFolder = "application/json"), (String = "application/yaml"), (String = "text/plain")),
        ),
    ),
)]
#[get("/v1/tenants/{tenant}/export")]
async fn export(caller: Who, app: Service, path: Path<TenantPath>, choice: Query<Choice>) -> Answer<HttpResponse> {
    // Argo CD reads these as patterns, which would widen the project.
    let is_pattern = |text: &String| text.is_empty() || text.contains(|c: char| "*?[]{}!".contains(c) || c <= ' ');
    if choice.repo.iter().chain(&choice.server).any(is_pattern) {
        return Err(refusal(Code::Malformed, "`repo` and `server` each take one address, with no wildcard or space."));
    }
    let repository = choice.repo.clone().unwrap_or_else(|| format!("https://git.example.com/{}.git", path.tenant));
    let argo = ArgoCd {
        namespace: choice.argocd_namespace.as_deref().unwrap_or("argocd"),
        server: choice.server.as_deref(),
        repositories: &[repository],
        impersonates: choice.impersonation.unwrap_or_default(),
    };
    let (format, as_text) = match choice.format.unwrap_or_default() {
        ExportFormat::Yaml => (Format::Yaml, Some("application/yaml")),
        ExportFormat::Kustomize => (Format::Kustomize, None),
        ExportFormat::Argocd => (Format::ArgoCd(argo), Some("application/yaml")),
        ExportFormat::Opentofu => (Format::OpenTofu, Some("text/plain; charset=utf-8")),
    };
    let files = app.export(&caller, &path.tenant, choice.cluster.as_ref(), format).await?;
    Ok(match as_text.filter(|_| choice.folder != Some(true)) {
        Some(media) => HttpResponse::Ok().content_type(media).body(files.into_values().collect::<Vec<_>>().join("\n")),
        None => HttpResponse::Ok().json(ExportFolder { files }),
    })
}
