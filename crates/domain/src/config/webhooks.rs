use std::path::PathBuf;

use serde::Deserialize;
use utoipa::ToSchema;

use crate::*;

#[derive(Clone, Debug, Default, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct Webhooks {}

impl Webhooks {
    pub(super) fn paths(&mut self) -> impl Iterator<Item = &mut PathBuf> {
        std::iter::empty()
    }

    pub(super) fn check(&self, _: &mut Faults) {}
}
