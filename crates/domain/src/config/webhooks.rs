use std::path::PathBuf;

use serde::Deserialize;
use url::Url;
use utoipa::ToSchema;

use crate::{Cidr, Faults};

#[derive(Clone, Default, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct Webhooks {
    /// The first encrypts the subscriptions' secrets, and all decrypt them.
    #[schema(value_type = Vec<String>)]
    pub key_files: Vec<PathBuf>,
    /// The address ranges in which receivers may be, besides public addresses.
    pub allowed_ranges: Vec<Cidr>,
    /// The URL of an HTTP proxy for deliveries.
    pub proxy: Option<String>,
}

impl Webhooks {
    pub(super) fn paths(&mut self) -> impl Iterator<Item = &mut PathBuf> {
        self.key_files.iter_mut()
    }

    pub(super) fn check(&self, faults: &mut Faults) {
        let is_http = |url: &String| Url::parse(url).is_ok_and(|url| ["http", "https"].contains(&url.scheme()));
        if !self.proxy.iter().all(is_http) {
            faults.add("/webhooks/proxy", "must be a URL such as http://proxy.example.com:3128");
        }
    }
}

impl std::fmt::Debug for Webhooks {
    /// Leaves out the proxy, whose URL can hold a password.
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.debug_struct("Webhooks").finish_non_exhaustive()
    }
}
