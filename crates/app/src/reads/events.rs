use domain::{Caller, Event};
use store::EventFilter;

use crate::app::App;
use crate::error::Result;

impl App {
    /// The oldest first.
    pub async fn events(&self, caller: &Caller, filter: &EventFilter, limit: usize) -> Result<Vec<Event>> {
        Ok(self.store.events(caller.scope(), filter, limit).await?)
    }
}
