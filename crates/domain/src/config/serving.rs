use std::num::NonZeroU32;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::Faults;

#[derive(Clone, Debug, Default, Deserialize, ToSchema)]
#[serde(default)]
pub struct Metrics {
    /// Where a process serves `/metrics` and `/healthz`. Nowhere by default, so that several can share a machine.
    pub listen: Option<String>,
}

#[derive(Clone, Debug, Default, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct Api {
    pub tls: Option<Tls>,
    pub rate_limit: RateLimit,
}

/// The server's certificate and key, both in PEM.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Tls {
    /// The server's certificate, then any intermediates.
    #[schema(value_type = String)]
    pub certificate_file: PathBuf,
    #[schema(value_type = String)]
    pub key_file: PathBuf,
}

/// The rate limit for each caller, in each API process.
#[derive(Clone, Copy, Debug, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct RateLimit {
    #[schema(value_type = u32, minimum = 1, maximum = 1000000)]
    pub per_second: NonZeroU32,
    #[schema(value_type = u32, minimum = 1, maximum = 1000000)]
    pub burst: NonZeroU32,
}

impl Default for RateLimit {
    fn default() -> Self {
        const { Self { per_second: NonZeroU32::new(200).unwrap(), burst: NonZeroU32::new(2000).unwrap() } }
    }
}

impl Api {
    pub(super) fn paths(&mut self) -> impl Iterator<Item = &mut PathBuf> {
        self.tls.iter_mut().flat_map(|tls| [&mut tls.certificate_file, &mut tls.key_file])
    }

    pub(super) fn check(&self, faults: &mut Faults) {
        if self.rate_limit.burst < self.rate_limit.per_second {
            faults.add("/api/rateLimit/burst", "can't be less than `perSecond`");
        }
    }
}
