use domain::config::Config;
use opentofu::OpenTofu;
use store::Store;
use store::addons::States;

/// The program, and the schemas in which it keeps its states.
pub struct Tofu {
    pub program: OpenTofu,
    pub states: States,
}

impl Tofu {
    pub(crate) fn new(config: &Config, store: &Store) -> store::Result<Option<Self>> {
        let Some(settings) = &config.opentofu else { return Ok(None) };
        let states = States::new(store, settings.database.as_ref())?;
        Ok(Some(Self { program: OpenTofu::new(settings, &config.database), states }))
    }
}
