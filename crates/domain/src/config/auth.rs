use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::Deserialize;
use utoipa::ToSchema;

use crate::{Faults, Role};

#[derive(Clone, Debug, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Auth {
    pub issuers: Vec<Issuer>,
    /// The claim that identifies a person: their user name in Kubernetes.
    #[serde(default = "default_subject_claim")]
    pub subject_claim: String,
    #[serde(default = "default_groups_claim")]
    pub groups_claim: String,
    pub roles: BTreeMap<Role, RoleHolders>,
}

fn default_subject_claim() -> String {
    "sub".into()
}

fn default_groups_claim() -> String {
    "groups".into()
}

#[derive(Clone, Debug, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Issuer {
    /// The tokens' `iss`. Without `jwksFile`, the keys are found through its discovery document.
    pub issuer: String,
    pub audience: String,
    #[schema(value_type = Option<String>)]
    pub jwks_file: Option<PathBuf>,
}

/// A token has the role if it has one of these groups, or one of the values listed for one of these claims.
#[derive(Clone, Debug, Default, Deserialize, ToSchema)]
#[serde(default)]
pub struct RoleHolders {
    pub groups: Vec<String>,
    pub claims: BTreeMap<String, Vec<String>>,
}

impl Auth {
    pub(super) fn check(&self, faults: &mut Faults) {
        if self.issuers.is_empty() {
            faults.add("/auth/issuers", "needs at least one issuer; there is no mode without authentication");
        }
        for (index, issuer) in self.issuers.iter().enumerate() {
            let at = format!("/auth/issuers/{index}/issuer");
            if issuer.jwks_file.is_none() && !is_safe_url(&issuer.issuer) {
                faults.add(at, "must be an https URL, unless `jwksFile` gives its keys");
            } else if self.issuers[..index].iter().any(|earlier| earlier.issuer == issuer.issuer) {
                faults.add(at, "is listed twice");
            }
        }
    }
}

/// Whether keys fetched from here can't be swapped on the way: the URL is https, or on loopback.
pub fn is_safe_url(url: &str) -> bool {
    url::Url::parse(url).is_ok_and(|url| match url.host() {
        Some(_) if url.scheme() == "https" => true,
        Some(url::Host::Domain(name)) => name == "localhost",
        Some(url::Host::Ipv4(address)) => address.is_loopback(),
        Some(url::Host::Ipv6(address)) => address.is_loopback(),
        None => false,
    })
}
